"""The event loop for Windows, whose usual one keeps time in steps of 15.6 ms."""

import asyncio
import ctypes
import signal
import sys
import threading
from time import perf_counter
from typing import Any

assert sys.platform == "win32"


class WindowsLoop(asyncio.ProactorEventLoop):
    def __init__(self) -> None:
        super().__init__()
        # Until this process ends, its waits are counted in milliseconds.
        ctypes.WinDLL("winmm").timeBeginPeriod(1)
        # asyncio runs a timer early by up to this much, and beats must not come all at once.
        self._clock_resolution = 1e-6
        if threading.current_thread() is threading.main_thread():
            # If Ctrl-C finds the socket that wakes the loop busy, the loop is being woken anyway.
            signal.set_wakeup_fd(signal.set_wakeup_fd(-1), warn_on_full_buffer=False)

    def time(self) -> float:
        return perf_counter()

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """asyncio raises when it closes a socket that a browser has reset, which harms nothing."""
        is_closing = "_call_connection_lost" in context["message"]
        if not (is_closing and isinstance(context.get("exception"), OSError)):
            super().call_exception_handler(context)
