"""Generalised sequential probability ratio tests: on matches won, and on game points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .elo import expected_score
from .points import MAX_DEAL_POINTS, PointSums
from .tally import Tally

Verdict = Literal["H0", "H1", "undecided"]

_MAX_ELO = 1000
_MIN_OBSERVATIONS = 5
_UNSEEN = 0.001  # Stands for a zero count, so that no outcome is ever held impossible.
_RULED_OUT = 4.0  # How far past a bound a misfit rules a hypothesis out by itself.
_ROUNDING = 1e-6


class Fit(NamedTuple):
    """A hypothesis's misfit is the log-likelihood by which it trails the best estimate."""

    observations: int
    misfit0: float
    misfit1: float
    is_between: bool
    """Whether the best estimate is between the two hypotheses."""

    @property
    def llr(self) -> float:
        """The log-likelihood ratio of H1 to H0."""
        return self.misfit0 - self.misfit1


class _Test:
    """`alpha` is the chance of accepting H1 when H0 holds, and `beta` that of the reverse."""

    alpha: float
    beta: float

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which H0 and H1 are accepted."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def decide(self, fit: Fit) -> Verdict:
        if fit.observations < _MIN_OBSERVATIONS:
            return "undecided"
        lower, upper = self.bounds
        # Identical bots stay halfway between -5 and 5 Elo for ever, and the ratio stays at 0.
        # Once both hypotheses are ruled out, neither verdict is an error, so the nearer is taken.
        is_neither = min(fit.misfit0, fit.misfit1) >= max(upper, -lower) + _RULED_OUT
        if lower < fit.llr < upper and not (fit.is_between and is_neither):
            return "undecided"
        return "H1" if fit.llr > _ROUNDING else "H0"

    def _require_valid(
        self, leads: tuple[float, float], most: int, unit: str, example: str
    ) -> None:
        for lead in leads:
            if not abs(lead) <= most:
                raise ValueError(
                    f"an SPRT bound must be between -{most} and {most} {unit}, not {lead:g}"
                )
        if leads[0] >= leads[1]:
            raise ValueError(
                f"the first SPRT bound must be below the second, as in {example}, "
                f"not {leads[0]:g} {leads[1]:g}"
            )
        for name, rate in (("alpha", self.alpha), ("beta", self.beta)):
            if not 0 < rate < 0.5:
                raise ValueError(f"{name} must be above 0 and below 0.5, as 0.05 is, not {rate:g}")


@dataclass(frozen=True)
class Sprt(_Test):
    """Tests H0, that the first bot leads by `elo0`, against H1, that it leads by `elo1`."""

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        self._require_valid(self.leads, _MAX_ELO, self.unit, "0 10")

    @property
    def leads(self) -> tuple[float, float]:
        return self.elo0, self.elo1

    @property
    def unit(self) -> str:
        return "Elo"

    def fit(self, tally: Tally) -> Fit:
        return self.fit_counts(tally.counts)

    def fit_counts(self, counts: Sequence[int]) -> Fit:
        """`counts` has the observations from worst to best."""
        if not any(counts):
            return Fit(0, 0.0, 0.0, is_between=False)
        score0, score1 = expected_score(self.elo0), expected_score(self.elo1)
        legs, observations = len(counts) - 1, sum(counts)
        seen = sum(won * count for won, count in enumerate(counts)) / (legs * observations)
        misfit = _misfit_of_singles if legs == 1 else _misfit_of_pairs
        misfits = misfit(counts, score0), misfit(counts, score1)
        return Fit(observations, *misfits, is_between=score0 < seen < score1)

    def llr(self, counts: Sequence[int]) -> float:
        return self.fit_counts(counts).llr

    def verdict(self, counts: Sequence[int]) -> Verdict:
        return self.decide(self.fit_counts(counts))


@dataclass(frozen=True)
class PointsSprt(_Test):
    """Tests H0, that the first bot leads by `points0` game points a deal, against `points1`."""

    points0: float
    points1: float
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        self._require_valid(self.leads, MAX_DEAL_POINTS, self.unit, "0 0.03")

    @property
    def leads(self) -> tuple[float, float]:
        return self.points0, self.points1

    @property
    def unit(self) -> str:
        return "game points a deal"

    def fit(self, tally: Tally) -> Fit:
        return self.fit_sums(tally.points)

    def fit_sums(self, sums: PointSums) -> Fit:
        """The mean lead is taken to be normally distributed."""
        if not sums.observations:
            return Fit(0, 0.0, 0.0, is_between=False)
        mean, variance = sums.mean, sums.variance
        misfit0, misfit1 = ((mean - lead) ** 2 / (2 * variance) for lead in self.leads)
        return Fit(sums.observations, misfit0, misfit1, self.points0 < mean < self.points1)


AnySprt = Sprt | PointsSprt


def _misfit_of_singles(counts: Sequence[int], score: float) -> float:
    expected = (1 - score) * sum(counts), score * sum(counts)
    return sum(n * math.log(n / due) for n, due in zip(counts, expected, strict=True) if n)


def _misfit_of_pairs(counts: Sequence[int], score: float) -> float:
    """Return the misfit of the likeliest distribution of pairs whose mean is `score`.

    It divides each observed share by 1 + t * (the outcome's score - `score`). With three
    outcomes, the multiplier t that gives the right mean is the root of a quadratic.
    """
    lost, split, won = (count or _UNSEEN for count in counts)
    x, y, z = -score, 0.5 - score, 1 - score
    a = (lost + split + won) * x * y * z
    b = lost * x * (y + z) + split * y * (x + z) + won * z * (x + y)
    c = lost * x + split * y + won * z
    root = math.sqrt(max(b * b - 4 * a * c, 0.0))
    t = 2 * c / (root - b) if b <= 0 else -(b + root) / (2 * a)
    return lost * math.log1p(t * x) + split * math.log1p(t * y) + won * math.log1p(t * z)
