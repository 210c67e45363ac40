"""The deals that show best where one bot is weaker than another."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sedma.v1.records_pb2 import MatchRecord


class ComparedDeal(NamedTuple):
    """What a bot won less what it lost, over both legs. With equal play the cards cancel out."""

    game_points: int
    points: int
    match: str
    number: int


def worst_deals(records: Iterable[MatchRecord], name: str, most: int) -> list[ComparedDeal]:
    """The two legs of each pair must be next to each other in `records`."""
    return heapq.nsmallest(most, (deal for deal in _compared(records, name) if deal[:2] < (0, 0)))


def _compared(records: Iterable[MatchRecord], name: str) -> Iterator[ComparedDeal]:
    first = MatchRecord()
    for second in records:
        if second.id == first.other_leg and not second.voided:
            sign = 1 if first.seats[0] == name else -1
            for number, (one, other) in enumerate(zip(first.deals, second.deals, strict=False)):
                won, won_too = one.game_points, other.game_points
                if won[0] != won[1] and won_too[0] != won_too[1]:
                    game_points = won[0] - won[1] + won_too[1] - won_too[0]
                    points = 2 * (one.points[0] - other.points[0])
                    yield ComparedDeal(sign * game_points, sign * points, first.id, number)
        first = second
