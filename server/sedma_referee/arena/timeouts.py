"""What a bot is charged for the frame that it has out, and when a turn in it has timed out."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Protocol

from sedma import Move

from ..table import Fault, Table
from .clocks import FairClock


class PendingTurn(Protocol):
    """A match that is waiting for one player's move."""

    table: Table
    is_over: bool
    allowed_us: Callable[[], int | None]

    def play(self, move: Move, used_us: int) -> None: ...

    def forfeit(self, fault: Fault, used_us: int | None = None) -> None: ...


class FrameTimer:
    """Times the frame that a bot on this machine has out.

    No stall is charged, since what stopped the referee may have stopped the bot as well.
    """

    def __init__(self, clock: FairClock) -> None:
        self.started_at = 0.0
        self.turns = 0
        """How many turns the frame had."""
        self._clock = clock

    def start(self) -> None:
        self.started_at = self._clock.now()

    def frame_left(self) -> None:
        """The frame has been written to the bot's connection."""

    def used_s(self, now: float) -> float:
        """What the bot is charged at `now`, which is a time of the fair clock."""
        return now - self.started_at

    def late_turns(self, pending: Mapping[int, PendingTurn]) -> tuple[dict[int, int], float | None]:
        """The turns that have timed out, each with the microseconds that it was allowed.

        With them come the seconds until the next one is due, if any has a limit. Only time after
        which all answers have been read counts against a turn.
        """
        settled_us = self.used_s(self._clock.settled) * 1e6
        limits = {id_: us for id_, turn in pending.items() if (us := turn.allowed_us()) is not None}
        late = {id_: us for id_, us in limits.items() if us <= settled_us}
        soonest_us = min((us for us in limits.values() if us > settled_us), default=None)
        return late, soonest_us and soonest_us / 1e6 - self.used_s(self._clock.now())


class RemoteFrameTimer(FrameTimer):
    """Times the frame that a bot on another machine has out.

    A stall delays such a turn only if it comes before the frame has left, or if the answer arrives
    during it. The bot has had the use of any other, and is charged for it.
    """

    def __init__(self, clock: FairClock) -> None:
        super().__init__(clock)
        self._stalls_when_left, self._on_earlier_links = math.inf, 0.0

    def start(self) -> None:
        super().start()
        self._stalls_when_left, self._on_earlier_links = math.inf, 0.0

    def frame_left(self) -> None:
        self._stalls_when_left = self._clock.stalls()

    def used_s(self, now: float) -> float:
        return now - self.started_at + self.charged_stalls()

    def link_lost(self) -> None:
        """Any stall from now on may delay the bot's return. Earlier ones stay charged."""
        self._stalls_when_left, self._on_earlier_links = math.inf, self.charged_stalls()

    def charged_stalls(self) -> float:
        return self._on_earlier_links + max(
            0.0, self._clock.settled_stalls - self._stalls_when_left
        )
