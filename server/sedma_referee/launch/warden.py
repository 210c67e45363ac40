"""Ends what bots leave behind, even when the referee itself is killed.

Run as a program, this waits for the end of its standard input, which comes however the referee
exits. Until then it is told of each bot's process group, as `+ID` and `-ID`. A child that leaves
its group is still found by the mark in its environment. On Linux the mark is kept in a resource
limit too, for a child that clears or overwrites its environment. On Windows, job objects end the
bots, and the warden only removes the scratch folder.

It imports nothing of the referee's, so that it starts quickly and holds little memory.
"""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
import signal
import sys

MARK = "SEDMA_LAUNCH"
_SWEEPS = 20
_SERIALS = 1 << 20


def new_mark() -> str:
    """What the marks of one referee's bots begin with."""
    return f"{1 << 41 | secrets.randbits(41)}."


def bot_mark(referee_mark: str, serial: int) -> str:
    return f"{referee_mark}{serial % _SERIALS}."


def brand(pid: int, mark: str) -> None:
    """Write a mark into the limit on real-time CPU use, which at that size limits nothing."""
    if sys.platform == "linux":
        import resource

        referee, serial, _ = mark.split(".")
        limits = (int(referee) * _SERIALS + int(serial), resource.RLIM_INFINITY)
        with contextlib.suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_RTTIME, limits)


def _brand_of(pid: int) -> str:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError):
            referee, serial = divmod(resource.prlimit(pid, resource.RLIMIT_RTTIME)[0], _SERIALS)
            return bot_mark(f"{referee}.", serial)
    return ""


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def kill_marked(marks: tuple[str, ...]) -> None:
    """Kill every process whose mark begins with one of `marks`."""
    if sys.platform == "win32":
        return
    import psutil

    # One that forks during a sweep is caught by the next.
    for _ in range(_SWEEPS):
        found = False
        for pid in psutil.pids():
            # On macOS, `environ` raises SystemError for some processes that it may not read.
            with contextlib.suppress(psutil.Error, OSError, SystemError):
                process = psutil.Process(pid)
                is_branded = _brand_of(pid).startswith(marks)
                if is_branded or process.environ().get(MARK, "").startswith(marks):
                    found |= process.status() != psutil.STATUS_ZOMBIE
                    process.kill()
        if not found:
            return


def _keep_watch(mark: str, scratch: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    groups: set[int] = set()
    for line in sys.stdin:
        if line.startswith("+"):
            groups.add(int(line))
        elif line.startswith("-"):
            groups.discard(-int(line))
        else:
            return  # The referee has tidied up by itself.
    for leader in groups:
        kill_group(leader)
    kill_marked((mark,))
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _keep_watch(*sys.argv[1:])
