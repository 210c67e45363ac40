"""The Elo scale, and the gathering of results for a fit."""

import math
from collections.abc import Collection, Iterable, Sequence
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


class Prior(NamedTuple):
    """What the results of entrants who have left a fit say of the ratings of `names`."""

    names: Sequence[str] = ()
    terms: bytes = b""


NO_PRIOR = Prior()


class RatingFit:
    """Bradley-Terry ratings of every entrant that has a rated match or is in the prior.

    The mean of those in `centre` is 0, or the mean of all if none of those is rated.
    """

    def __init__(
        self, tallies: Iterable[Tally], centre: Collection[str] = (), prior: Prior = NO_PRIOR
    ) -> None:
        counts = _counts_by_meeting(tallies)
        names = sorted({name for meeting in counts for name in meeting}.union(prior.names))
        self.ratings: dict[str, Rating] = {}
        self.mean = 0.0
        """The mean Elo of all who were ever rated, including those whom the prior stands for."""
        if not names:
            return
        from .bradley_terry import Model, NormalPrior

        meetings, number = sorted(counts), {name: place for place, name in enumerate(names)}
        self._model = model = Model(
            [number[name] for meeting in meetings for name in meeting],
            [counts[meeting] for meeting in meetings],
            (ELO_PER_LOGIT / PRIOR_ELO) ** 2,
            NormalPrior.from_bytes(prior.terms, [number[name] for name in prior.names], len(names)),
        )
        middle = [number[name] for name in names if name in centre] or list(number.values())
        self.mean = -float(model.strengths[middle].mean()) * ELO_PER_LOGIT
        strengths, errors = model.strengths.tolist(), model.errors(middle).tolist()
        for name, strength, error in zip(names, strengths, errors, strict=True):
            # Rounded so that equal records get equal ratings; adding 0.0 turns -0.0 into 0.0.
            elo = round(strength * ELO_PER_LOGIT + self.mean, 8) + 0.0
            margin = Z_95 * error * ELO_PER_LOGIT
            self.ratings[name] = Rating(elo, elo - margin, elo + margin)

    def prior_without(self, leaving: Collection[str]) -> Prior:
        """Return the prior that stands for this one and for all the tallies of `leaving`."""
        if not self.ratings:
            return NO_PRIOR
        numbers = [place for place, name in enumerate(self.ratings) if name in leaving]
        staying = [name for name in self.ratings if name not in leaving]
        return Prior(staying, self._model.without(numbers).to_bytes())


def _counts_by_meeting(tallies: Iterable[Tally]) -> dict[tuple[str, ...], list[int]]:
    """Merge the rated observations by who met whom, so that no order of results can show."""
    meetings: dict[tuple[str, ...], list[int]] = {}
    for tally in tallies:
        counts = tally.pairs + tally.singles
        if not any(counts):
            continue
        first, second = sorted(tally.entrants[::2]), sorted(tally.entrants[1::2])
        if second < first:
            first, second = second, first
            counts = tally.pairs[::-1] + tally.singles[::-1]
        # An entrant that fills a side is its own partner.
        meeting = (first[0], first[-1], second[0], second[-1])
        if earlier := meetings.get(meeting):
            counts = [a + b for a, b in zip(earlier, counts, strict=True)]
        meetings[meeting] = counts
    return meetings


def fit_ratings(tallies: Iterable[Tally]) -> dict[str, Rating]:
    """Bradley-Terry ratings over `tallies`, for every entrant that has a rated match."""
    return RatingFit(tallies).ratings
