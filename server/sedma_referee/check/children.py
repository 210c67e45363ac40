"""The processes that a bot starts. Both functions block."""

from __future__ import annotations

import contextlib
import time

import psutil

_POLL_S = 0.05
_MOST_NAMED = 5


def children_of(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def survivors(children: list[psutil.Process], patience_s: float) -> list[str]:
    """Kill those that do not end by themselves in time, and name the first few."""
    deadline = time.monotonic() + patience_s
    while (alive := _alive(children)) and time.monotonic() < deadline:
        time.sleep(_POLL_S)
    for child in alive:
        with contextlib.suppress(psutil.Error):
            child.kill()
    return list(alive.values())[:_MOST_NAMED]


def _alive(children: list[psutil.Process]) -> dict[psutil.Process, str]:
    alive = {}
    for child in children:
        # On macOS, `name` raises SystemError for some processes that it may not read.
        with contextlib.suppress(psutil.Error, SystemError):
            if child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
                alive[child] = child.name()
    return alive
