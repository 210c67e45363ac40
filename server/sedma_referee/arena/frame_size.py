"""How many turns to put in a bot's next frame, going by its pace so far."""

from __future__ import annotations

from collections.abc import Sequence

from .connection import MAX_TABLES
from .timeouts import PendingTurn

USUAL_SHARE = 0.25
"""A frame at the bot's usual pace takes at most this much of the move time and margin."""
WORST_SHARE = 0.75
"""Were each turn as slow as its slowest, a frame would take this much of the time allowed."""
_TURNS_FOR_EACH_STEP = 8
_TURNS_TO_MEET_ALL_STAGES = 32 * MAX_TABLES
_SLOWEST_HALF_LIFE_TURNS = 1000
_WEIGHT_OF_A_FRAME = 0.25


class FrameSizer:
    """The clocks of a frame run together, so a frame that is too large loses all its matches.

    Frames begin with one turn and grow slowly, so that a slow turn is met while it can do no harm.
    Tables move in step, so the first turn of each stage of a deal is sent alone as well: a bot that
    searches only at the end would otherwise first do so at all its tables at once.
    """

    def __init__(self) -> None:
        self.turns = 0
        self.usual_s = 0.0
        """The recent time for each turn."""
        self._slowest_s = 0.0
        self._timed_stages: set[tuple[int, int]] = set()

    def size(self, turns: Sequence[PendingTurn]) -> int:
        """How many of these turns to send, from the first."""
        if all(turn.allowed_us() is None for turn in turns):
            return len(turns)
        size = min(len(turns), 1 + self.turns // _TURNS_FOR_EACH_STEP)
        if self.usual_s:
            free_s = min([turn.table.free_us for turn in turns]) / 1e6
            size = min(size, int(USUAL_SHARE * free_s / self.usual_s))
            # Reading every bank is slow, and a frame that fits without them has no need to.
            if size * self._slowest_s > WORST_SHARE * free_s:
                limit_us = min(us for turn in turns if (us := turn.allowed_us()) is not None)
                size = min(size, int(WORST_SHARE * limit_us / 1e6 / self._slowest_s))
        if self.turns < _TURNS_TO_MEET_ALL_STAGES:
            size = self._up_to_a_new_stage(turns[: max(size, 1)])
        return max(size, 1)

    def add(self, turns: int, seconds: float) -> None:
        """A frame of that many turns took that long."""
        each_s, usual_s = seconds / turns, self.usual_s
        faded_s = self._slowest_s * 0.5 ** (turns / _SLOWEST_HALF_LIFE_TURNS)
        # All that the frame took beyond the usual may have gone on one turn.
        self._slowest_s = max(each_s, seconds - (turns - 1) * usual_s, faded_s)
        is_slower = each_s > usual_s
        self.usual_s = each_s if is_slower else usual_s + (each_s - usual_s) * _WEIGHT_OF_A_FRAME
        self.turns += turns

    def _up_to_a_new_stage(self, turns: Sequence[PendingTurn]) -> int:
        for number, turn in enumerate(turns):
            deal = turn.table.match.deal
            if (stage := (len(deal.hands[deal.seat]), len(deal.stock))) not in self._timed_stages:
                if number == 0:
                    self._timed_stages.add(stage)
                return number
        return len(turns)
