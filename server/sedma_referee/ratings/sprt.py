"""The generalised sequential probability ratio test, on the logistic Elo of a match."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .elo import expected_score

Verdict = Literal["H0", "H1", "undecided"]

_MAX_ELO = 1000
_MIN_OBSERVATIONS = 5
_UNSEEN = 0.001  # Stands for a zero count, so that no outcome is ever held impossible.


@dataclass(frozen=True, slots=True)
class Sprt:
    """Tests H0, that the first bot leads by `elo0`, against H1, that it leads by `elo1`.

    `alpha` is the chance of accepting H1 when H0 holds, and `beta` that of the reverse.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        for elo in (self.elo0, self.elo1):
            if not abs(elo) <= _MAX_ELO:
                raise ValueError(
                    f"an SPRT bound must be between -{_MAX_ELO} and {_MAX_ELO} Elo, not {elo:g}"
                )
        if self.elo0 >= self.elo1:
            raise ValueError(
                f"the first SPRT bound must be below the second, as in 0 10, "
                f"not {self.elo0:g} {self.elo1:g}"
            )
        for name, rate in (("alpha", self.alpha), ("beta", self.beta)):
            if not 0 < rate < 0.5:
                raise ValueError(f"{name} must be above 0 and below 0.5, as 0.05 is, not {rate:g}")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which H0 and H1 are accepted."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def llr(self, counts: Sequence[int]) -> float:
        """The log-likelihood ratio of H1 to H0, for observations from worst to best."""
        if not any(counts):
            return 0.0
        score0, score1 = expected_score(self.elo0), expected_score(self.elo1)
        if len(counts) == 2:
            lost, won = counts
            return won * math.log(score1 / score0) + lost * math.log((1 - score1) / (1 - score0))
        pairs = [count or _UNSEEN for count in counts]
        return _log_likelihood(pairs, score1) - _log_likelihood(pairs, score0)

    def verdict(self, counts: Sequence[int]) -> Verdict:
        if sum(counts) < _MIN_OBSERVATIONS:
            return "undecided"
        llr, (lower, upper) = self.llr(counts), self.bounds
        return "H1" if llr >= upper else "H0" if llr <= lower else "undecided"


def _log_likelihood(pairs: Sequence[float], score: float) -> float:
    """That of the likeliest distribution of pairs whose mean is `score`, less a constant.

    It divides each observed share by 1 + t * (the outcome's score - `score`). With three
    outcomes, the multiplier t that gives the right mean is the root of a quadratic.
    """
    lost, split, won = pairs
    x, y, z = -score, 0.5 - score, 1 - score
    a = (lost + split + won) * x * y * z
    b = lost * x * (y + z) + split * y * (x + z) + won * z * (x + y)
    c = lost * x + split * y + won * z
    root = math.sqrt(max(b * b - 4 * a * c, 0.0))
    t = 2 * c / (root - b) if b <= 0 else -(b + root) / (2 * a)
    return -(lost * math.log1p(t * x) + split * math.log1p(t * y) + won * math.log1p(t * z))
