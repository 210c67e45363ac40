"""The event loop that referees."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_T = TypeVar("_T")


def run_referee(main: Coroutine[Any, Any, _T]) -> _T:
    _load_numpy()
    # A thread that stores or renders must hand the interpreter back to the clocks quickly.
    sys.setswitchinterval(0.001)
    # Play makes many small objects and almost no cycles, and what is loaded now stays.
    gc.freeze()
    gc.set_threshold(50_000)
    loop_factory = None
    if sys.platform != "win32":
        import resource

        import uvloop

        loop_factory = uvloop.new_event_loop
        # Each connected bot takes a file descriptor, and the usual limit is 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            most = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
    handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    try:
        with asyncio.Runner(loop_factory=loop_factory) as runner:
            return runner.run(main)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _load_numpy() -> None:
    """With one thread, since more would spin on cores that bots need. Bots choose their own."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        importlib.import_module("numpy")
        del os.environ["OPENBLAS_NUM_THREADS"]


def on_stop_signal(stop: Callable[[], object]) -> None:
    """Call `stop` on the running loop at each Ctrl-C or SIGTERM."""
    loop = asyncio.get_running_loop()

    def handle(*_: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop)

    for number in _STOP_SIGNALS:
        signal.signal(number, handle)
