"""A clock that leaves out the referee's own stalls, and alarms on it."""

from __future__ import annotations

import asyncio
import contextlib
import math
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from time import perf_counter  # Before Python 3.13, `monotonic` on Windows ticks every 15.6 ms.

BEAT_S = 0.004
STALL_S = 0.020 if sys.platform == "win32" else 0.012
"""A gap between beats counts up to this long. The rest was the referee's stall.

Windows may wake the loop 15.6 ms late, as it gives finer timers only while a window is in view.
"""
SETTLING_BEATS = 2
_LONGEST_CATCH_UP_S = 1.0
_LATELY_S = 2.0
_SHORT_WORK_S = 0.0005
_BETWEEN_WORK_S = 0.003


class Stopwatch:
    """Monotonic time that stands still while the referee does. Real time is an argument."""

    def __init__(self) -> None:
        self._horizon = 0.0
        self.stalled = 0.0

    def read(self, real: float) -> float:
        return (real if real < self._horizon else self._horizon) - self.stalled

    def beat(self, real: float) -> float:
        """The referee is running at this moment. Returns for how long the watch stood still."""
        still = max(0.0, real - self._horizon)
        self.stalled += still
        self._horizon = real + STALL_S
        return still


class Backlog:
    """The referee's latest spells of work on frames. Time is an argument.

    gRPC does not say when a frame arrived, and takes two turns of the event loop to hand it over.
    """

    def __init__(self) -> None:
        self._spells: deque[tuple[float, float]] = deque(maxlen=2)

    def worked(self, began: float, ended: float) -> None:
        if ended - began > _SHORT_WORK_S:
            self._spells.appendleft((began, ended))

    def waited(self, asked: float, now: float) -> float:
        """For how long an answer that is read now may have waited behind others: at most half."""
        if not self._spells or self._spells[0][1] <= asked:
            return 0.0
        arrived = now
        for began, ended in self._spells:
            if ended <= asked or arrived - ended > _BETWEEN_WORK_S:
                break
            arrived = began
        return min(now - arrived, (now - asked) / 2)


class FairClock:
    """A stopwatch that the event loop beats, and alarms on it.

    The loop misses beats when it is suspended, swapped out, collecting garbage or simply behind
    with its work, and the stopwatch leaves that time out. An alarm rings a few beats after its
    deadline, so that the loop has first read whatever had arrived by then.
    """

    def __init__(self) -> None:
        self.backlog = Backlog()
        self.settled_stalls = 0.0
        """What `stalls` was after the latest stall whose arrivals have all been read."""
        self._unsettled: deque[tuple[float, float, float]] = deque()
        """For each later stall: when it ended, when it counts as caught up with, and `stalls`."""
        self._loop = asyncio.get_running_loop()
        self._stopwatch = Stopwatch()
        self._alarms: dict[Callable[[], None], float] = {}
        self._past_beats: deque[float] = deque([0.0], maxlen=SETTLING_BEATS + 1)
        self._beating = False
        self._holders = 0
        self._slept = 0.0
        self._last_stall_at = -math.inf

    @property
    def stalled_s(self) -> float:
        """For how long the referee has stalled while a clock was running."""
        return self._stopwatch.stalled - self._slept

    @property
    def has_stalled_lately(self) -> bool:
        return self.now() - self._last_stall_at < _LATELY_S

    def stalls(self) -> float:
        """The real time that `now` has left out so far. Only differences mean anything."""
        real = perf_counter()
        return real - self._stopwatch.read(real)

    def now(self) -> float:
        """In seconds. Only differences taken between `hold` and `release` mean anything."""
        return self._stopwatch.read(perf_counter())

    @property
    def settled(self) -> float:
        """The latest time by which everything that had arrived has been read."""
        return self._past_beats[0]

    def hold(self) -> None:
        """Keep the clock running until `release`. An idle referee sleeps."""
        self._holders += 1
        self._wake()

    def release(self) -> None:
        self._holders -= 1

    def set_alarm(self, ring: Callable[[], None], after_s: float) -> None:
        """Call `ring` once, `after_s` from now, in place of any alarm that it already has."""
        self._wake()
        self._alarms[ring] = self.now() + after_s

    def clear_alarm(self, ring: Callable[[], None]) -> None:
        self._alarms.pop(ring, None)

    async def wait(self, event: asyncio.Event, seconds: float) -> bool:
        """Wait for `event`, but no longer than `seconds` of this clock. Says whether it came."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None) as limit:
                ring = partial(limit.reschedule, 0)
                self.set_alarm(ring, seconds)
                try:
                    await event.wait()
                finally:
                    self.clear_alarm(ring)
        return event.is_set()

    def _wake(self) -> None:
        if not self._beating:
            self._beating = True
            self._slept += self._stopwatch.beat(perf_counter())
            self._loop.call_later(BEAT_S, self._beat)

    def _beat(self) -> None:
        if not self._alarms and not self._holders:
            self._beating = False
            return
        stall = self._stopwatch.beat(perf_counter())
        self._loop.call_later(BEAT_S, self._beat)
        now = self.now()
        self._past_beats.append(now)
        settled = self.settled
        if stall:
            self._last_stall_at = now
            # The longer the stall, the more has piled up, and the more a mistake would cost a bot.
            caught_up = now + min(stall / 2, _LONGEST_CATCH_UP_S)
            self._unsettled.append((now, caught_up, self._stopwatch.stalled))
        while self._unsettled and self._unsettled[0][0] <= settled and self._unsettled[0][1] <= now:
            self.settled_stalls = self._unsettled.popleft()[2]
        for ring in [ring for ring, deadline in self._alarms.items() if deadline < settled]:
            if self._alarms.get(ring, settled) < settled:
                del self._alarms[ring]
                ring()
