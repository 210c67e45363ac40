"""The pipes between the referee and a stdio program."""

from __future__ import annotations

import contextlib
import os
import select
import tempfile
from pathlib import Path

from .lines import OPENING


class Pipes:
    """The referee writes to `turns` and reads `answers`, and neither blocks.

    With a `scratch` folder, they are named pipes in `folder`, for a sandbox to open. A descriptor
    that it inherited would stay open in its other processes after the program had closed it.
    """

    def __init__(self, scratch: Path | None = None) -> None:
        self.folder: Path | None = None
        self._open: set[int] = set()
        self._files = contextlib.ExitStack()
        try:
            if scratch is None:
                self.stdin, self.turns = map(self._keep, os.pipe())
                self.answers, self.stdout = map(self._keep, os.pipe())
            else:
                self.folder = Path(
                    self._files.enter_context(tempfile.TemporaryDirectory(dir=scratch))
                )
                self.stdin = self._open_named(self.folder / "turns", os.O_RDONLY)
                self.turns = self._open_named(self.folder / "turns", os.O_WRONLY)
                self.answers, self.stdout = (
                    self._open_named(self.folder / "answers", os.O_RDONLY),
                    -1,
                )
            os.set_blocking(self.turns, False)
            os.set_blocking(self.answers, False)
            os.write(self.turns, OPENING)
        except OSError:
            self.close()
            raise

    def is_being_read(self) -> bool:
        """Whether the program has read the opening. Not to be asked again once it has."""
        unread = select.poll()
        unread.register(self.stdin, select.POLLIN)
        if unread.poll(0):
            return False
        self.close_end(self.stdin)
        return True

    def close_end(self, descriptor: int) -> None:
        if descriptor in self._open:
            self._open.remove(descriptor)
            os.close(descriptor)

    def close(self) -> None:
        for descriptor in list(self._open):
            self.close_end(descriptor)
        self._files.close()

    def _keep(self, descriptor: int) -> int:
        self._open.add(descriptor)
        return descriptor

    def _open_named(self, path: Path, flags: int) -> int:
        if not path.exists():
            os.mkfifo(path)
            path.chmod(0o666)  # Its folder keeps other users out.
        return self._keep(os.open(path, flags | os.O_NONBLOCK))
