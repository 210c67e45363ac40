"""Keeping one sandbox to its limits, from a thread of the referee's."""

import contextlib
import math
import os
import signal
import socket
import struct
import threading
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from ...bots.archives import MB
from ..cores import CorePool, move_tree
from .cgroup import MemoryCap, delegated_cgroup
from .usage import Usage, UsageReader, folder_bytes

NOT_FOUND = 127
# The sandbox's first process, with the monitor on its standard input. It waits before the command,
# so that nothing runs unmonitored, and after it, so that what the command left can be measured.
INIT = (
    *("/bin/sh", "-c"),
    'echo >&0; read _ || exit; (exec "$@") </dev/null; echo $? >&0; read _',
    "sandbox",
)

_POLL_S = 0.1
_DISK_POLL_S = 2.0
_CREDENTIALS = struct.Struct("iII")
_STOPPING_S = 0.02


@dataclass(frozen=True)
class RunLimits:
    """The limits of one sandbox. Only a build has a `folder` to write in, and a time limit."""

    memory_mb: int
    processes: int
    open_files: int
    tmp_mb: int
    folder: Path | None = None
    seconds: float = math.inf

    def hard_limits(self) -> list[str]:
        """Options for prlimit, which bound what can happen between two polls."""
        import resource

        options = ["--core=0", "--nice=0", "--rtprio=0", f"--fsize={(self.tmp_mb + 1) * MB}"]
        for name, kind, wanted in (
            ("nproc", resource.RLIMIT_NPROC, 2 * self.processes + 2),
            ("nofile", resource.RLIMIT_NOFILE, 2 * self.open_files),
        ):
            most = resource.getrlimit(kind)[1]
            options.append(f"--{name}={wanted if most < 0 else min(wanted, most)}")
        return options


class Monitor:
    """Pauses, measures and kills one sandbox, which has cores from the pool unless it is paused.

    Start the sandbox on `cores`, with `sandbox_end` as its standard input.
    """

    def __init__(self, run_limits: RunLimits, pool: CorePool) -> None:
        self.has_started = False
        self.status: int | None = None
        """The command's exit status, as a shell gives it, if it ended by itself."""
        self.exceeded: str | None = None
        """The limit that it went over, as a clause."""
        self._limits = run_limits
        self._socket, self.sandbox_end = socket.socketpair()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._lock = threading.RLock()
        self._group: int | None = None
        self._reader: UsageReader | None = None
        self._is_killed = False
        self._is_paused = False
        self._has_run = True
        """Whether it has run since the last poll."""
        self._pool = pool
        self.cores = pool.take()
        self._is_over = False
        self._has_unmoved_threads = False
        """Whether a thread may have been missed when it was last moved to other cores."""
        self._began = self._disk_checked_at = self._paused_at = monotonic()

    def pause(self) -> None:
        with self._lock:
            if not (self._is_paused or self._is_over):
                self._is_paused, self._paused_at = True, monotonic()
                self._send(signal.SIGSTOP)
                self._pool.give_back(self.cores)

    def resume(self) -> None:
        with self._lock:
            if self._is_paused and not self._is_over:
                self._began += monotonic() - self._paused_at
                self._is_paused, self._has_run = False, True
                before, self.cores = self.cores, self._pool.take(self.cores)
                if self.cores != before or self._has_unmoved_threads:
                    self._has_unmoved_threads = not self._move(_STOPPING_S)
                self._send(signal.SIGCONT)

    def give_up_cores(self) -> None:
        """Call this when its processes have gone, or were never started."""
        with self._lock:
            if not (self._is_paused or self._is_over):
                self._pool.give_back(self.cores)
            self._is_over = True

    def at_hard_limit(self) -> str | None:
        """The limit that may just have made one of its calls fail, without waiting for a poll."""
        with self._lock, contextlib.suppress(OSError):
            if self._reader is not None and self.exceeded is None:
                return self._check_counts(self._reader.read())
        return self.exceeded

    def kill(self) -> None:
        with self._lock:
            self._is_killed = True
            self._send(signal.SIGKILL)
            self._group = None

    def close(self) -> None:
        self.kill()
        self._socket.close()
        self.sandbox_end.close()

    def run(self) -> None:
        """Return when the sandbox has ended. Raises OSError if it cannot be monitored."""
        self.sandbox_end.close()
        with contextlib.ExitStack() as cleanup, contextlib.closing(self):
            ready, extras, _, _ = self._socket.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
            with self._lock:
                if not ready or self._is_killed:
                    return
                self._group = pid = _CREDENTIALS.unpack(extras[0][2])[0]
                # It may have been paused, and given other cores, while it was being set up.
                self._move(0)
                if self._is_paused:
                    self._send(signal.SIGSTOP)
            if cgroup := delegated_cgroup():
                cap = MemoryCap(cgroup, pid, self._limits.memory_mb)
                cleanup.callback(cap.remove)
                cleanup.callback(self._note_cap, cap)
            with contextlib.closing(UsageReader(pid)) as reader:
                # If the machine runs out of memory all the same, the kernel picks a bot.
                with contextlib.suppress(OSError):
                    Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
                self._socket.sendall(b"\n")
                self.has_started = True
                self._reader = reader
                try:
                    self._poll(reader)
                finally:
                    with self._lock:
                        self._reader = None

    def _poll(self, reader: UsageReader) -> None:
        self._socket.settimeout(_POLL_S)
        while self.exceeded is None:
            try:
                reply = self._socket.recv(16).strip()
            except TimeoutError:
                with self._lock:
                    has_run, self._has_run = self._has_run, not self._is_paused
                    if self._has_unmoved_threads and has_run:
                        self._move(0)
                        self._has_unmoved_threads = False
                if has_run:
                    self.exceeded = self._check_limits(reader)
            else:
                self.status = int(reply) if reply.isdigit() else None
                self._disk_checked_at = -math.inf
                self.exceeded = self._check_limits(reader)
                return

    def _check_counts(self, usage: Usage) -> str | None:
        allowed = self._limits
        if usage.tmp_bytes > allowed.tmp_mb * MB:
            return f"went over its limit of {allowed.tmp_mb:,} MB in /tmp"
        if usage.threads > allowed.processes:
            return f"went over its limit of {allowed.processes:,} processes and threads"
        if usage.open_files > allowed.open_files:
            return f"went over its limit of {allowed.open_files:,} open files"
        return None

    def _check_limits(self, reader: UsageReader) -> str | None:
        allowed, usage = self._limits, reader.read()
        if clause := self._check_counts(usage):
            return clause
        room = allowed.memory_mb * MB - usage.tmp_bytes
        # Twice: a fork that ends during a reading leaves its share to one that is yet to be read.
        if usage.memory_bytes > room and all(reader.exact_memory_bytes() > room for _ in range(2)):
            return self._over_memory()
        with self._lock:
            ran_s = (self._paused_at if self._is_paused else monotonic()) - self._began
        if self.status is None and ran_s > allowed.seconds:
            return f"went over its limit of {allowed.seconds:,} s"
        return self._check_disk()

    def _check_disk(self) -> str | None:
        allowed = self._limits
        if allowed.folder is None or monotonic() - self._disk_checked_at < _DISK_POLL_S:
            return None
        used = folder_bytes(allowed.folder)
        self._disk_checked_at = monotonic()
        if used is None:
            return "made a folder that cannot be read, so its disk space cannot be counted"
        if used > allowed.tmp_mb * MB:
            return f"went over its limit of {allowed.tmp_mb:,} MB of disk space"
        return None

    def _over_memory(self) -> str:
        return f"went over its limit of {self._limits.memory_mb:,} MB of memory"

    def _note_cap(self, cap: MemoryCap) -> None:
        if self.exceeded is None and cap.was_hit():
            self.exceeded = self._over_memory()

    def _move(self, timeout_s: float) -> bool:
        return self._group is None or move_tree(self._group, self.cores, timeout_s)

    def _send(self, number: int) -> None:
        if self._group is not None:
            try:
                os.killpg(self._group, number)
            except ProcessLookupError:
                self._group = None
