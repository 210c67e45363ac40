"""The event loop that a referee runs in, and the signals that stop it."""

import asyncio
import importlib
import os
import signal
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from ..arena.event_loop import run_loop

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_T = TypeVar("_T")


def run_referee(main: Coroutine[Any, Any, _T]) -> _T:
    try:
        _load_numpy()
    except KeyboardInterrupt:
        main.close()  # Or else Python prints a warning that it was never awaited.
        raise
    handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    try:
        return run_loop(main)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _load_numpy() -> None:
    """Load NumPy with one thread, as more would take cores from bots. Bots do not inherit this."""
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
