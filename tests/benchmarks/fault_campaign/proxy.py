"""A loopback proxy whose links can be cut, or forgotten as a router forgets them."""

import contextlib
import select
import socket
import threading


class Link:
    def __init__(self, near, far):
        self.is_silent = False
        self._other = {near: far, far: near}

    def cut(self):
        for end in self._other:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def carry(self):
        """A silent link drops all that it gets, and tells neither end that the other has gone."""
        ends = list(self._other)
        while ends:
            for end in select.select(ends, [], [])[0]:
                data = b""
                with contextlib.suppress(OSError):
                    data = end.recv(65536)
                if not self.is_silent:
                    if not data:
                        return
                    self._other[end].sendall(data)
                elif not data:
                    ends.remove(end)


class Proxy:
    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._links = []
        threading.Thread(target=self._accept, daemon=True).start()

    def working_links(self):
        return [link for link in list(self._links) if not link.is_silent]

    def _accept(self):
        while True:
            near = self._listener.accept()[0]
            threading.Thread(target=self._connect, args=(near,), daemon=True).start()

    def _connect(self, near):
        with contextlib.suppress(OSError), near, socket.socket() as far:
            far.connect(("127.0.0.1", self._port))
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._links.append(link := Link(near, far))
            try:
                link.carry()
            finally:
                self._links.remove(link)
