"""Keeping one sandbox to its limits, from a thread of the referee's."""

from __future__ import annotations

import contextlib
import math
import os
import signal
import socket
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from ..archives import MB
from .usage import Meter, Usage, folder_bytes

NOT_FOUND = 127
# The sandbox's first process, with the watch on its standard input. It waits before the command,
# so that nothing runs unwatched, and after it, so that what the command left can be looked at.
INIT = (
    *("/bin/sh", "-c"),
    'echo >&0; read _ || exit; (exec "$@") </dev/null; echo $? >&0; read _',
    "sandbox",
)

_LOOK_S = 0.1
_DISK_LOOK_S = 2.0
_CREDENTIALS = struct.Struct("iII")
_MOST_BUSY_THREADS = 4
_WEIGHT_PER_NICE = 1.25
_BUILD_NICE = 10


@dataclass(frozen=True)
class Allowance:
    """The limits of one sandbox. Only a build has a `folder` to write in, and an end."""

    memory_mb: int
    processes: int
    open_files: int
    tmp_mb: int
    output_mb: int
    folder: Path | None = None
    seconds: float = math.inf

    def hard_limits(self) -> list[str]:
        """Options for prlimit, which bound what can happen between two looks."""
        import resource

        options = ["--core=0", "--nice=0", "--rtprio=0", f"--fsize={(self.tmp_mb + 1) * MB}"]
        for name, kind, wanted in (
            ("nproc", resource.RLIMIT_NPROC, 2 * self.processes + 2),
            ("nofile", resource.RLIMIT_NOFILE, 2 * self.open_files),
        ):
            most = resource.getrlimit(kind)[1]
            options.append(f"--{name}={wanted if most < 0 else min(wanted, most)}")
        return options


class Watch:
    """`far_end` is to be the sandbox's standard input. `written` counts its output in bytes."""

    def __init__(self, allowance: Allowance, written: Callable[[], int]) -> None:
        self.has_started = False
        self.status: int | None = None
        """The command's, as a shell gives it, if it ended by itself."""
        self.exceeded: str | None = None
        """The limit that it went over, as a clause."""
        self._allowance = allowance
        self._written = written
        self._line, self.far_end = socket.socketpair()
        self._line.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._lock = threading.RLock()
        self._group: int | None = None
        self._meter: Meter | None = None
        self._is_killed = False
        self._is_paused = False
        self._was_paused = False
        self._busy_threads = 0
        self._nice = 0
        self._began = self._disk_looked_at = monotonic()

    def pause(self) -> None:
        with self._lock:
            if not self._is_paused:
                self._is_paused = self._was_paused = True
                self._send(signal.SIGSTOP)

    def resume(self) -> None:
        with self._lock:
            if self._is_paused:
                self._is_paused = False
                self._send(signal.SIGCONT)

    def at_hard_limit(self) -> str | None:
        """The limit that may just have made one of its calls fail, without waiting for a look."""
        with self._lock, contextlib.suppress(OSError):
            if self._meter is not None and self.exceeded is None:
                return self._beyond_counts(self._meter.read())
        return self.exceeded

    def kill(self) -> None:
        with self._lock:
            self._is_killed = True
            self._send(signal.SIGKILL)
            self._group = None

    def close(self) -> None:
        self.kill()
        self._line.close()
        self.far_end.close()

    def run(self) -> None:
        """Return when the sandbox is no more. Raises OSError if it cannot be watched."""
        self.far_end.close()
        with contextlib.closing(self):
            ready, extras, _, _ = self._line.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
            with self._lock:
                if not ready or self._is_killed:
                    return
                self._group = pid = _CREDENTIALS.unpack(extras[0][2])[0]
            with contextlib.closing(Meter(pid)) as meter:
                # If the machine runs out of memory all the same, the kernel picks a bot.
                with contextlib.suppress(OSError):
                    Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
                if self._allowance.folder is not None:
                    self._lower_priority(_BUILD_NICE)  # Bots may be playing, on the clock.
                self._line.sendall(b"\n")
                self.has_started = True
                self._meter = meter
                try:
                    self._keep_looking(meter)
                finally:
                    with self._lock:
                        self._meter = None

    def _keep_looking(self, meter: Meter) -> None:
        self._line.settimeout(_LOOK_S)
        while self.exceeded is None:
            try:
                said = self._line.recv(16).strip()
            except TimeoutError:
                self.exceeded = self._look(meter)
                # Every thread wakes for a moment after a pause, so only a long run tells.
                ran_on, self._was_paused = not self._was_paused, self._is_paused
                self._share_processors(meter.busy_threads() if ran_on else 0)
            else:
                self.status = int(said) if said.isdigit() else None
                self._disk_looked_at = -math.inf
                self.exceeded = self._look(meter)
                return

    def _beyond_counts(self, usage: Usage) -> str | None:
        allowed = self._allowance
        if usage.tmp_bytes > allowed.tmp_mb * MB:
            return f"went over its limit of {allowed.tmp_mb:,} MB in /tmp"
        if usage.threads > allowed.processes:
            return f"went over its limit of {allowed.processes:,} processes and threads"
        if usage.open_files > allowed.open_files:
            return f"went over its limit of {allowed.open_files:,} open files"
        return None

    def _look(self, meter: Meter) -> str | None:
        allowed, usage = self._allowance, meter.read()
        if clause := self._beyond_counts(usage):
            return clause
        room = allowed.memory_mb * MB - usage.tmp_bytes
        # Twice: a fork that ends during a reading leaves its share to one that is yet to be read.
        if usage.memory_bytes > room and all(meter.exact_memory_bytes() > room for _ in range(2)):
            return f"went over its limit of {allowed.memory_mb:,} MB of memory"
        if self._written() > allowed.output_mb * MB:
            return f"went over its limit of {allowed.output_mb:,} MB of output"
        if self.status is None and monotonic() - self._began > allowed.seconds:
            return f"went over its limit of {allowed.seconds:,} s"
        return self._look_at_disk()

    def _look_at_disk(self) -> str | None:
        allowed = self._allowance
        if allowed.folder is None or monotonic() - self._disk_looked_at < _DISK_LOOK_S:
            return None
        used = folder_bytes(allowed.folder)
        self._disk_looked_at = monotonic()
        if used is None:
            return "made a folder that cannot be read, so its disk space cannot be counted"
        if used > allowed.tmp_mb * MB:
            return f"went over its limit of {allowed.tmp_mb:,} MB of disk space"
        return None

    def _share_processors(self, busy_threads: int) -> None:
        """Lower the priority of many busy threads, until together they weigh as much as two."""
        lasting, self._busy_threads = min(busy_threads, self._busy_threads), busy_threads
        if lasting > _MOST_BUSY_THREADS:
            steps = math.ceil(math.log(lasting / 2, _WEIGHT_PER_NICE))
            self._lower_priority(os.getpriority(os.PRIO_PROCESS, 0) + steps)

    def _lower_priority(self, nice: int) -> None:
        self._nice = max(self._nice, nice, os.getpriority(os.PRIO_PROCESS, 0))
        with self._lock, contextlib.suppress(OSError):
            if self._group is not None:
                os.setpriority(os.PRIO_PGRP, self._group, self._nice)

    def _send(self, number: int) -> None:
        if self._group is not None:
            try:
                os.killpg(self._group, number)
            except ProcessLookupError:
                self._group = None
