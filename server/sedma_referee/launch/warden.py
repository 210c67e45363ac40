"""Ends what bots leave behind, even when the referee itself is killed.

Run as a program, this waits for the end of its standard input, which comes however the referee
exits. Until then it is told of each bot's process group, as `+ID` and `-ID`. A child that leaves
its group is still found by the mark in its environment, which also serves on Windows.

It imports nothing of the referee's, so that it starts quickly and holds little memory.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import sys

MARK = "SEDMA_LAUNCH"
_SWEEPS = 20


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def kill_marked(marks: tuple[str, ...]) -> None:
    """Kill every process whose mark begins with one of `marks`."""
    import psutil

    # One that forks during a sweep is caught by the next.
    for _ in range(_SWEEPS):
        found = False
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.environ().get(MARK, "").startswith(marks):
                    found = True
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
