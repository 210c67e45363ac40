"""An interpreter and an event loop that are set up for keeping clocks."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

_T = TypeVar("_T")


def run_loop(main: Coroutine[Any, Any, _T]) -> _T:
    # A thread that stores or renders must hand the interpreter back to the clocks quickly.
    sys.setswitchinterval(0.001)
    # Play makes many small objects and almost no cycles, and what is loaded now stays.
    gc.freeze()
    gc.set_threshold(50_000)
    if sys.platform == "win32":
        from .windows_loop import WindowsLoop

        loop_factory = WindowsLoop
    else:
        import resource

        import uvloop

        loop_factory = uvloop.new_event_loop
        # Each connected bot takes a file descriptor, and the usual limit is 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            most = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
    with asyncio.Runner(loop_factory=loop_factory) as runner:
        return runner.run(main)
