"""A turn as plain values, for a connection that does not send protobuf."""

from collections.abc import Sequence
from typing import NamedTuple

from sedma import Card, Clock, Rules, Trick


class TurnFields(NamedTuple):
    """It has the attributes of `sedma.Turn`. Its lists are the deal's own, so read it at once."""

    id: int
    table: int
    seat: int
    hand: Sequence[Card]
    playable: Sequence[Card]
    may_stop: bool
    time_left_ms: int
    seed: int
    rules: Rules
    clock: Clock
    trick: tuple[int, Sequence[Card], int]
    deal: int
    earlier_tricks: Sequence[Trick]
    points: Sequence[int]
    score: Sequence[int]
    stock_size: int
