"""The ladder: an open-ended format, paired one at a time among whoever is there."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from ..ratings import UNRATED, Rating, Standing, expected_score, fit_ratings
from .ladder_results import LadderResults
from .model import Pairing, Stage, pairing_key
from .scheduler import Criteria, Scheduler

FIRST_PAIRINGS = 10
"""An upload goes before those who have waited longer, until it has had this many pairings."""


class Ladder(Scheduler):
    is_endless = True
    has_open_entry = True
    has_pairing_secrets = True

    def pairings(self) -> list[Pairing]:
        listed = [
            played.pairing
            for played in self.stored.values()
            if played.complete or self.barred.isdisjoint(played.pairing.entrants)
        ]
        return sorted(listed, key=lambda pairing: pairing.round)

    def finished(self) -> bool:
        return False

    @cached_property
    def ratings(self) -> Mapping[str, Rating]:
        tallies = (played.tally for played in self.stored.values())
        return fit_ratings(tally for tally in tallies if self.struck.isdisjoint(tally.entrants))

    def criteria(self) -> Criteria:
        return self.by_elo(self.ratings)


def ladder_standings(stage: Stage, names: Sequence[str], results: LadderResults) -> list[Standing]:
    """Return the line of each entrant's current version, best first and the disqualified last."""
    ladder = Ladder(stage, 0, names, (), dict.fromkeys(results.disqualified, 0))
    ladder.ratings = results.ratings
    order = sorted(ladder.ranking(), key=lambda name: name in results.disqualified)
    reasons = ladder.reasons(is_only_stage=True) if results.matches else {}
    lines = results.lines(order)
    for line in lines:
        line.decided_by = "disqualification" if line.disqualified else reasons.get(line.name, "")
    return lines


def next_ladder_pairing(
    stage: Stage,
    results: LadderResults,
    free: Sequence[str],
    *,
    busy: Collection[str] = (),
    ratings: Mapping[str, Rating] | None = None,
) -> Pairing | None:
    """Pair a new upload, or else whoever has waited longest, with the opponent that tells most.

    `busy` are the entrants that are online but playing. While there are any, two who have just
    met wait for them; otherwise they would only ever be free together. `ratings` saves a fit.
    """
    barred = set(results.disqualified)
    waiting = {name: results.activity_of(name) for name in free if name not in barred}
    if len(waiting) < 2:
        return None

    def turn(name: str) -> tuple[bool, int]:
        is_new = name in results.current and waiting[name].pairings < FIRST_PAIRINGS
        return not is_new, waiting[name].last_round

    first = min(waiting, key=turn)
    last_round = waiting.pop(first).last_round
    fresh = [name for name in waiting if not last_round or waiting[name].last_round != last_round]
    if not fresh and not barred.issuperset(busy):
        return None
    known = results.ratings if ratings is None else ratings

    def worth(name: str) -> float:
        told = information(known.get(first, UNRATED), known.get(name, UNRATED))
        return told / (1 + results.pairings_between(first, name))

    second, number = max(fresh or waiting, key=worth), results.last_round + 1
    return Pairing(pairing_key(0, number, 1), 0, number, (first, second), stage.matches)


def information(one: Rating, other: Rating, weights: tuple[float, float] = (1, 1)) -> float:
    """A result tells more the harder it is to foresee, and the less the two ratings are known."""
    chance = expected_score(one.elo - other.elo)
    unknown = weights[0] * (one.high - one.low) ** 2 + weights[1] * (other.high - other.low) ** 2
    return chance * (1 - chance) * unknown
