"""What the records of two bots show: the first one's lead, and the deals where it did worst."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from sedma.v1.records_pb2 import MatchRecord

from ..ratings import Difference, PointSums, Tally, difference
from ..records import outcome

WORST_DEALS = 5


class ComparedDeal(NamedTuple):
    """What a bot won less what it lost, over both legs. With equal play the cards cancel out."""

    game_points: int
    points: int
    match: str
    deal: int


class Comparison(NamedTuple):
    tally: Tally
    difference: Difference
    worst_deals: list[ComparedDeal]


def compare(tally: Tally, records: Iterable[MatchRecord]) -> Comparison:
    """The two legs of each pair must be next to each other in `records`.

    Game points are summed from the records, since the tallies of release 0.1.0 do not have them.
    """
    name, sums = tally.entrants[0], PointSums()
    worst: list[ComparedDeal] = []
    counted = (record for record in records if not record.voided)
    for _, group in groupby(counted, lambda record: record.shuffle.label):
        legs = list(group)
        outcomes = [outcome(leg, ()) for leg in legs]
        lead = sum(each.lead(each.seats.index(name) % 2) for each in outcomes)
        sums = sums.plus(lead, sum(each.deals for each in outcomes))
        for deal in _lost_deals(name, *legs) if len(legs) == 2 else ():
            insort(worst, deal)
        del worst[WORST_DEALS:]
    return Comparison(tally, difference(tally.counts, sums), worst)


def _lost_deals(name: str, first: MatchRecord, second: MatchRecord) -> Iterator[ComparedDeal]:
    sign = 1 if first.seats[0] == name else -1
    for number, (one, other) in enumerate(zip(first.deals, second.deals, strict=False)):
        (won, lost), (lost_too, won_too) = one.game_points[:], other.game_points[:]
        game_points = sign * (won - lost + won_too - lost_too)
        if game_points <= 0 and won != lost and won_too != lost_too:
            points = sign * 2 * (one.points[0] - other.points[0])
            if (game_points, points) < (0, 0):
                yield ComparedDeal(game_points, points, first.id, number)
