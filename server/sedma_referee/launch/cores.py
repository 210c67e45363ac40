"""Pinning processes to cores, and sharing the cores among bots and referees."""

from __future__ import annotations

import contextlib
import errno
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator, Sequence

Cores = frozenset[int]

_CLAIM = "\0sedma-core-{}"
_STOPPED_STATES = (b"T", b"Z", b"X", b"")
_RECHECK_S = 0.0001
_before_confinement: list[Cores] = []


def machine_cores() -> Cores:
    """The cores that the referee was started with."""
    if _before_confinement:
        return _before_confinement[0]
    if sys.platform == "linux":
        return frozenset(os.sched_getaffinity(0))
    return frozenset(range(os.cpu_count() or 1))


def core_groups(size: int) -> list[Cores]:
    """Divide the machine into groups, from the last core down: the first serves most interrupts."""
    cores = sorted(machine_cores(), reverse=True)
    return [frozenset(cores[at : at + size]) for at in range(0, len(cores) - size + 1, size)]


class CorePool:
    """Hands out the least used group of cores. The arena's slots ensure that one is free."""

    def __init__(self, groups: Sequence[Cores]) -> None:
        self.groups = groups
        self._users = dict.fromkeys(groups, 0)
        self._lock = threading.Lock()

    def take(self, preferred: Cores | None = None) -> Cores:
        with self._lock:
            cores = min(self._users, key=lambda each: (self._users[each], each != preferred))
            self._users[cores] += 1
            return cores

    def give_back(self, cores: Cores) -> None:
        with self._lock:
            self._users[cores] -= 1


def claim(cores: Cores) -> contextlib.ExitStack | None:
    """Keep the machine's other referees off `cores` until the result is closed, if they are free.

    A claim is the name of an abstract socket, which the kernel frees however its owner ends.
    """
    with contextlib.ExitStack() as claims:
        for core in sorted(cores):
            try:
                claims.enter_context(socket.socket(socket.AF_UNIX)).bind(_CLAIM.format(core))
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                return None
        return claims.pop_all()


@contextlib.contextmanager
def children_on(cores: Cores) -> Iterator[None]:
    """A process that this thread starts in the block is on `cores` from its first instruction."""
    if sys.platform != "linux":
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextlib.contextmanager
def confined_to(cores: Cores) -> Iterator[None]:
    """Keep all of the referee's threads, and the tools that they start, on `cores`."""
    before = machine_cores()
    _before_confinement.append(before)
    _move(os.listdir("/proc/self/task"), cores)
    try:
        yield
    finally:
        _move(os.listdir("/proc/self/task"), before)
        _before_confinement.pop()


def move_tree(root: int, cores: Cores, timeout_s: float) -> bool:
    """Put each thread of the process `root`, and of its descendants, on `cores`.

    The tree should have been sent SIGSTOP. A thread that still runs may be making another, which
    will have the old cores, so it is waited for. Says whether all were seen to have stopped.
    """
    give_up_at = time.monotonic() + timeout_s
    states: dict[int, bytes] = {}
    while running := [each for each in _threads(root) if states.get(each, b"R") == b"R"]:
        _move(running, cores)
        if states and time.monotonic() > give_up_at:
            return False
        for thread in running:
            states[thread] = _read(f"/proc/{thread}/task/{thread}/stat").rpartition(b") ")[2][:1]
        if b"R" in states.values():
            time.sleep(_RECHECK_S)
    return all(state in _STOPPED_STATES for state in states.values())


def _threads(root: int) -> Iterator[int]:
    processes = [root]
    for process in processes:
        with contextlib.suppress(OSError):  # Any of them may just have ended.
            for thread in os.listdir(f"/proc/{process}/task"):
                processes += map(int, _read(f"/proc/{process}/task/{thread}/children").split())
                yield int(thread)


def _move(threads: Sequence[int | str], cores: Cores) -> None:
    for thread in threads:
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), cores)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", 0) as file:
            return file.readall()
    except OSError:
        return b""
