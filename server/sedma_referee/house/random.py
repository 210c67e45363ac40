"""The bot that makes each legal move equally often."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sedma import STOP, Move, Turn

if TYPE_CHECKING:
    from ..rules import View

MAX_TABLES = 256


def choose(turn: Turn | View) -> Move:
    # A seed is 31 fresh random bits for each decision, so it needs no generator behind it.
    playable = turn.playable
    place = turn.seed % (len(playable) + turn.may_stop)
    return playable[place] if place < len(playable) else STOP
