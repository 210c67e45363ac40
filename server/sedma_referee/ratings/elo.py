"""The Elo scale, and the gathering of results for a fit."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from .tally import Tally

Z_95 = 1.959963984540054
ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_ELO = 500.0
"""The standard deviation of a rating before any result. It keeps a perfect score finite."""


class Rating(NamedTuple):
    """An Elo rating with its 95% interval."""

    elo: float
    low: float
    high: float


UNRATED = Rating(0.0, -Z_95 * PRIOR_ELO, Z_95 * PRIOR_ELO)


def expected_score(elo: float) -> float:
    """The share of matches won by the side that is stronger by `elo`."""
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))


def elo_of(score: float) -> float:
    """The inverse of `expected_score`."""
    return ELO_PER_LOGIT * math.log(score / (1 - score))


class Evidence:
    """Rated observations, merged by who met whom, so that no order of results can show."""

    def __init__(self) -> None:
        self._meetings: dict[tuple[str, ...], list[int]] = {}

    def add(self, tally: Tally) -> None:
        counts = tally.pairs + tally.singles
        if not any(counts):
            return
        first, second = sorted(tally.entrants[::2]), sorted(tally.entrants[1::2])
        if second < first:
            first, second = second, first
            counts = tally.pairs[::-1] + tally.singles[::-1]
        # An entrant that fills a side is its own partner.
        meeting = (first[0], first[-1], second[0], second[-1])
        if earlier := self._meetings.get(meeting):
            counts = [a + b for a, b in zip(earlier, counts, strict=True)]
        self._meetings[meeting] = counts

    def fit(self, centre: Collection[str] = ()) -> dict[str, Rating]:
        """The rating of every entrant that has a rated match.

        The mean of those in `centre` is 0, or the mean of all if none of those is rated.
        """
        if not self._meetings:
            return {}
        from .bradley_terry import fit

        meetings = sorted(self._meetings)
        names = sorted({name for meeting in meetings for name in meeting})
        number = {name: place for place, name in enumerate(names)}
        strengths, errors = fit(
            [number[name] for meeting in meetings for name in meeting],
            [self._meetings[meeting] for meeting in meetings],
            precision=(ELO_PER_LOGIT / PRIOR_ELO) ** 2,
            centre=[number[name] for name in names if name in centre],
        )
        ratings = {}
        for name, strength, error in zip(names, strengths, errors, strict=True):
            # Rounded so that equal records get equal ratings; adding 0.0 turns -0.0 into 0.0.
            elo = round(strength * ELO_PER_LOGIT, 8) + 0.0
            margin = Z_95 * error * ELO_PER_LOGIT
            ratings[name] = Rating(elo, elo - margin, elo + margin)
        return ratings


def fit_ratings(tallies: Iterable[Tally], centre: Collection[str] = ()) -> dict[str, Rating]:
    """Bradley-Terry ratings over `tallies`, for every entrant that has a rated match."""
    evidence = Evidence()
    for tally in tallies:
        evidence.add(tally)
    return evidence.fit(centre)
