"""Plays well through a relay of its own, which notes the referee's HTTP/2 data and pings."""

import os
import socket
import threading

import raw

DATA, PING, ACK = 0, 6, 1


def copy(source, sink):
    while data := source.recv(65536):
        sink.sendall(data)


def relay():
    kit = listener.accept()[0]
    threading.Thread(target=copy, args=(kit, referee), daemon=True).start()
    frames = referee.makefile("rb")
    while header := frames.read(9):
        if header[3] == DATA or (header[3] == PING and not header[4] & ACK):
            raw.note(http2="ping" if header[3] == PING else "data")
        kit.sendall(header + frames.read(int.from_bytes(header[:3])))


listener, referee = socket.create_server(("127.0.0.1", 0)), socket.socket(socket.AF_UNIX)
referee.connect(os.environ["SEDMA_ADDRESS"].removeprefix("unix://"))
os.environ["SEDMA_ADDRESS"] = f"127.0.0.1:{listener.getsockname()[1]}"
threading.Thread(target=relay, daemon=True).start()
raw.play()
