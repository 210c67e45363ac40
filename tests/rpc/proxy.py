"""A loopback proxy that can cut its connections, freeze them, or lose what they carry."""

import contextlib
import select
import socket
import threading


class Proxy:
    def __init__(self, target):
        self._port = int(target.rpartition(":")[2])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.1)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.links = []
        self.is_frozen = False
        self.silent_attempts = 0
        """How many of the next connections are silent from their start."""
        self.abandoned = []
        """The silent connections that the client has closed."""
        self._silent = set()
        self._closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()

    def cut(self, dice):
        """Cuts one connection. Says whether there was one."""
        links = list(self.links)
        for end in dice.choice(links) if links else ():
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        return bool(links)

    def silence(self):
        """Forget the open connections, as a router might, and return them. New ones work."""
        links = list(self.links)
        self._silent.update(links)
        return links

    def _accept(self):
        with self._listener:
            while not self._closed.is_set():
                with contextlib.suppress(TimeoutError):
                    near = self._listener.accept()[0]
                    threading.Thread(target=self._carry, args=(near,), daemon=True).start()

    def _carry(self, near):
        with contextlib.suppress(OSError), near, socket.socket() as far:
            far.connect(("127.0.0.1", self._port))
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.silent_attempts:
                self.silent_attempts -= 1
                self._silent.add((near, far))
            self.links.append((near, far))
            try:
                self._pump(near, far)
            finally:
                self.links.remove((near, far))

    def _pump(self, near, far):
        other = {near: far, far: near}
        while not self._closed.is_set():
            for end in select.select(list(other), [], [], 0.1)[0]:
                if self.is_frozen:
                    self._closed.wait()
                if (near, far) in self._silent:
                    self._discard(near, far)
                    return
                if not (data := end.recv(65536)):
                    return
                other[end].sendall(data)

    def _discard(self, near, far):
        """Neither end hears any more of the other, not even that it has closed."""
        with contextlib.suppress(OSError):
            while near.recv(65536):
                pass
        self.abandoned.append((near, far))
        self._closed.wait()
