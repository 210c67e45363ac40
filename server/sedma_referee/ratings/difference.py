"""How much stronger one bot is than another, from their own results alone."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

from .elo import Z_95, elo_of
from .points import PointSums


class EloDifference(NamedTuple):
    """The first bot's lead with its 95% interval, and the likelihood of its superiority."""

    elo: float
    low: float
    high: float
    superiority: float


class Difference(NamedTuple):
    """The first bot minus the second, with 95% intervals. These names are the keys in JSON."""

    elo: float
    elo_low: float
    elo_high: float
    points: float
    """The lead in game points for each deal."""
    points_low: float
    points_high: float
    los: float
    """The likelihood of superiority, from the matches won."""
    pairs: int
    """The number of observations: pairs, or single matches without duplicate deals."""


def difference(counts: Sequence[int], sums: PointSums) -> Difference:
    elo, low, high, superiority = elo_difference(counts)
    points, margin = sums.mean, Z_95 * math.sqrt(sums.variance)
    return Difference(
        elo, low, high, points, points - margin, points + margin, superiority, sums.observations
    )


def elo_difference(counts: Sequence[int]) -> EloDifference:
    """The difference shown by `counts`, observations from worst to best as in `Tally.counts`."""
    legs, observations = len(counts) - 1, sum(counts)
    shares = [(won / legs, count / observations) for won, count in enumerate(counts) if count]
    mean = sum(score * share for score, share in shares)
    variance = sum((score - mean) ** 2 * share for score, share in shares)
    # Results that never varied have not shown that they cannot: allow for one that does.
    error = max(math.sqrt(variance / max(observations, 1)), 1 / (observations + 1))
    # A perfect score counts as if half of one more match had gone the other way.
    edge = 0.5 / (observations * legs + 1)
    mean = min(max(mean, edge), 1 - edge)
    low = max(mean - Z_95 * error, edge / 20)
    high = min(mean + Z_95 * error, 1 - edge / 20)
    superiority = NormalDist().cdf((mean - 0.5) / error)
    return EloDifference(elo_of(mean), elo_of(low), elo_of(high), superiority)
