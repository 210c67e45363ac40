"""The bridge's child process, which it speaks to in lines and waits for."""

from __future__ import annotations

import contextlib
import os
import queue
import select
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence

from ..bots.commands import for_this_system
from .lines import MAX_ANSWER_BYTES, OPENING, split_line

_POLL_S = 0.02
_GOODBYE_S = 1.0
_EXITING_S = 0.1


class ExitedError(Exception):
    """The program has ended. `status` is negative for a signal."""

    def __init__(self, status: int) -> None:
        self.status = status


class OutputClosedError(Exception):
    """The program runs on, but can never answer again."""


class LineProgram:
    """The program's standard error is left alone."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self._far_end, near_end = os.pipe()
        self._input = os.fdopen(near_end, "wb")
        command, env = for_this_system(command, env)
        self._process = subprocess.Popen(
            command, stdin=self._far_end, stdout=subprocess.PIPE, bufsize=0, env=env
        )
        self._sent_ahead = self._input.write(OPENING)
        self._input.flush()
        if sys.platform == "win32":
            self._flusher = threading.Thread(target=_flush, args=(os.dup(near_end),), daemon=True)
            self._flusher.start()
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=16)
        self.unread = b""
        """Output that has been neither returned nor discarded."""
        # A thread, because Windows cannot wait on a pipe for a limited time.
        self._reader = threading.Thread(target=self._pump, daemon=True)
        self._reader.start()

    def wait_until_reading(self, seconds: float) -> bool:
        """Whether the program has begun to read. Not to be called again once it has."""
        deadline = time.monotonic() + seconds
        while not self._is_reading():
            self._check_alive()
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_S / 4)
        os.close(self._far_end)
        return True

    def send(self, line: bytes) -> None:
        # A program that has closed its input shows itself by its exit or its silence.
        with contextlib.suppress(OSError):
            self._input.write(line[self._sent_ahead :])
            self._input.flush()
        self._sent_ahead = 0

    def read_line(self, deadline: float) -> bytes | None:
        """The next line, or None if the monotonic time `deadline` comes first."""
        while True:
            line, self.unread = split_line(self.unread)
            if line is not None:
                return line
            left = deadline - time.monotonic()
            if left <= 0 and len(self.unread) >= MAX_ANSWER_BYTES:
                return None  # A note may go on for ever.
            is_gone = self._process.poll() is not None or not self._reader.is_alive()
            try:
                self.unread += self._chunks.get(timeout=min(max(left, 0), _POLL_S))
            except queue.Empty:
                # Asked before the wait, so that an answer given just before the exit still counts.
                if is_gone:
                    self._check_alive()
                if left <= 0:
                    return None

    def discard_output(self) -> bytes:
        """Drop what has been written so far, and return it."""
        chunks = [self._chunks.get() for _ in range(self._chunks.qsize())]
        dropped, self.unread = b"".join([self.unread, *chunks]), b""
        return dropped

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        """End the input, and the program too if that does not."""
        if self._sent_ahead:
            # It would take the opening for a whole line, and complain.
            self._process.kill()
        try:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self._input.close()
                self._process.wait(_GOODBYE_S)
        finally:
            self._process.kill()
            self._process.wait()

    def _is_reading(self) -> bool:
        if sys.platform == "win32":
            return not self._flusher.is_alive()
        return not select.select([self._far_end], [], [], 0)[0]

    def _check_alive(self) -> None:
        is_closed = not self._reader.is_alive()
        # The output of a program that exits is closed a moment before it has a status.
        with contextlib.suppress(subprocess.TimeoutExpired):
            raise ExitedError(self._process.wait(_EXITING_S if is_closed else 0))
        if is_closed:
            raise OutputClosedError

    def _pump(self) -> None:
        output = self._process.stdout
        assert output is not None
        while chunk := output.read(MAX_ANSWER_BYTES):
            self._chunks.put(chunk)


def _flush(pipe: int) -> None:
    """On Windows, this returns when all that is in the pipe has been read."""
    with contextlib.suppress(OSError), open(pipe, "wb", 0):
        os.fsync(pipe)
