"""What a sandbox is using, read from its own /proc and /tmp."""

import contextlib
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

_NUMBER = re.compile(rb"^(\w+):\s+(\d+)", re.MULTILINE)
_INIT = "1"
_KERNEL_BYTES_PER_FILE = 1024
_BLOCK_BYTES = 4096


@dataclass
class Usage:
    tmp_bytes: int
    memory_bytes: int = 0
    """A page that a fork shares counts for each process that has it."""
    threads: int = 0
    open_files: int = 0


class UsageReader:
    """Reads the usage of the sandbox whose first process is `pid`. That one is not counted."""

    def __init__(self, pid: int) -> None:
        self._proc = os.open(f"/proc/{pid}/root/proc", os.O_DIRECTORY)
        self._tmp = os.open(f"/proc/{pid}/root/tmp", os.O_DIRECTORY)

    def close(self) -> None:
        os.close(self._proc)
        os.close(self._tmp)

    def read(self) -> Usage:
        tmp = os.fstatvfs(self._tmp)
        stored = (tmp.f_blocks - tmp.f_bfree) * tmp.f_frsize
        usage = Usage(stored + (tmp.f_files - tmp.f_ffree) * _KERNEL_BYTES_PER_FILE)
        for pid in self._processes():
            place, status = self._status(pid)
            usage.threads += status.get(b"Threads", 0)
            usage.memory_bytes += _bytes(status, b"RssAnon", b"VmSwap", b"VmPTE")
            usage.open_files += len(self._list(f"{place}/fd")) or status.get(b"FDSize", 0)
        return usage

    def exact_memory_bytes(self) -> int:
        """Count each shared page once, which is slower than `read`."""
        total = 0
        for pid in self._processes():
            shares = self._numbers(f"{self._status(pid)[0]}/smaps_rollup")
            # A process may hide its shares. Read after them, this is empty if it has only ended.
            status = self._status(pid)[1]
            own = _bytes(shares, b"Pss_Anon", b"SwapPss") or _bytes(status, b"RssAnon", b"VmSwap")
            total += own + _bytes(status, b"VmPTE")
        return total

    def _processes(self) -> list[str]:
        return [name for name in os.listdir(self._proc) if name.isdigit() and name != _INIT]

    def _status(self, pid: str) -> tuple[str, dict[bytes, int]]:
        """Once a process's first thread has exited, only the others tell of its memory."""
        status = self._numbers(f"{pid}/status")
        if b"RssAnon" not in status:
            for thread in (f"{pid}/task/{each}" for each in self._list(f"{pid}/task")):
                if b"RssAnon" in (living := self._numbers(f"{thread}/status")):
                    return thread, living
        return pid, status

    def _numbers(self, path: str) -> dict[bytes, int]:
        return {name: int(value) for name, value in _NUMBER.findall(self._read(path))}

    def _read(self, path: str) -> bytes:
        # Any process may end while it is being read.
        with contextlib.suppress(OSError), open(path, "rb", 0, opener=self._open) as file:
            return file.read(1 << 14)
        return b""

    def _list(self, path: str) -> list[str]:
        with contextlib.suppress(OSError):
            folder = self._open(path, os.O_DIRECTORY)
            try:
                return os.listdir(folder)
            finally:
                os.close(folder)
        return []

    def _open(self, path: str, flags: int) -> int:
        return os.open(path, flags, dir_fd=self._proc)


def _bytes(kilobytes: dict[bytes, int], *names: bytes) -> int:
    return 1024 * sum(kilobytes.get(name, 0) for name in names)


def folder_bytes(folder: Path) -> int | None:
    """The disk space that `folder` takes, or None if a part of it is locked against counting."""
    sizes = []
    # Small files take more room than they show. Sparse files and hard links take less. Empty ones
    # take none, and could still use up the file system.
    for options, unit in (("-sxB1", 1), ("-sxbl", 1), ("-sxl --inodes", _BLOCK_BYTES)):
        command = ["du", *options.split(), "--", str(folder)]
        counted = subprocess.run(command, capture_output=True, env={"PATH": os.defpath})
        if b"Permission denied" in counted.stderr:
            return None
        sizes.append(unit * int(counted.stdout.partition(b"\t")[0] or 0))
    return max(sizes)
