"""A timer that notices when the link to the referee has gone silent."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

TICK_MS = 200


class Watchdog:
    """Calls `on_silence` when `silence_ms`, which each frame must reset, reaches the limit.

    Silence is counted in ticks and not read from a clock. However long the bot thinks or its
    process is stopped, that adds only one tick.
    """

    def __init__(self, on_silence: Callable[[], None]) -> None:
        self.silence_ms = 0
        self._on_silence = on_silence
        self._limit_ms = 0
        self._timer: asyncio.TimerHandle | None = None

    def set_limit(self, limit_ms: int) -> None:
        """Start counting afresh. A limit of 0 stops the watchdog."""
        self._limit_ms, self.silence_ms = limit_ms, 0
        if self._timer is not None:
            self._timer.cancel()
        if limit_ms:
            self._schedule()

    def _schedule(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(TICK_MS / 1000, self._tick)

    def _tick(self) -> None:
        if self.silence_ms >= self._limit_ms:
            self._on_silence()
        else:
            self.silence_ms += TICK_MS
            self._schedule()
