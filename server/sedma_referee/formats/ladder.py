"""The ladder: an open-ended format, paired one at a time among whoever is there."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..ratings import UNRATED, Evidence, Rating, expected_score, fit_ratings
from .model import Pairing, Played, Stage, pairing_key
from .scheduler import Criteria, Scheduler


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

    def criteria(self) -> Criteria:
        return self.by_rating(played.tally for played in self.stored.values())


def next_ladder_pairing(
    stage: Stage,
    history: Sequence[Played],
    free: Sequence[str],
    disqualified: Collection[str] = (),
    *,
    busy: Collection[str] = (),
    ratings: Mapping[str, Rating] | None = None,
) -> Pairing | None:
    """Pair the free entrant that has waited longest with the opponent that tells most about both.

    `busy` are the entrants that are online but playing. While there are any, two who have just
    met wait for them; otherwise they would only ever be free together. `ratings` saves a fit
    when several pairings are made in a row.
    """
    barred = set(disqualified)
    waiting = [name for name in dict.fromkeys(free) if name not in barred]
    if len(waiting) < 2:
        return None
    latest: dict[str, int] = {}
    for played in history:
        for name in played.pairing.entrants:
            latest[name] = max(latest.get(name, 0), played.pairing.round)
    first = min(waiting, key=lambda name: latest.get(name, 0))
    others = [name for name in waiting if name != first]
    fresh = [name for name in others if first not in latest or latest.get(name) != latest[first]]
    if not fresh and not barred.issuperset(busy):
        return None

    if ratings is None:
        ratings = fit_ratings(p.tally for p in history if barred.isdisjoint(p.pairing.entrants))
    met = Counter(n for p in history if first in p.pairing.entrants for n in p.pairing.entrants)
    own = ratings.get(first, UNRATED)
    second = max(
        fresh or others,
        key=lambda name: _information(own, ratings.get(name, UNRATED)) / (1 + met[name]),
    )
    number = max(latest.values(), default=0) + 1
    return Pairing(pairing_key(0, number, 1), 0, number, (first, second), stage.matches)


def _information(one: Rating, other: Rating) -> float:
    """A result tells more the harder it is to foresee, and the less the two ratings are known."""
    chance = expected_score(one.elo - other.elo)
    return chance * (1 - chance) * ((one.high - one.low) ** 2 + (other.high - other.low) ** 2)


class RatingPoint(NamedTuple):
    """The ratings as they stood after the pairing `key`, with `matches` played in all."""

    key: str
    matches: int
    ratings: dict[str, Rating]


def rating_history(
    history: Sequence[Played], points: int = 30, disqualified: Collection[str] = ()
) -> list[RatingPoint]:
    """Ratings at up to `points` evenly spaced moments of `history`, the last being now."""
    barred = set(disqualified)
    rated = [p for p in history if p.tally.matches and barred.isdisjoint(p.pairing.entrants)]
    moments = {-(-len(rated) * point // points) for point in range(1, points + 1)}
    evidence, matches, series = Evidence(), 0, []
    for number, played in enumerate(rated, 1):
        evidence.add(played.tally)
        matches += played.tally.matches
        if number in moments:
            series.append(RatingPoint(played.pairing.key, matches, evidence.fit()))
    return series
