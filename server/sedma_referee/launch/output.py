"""What bots print: always drained, so that it cannot block them, and kept up to a limit."""

from __future__ import annotations

import contextlib
import threading
from pathlib import Path

HEAD_BYTES = 1 << 20
TAIL_BYTES = 16 << 10
LAST_LINES = 15
CHUNK_BYTES = 1 << 16
READS_PER_S = 1000

_FULL = b"\n[Log full: the excess output is dropped, which is no fault.]\n"


class Throttle:
    """Spaces out the reads of a flood, so that it slows the bot that prints it and no other."""

    def __init__(self, burst_mb: int) -> None:
        self._burst_s = (burst_mb << 20) / CHUNK_BYTES / READS_PER_S
        self._paid_until = 0.0

    def rest_s(self, now: float) -> float:
        """Count one read, and say how long to wait before the next."""
        self._paid_until = max(self._paid_until, now) + 1 / READS_PER_S
        return max(0.0, self._paid_until - now - self._burst_s)


class OutputLog:
    """A file of the first `HEAD_BYTES` and the last `TAIL_BYTES`, made when there is output.

    A process and its replacements share one, so that crashing again and again cannot fill the disk.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.total_bytes = 0
        self._room = HEAD_BYTES - (path.stat().st_size if path.exists() else 0)
        self._was_full = self._room < 0
        self._has_said_full = False
        self._unwritten = 0
        self._tail = b""
        self._lock = threading.Lock()

    def write(self, chunk: bytes) -> None:
        with self._lock:
            self.total_bytes += len(chunk)
            self._tail = (self._tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
            kept = chunk[: max(self._room, 0)]
            self._room -= len(kept)
            if kept:
                self._append(kept)
            if len(kept) < len(chunk) and not (self._has_said_full or self._was_full):
                self._has_said_full = True
                self._append(_FULL)
            self._unwritten += len(chunk) - len(kept)

    def last_lines(self) -> str:
        lines = self._tail.decode(errors="replace").strip().splitlines()[-LAST_LINES:]
        return "\n".join(line[:300] for line in lines)

    def close(self) -> None:
        with self._lock:
            if self._unwritten and not self._was_full:
                tail = self._tail[-self._unwritten :]
                skipped = self._unwritten - len(tail)
                self._append(f"\n[{skipped:,} bytes left out]\n".encode() * bool(skipped) + tail)
            self._unwritten = 0

    def _append(self, data: bytes) -> None:
        # A full disk must not turn into the bot's fault: its output is dropped instead.
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(data)
