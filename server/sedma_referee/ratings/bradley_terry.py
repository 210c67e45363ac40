"""The numerical fit behind the ratings. Imported only when one is needed, as NumPy is heavy.

A *meeting* is two sides, each of two entrants (or one entrant twice), with all that they played.
The first side wins a match with the logistic function of the difference of the sides' mean
strengths. The estimate is the posterior mode under a normal prior; its variance is a sandwich
whose filling is the scatter of whole observations, so the legs of a pair need not be independent.

Entrants can be integrated out. What their meetings say of the others is then a `NormalPrior`,
with which a fit of the other meetings gives the same strengths.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The five kinds of observation: pairs with 0, 1 and 2 legs won, then single matches lost and won.
_LEGS = np.array([2.0, 2.0, 2.0, 1.0, 1.0])
_WON = np.array([0.0, 1.0, 2.0, 0.0, 1.0])
_SIGNS = np.array([0.5, 0.5, -0.5, -0.5])
# How much is assumed of the scatter before any is seen: the variance of four even pairs.
_ASSUMED = 2.0
_MAX_STEPS = 100


class _Design:
    """The sparse matrix that takes entrants' strengths to each meeting's difference."""

    def __init__(self, seats: Sequence[int], size: int) -> None:
        self.seats = np.array(seats, dtype=int).reshape(-1, 4)
        self.size = size
        self._cells = (self.seats[:, :, None] * self.size + self.seats[:, None, :]).ravel()

    def differences(self, strengths: Floats) -> Floats:
        return np.asarray((strengths[self.seats] * _SIGNS).sum(axis=1))

    def by_entrant(self, values: Floats, signs: Floats = _SIGNS) -> Floats:
        terms = np.outer(values, signs).ravel()
        return np.asarray(np.bincount(self.seats.ravel(), terms, self.size), float)

    def gram(self, weights: Floats) -> Floats:
        terms = np.outer(weights, np.outer(_SIGNS, _SIGNS)).ravel()
        cells = np.bincount(self._cells, terms, self.size**2).reshape(self.size, self.size)
        return np.asarray(cells, float)


class NormalPrior(NamedTuple):
    """The log-density `slope @ s - s @ precision @ s / 2`, and the variance of its slope."""

    slope: Floats
    precision: Floats
    filling: Floats

    def to_bytes(self) -> bytes:
        return np.vstack(self).astype("<f8").tobytes()

    @classmethod
    def from_bytes(cls, terms: bytes, numbers: Sequence[int], size: int) -> "NormalPrior":
        """Spread a prior of the entrants with these numbers over all `size` entrants."""
        count, cells = len(numbers), np.ix_(numbers, numbers)
        rows = np.frombuffer(terms, "<f8").reshape(2 * count + 1, count)
        slope, precision, filling = np.zeros(size), np.zeros((size, size)), np.zeros((size, size))
        slope[list(numbers)] = rows[0]
        precision[cells], filling[cells] = rows[1 : count + 1], rows[count + 1 :]
        return cls(slope, precision, filling)


class Model:
    """A fit, with strengths in logits. Their mean is 0, counting any that were integrated out.

    `seats` has four entrant numbers for each meeting, the first side's two first; `counts` has
    the meeting's observations of each kind; `precision` is that of each entrant's own prior.
    """

    def __init__(
        self,
        seats: Sequence[int],
        counts: Sequence[Sequence[int]],
        precision: float,
        earlier: NormalPrior,
    ) -> None:
        self._design = design = _Design(seats, len(earlier.slope))
        self._own, self._earlier = precision * np.eye(design.size), earlier
        observed = np.array(counts, dtype=float).reshape(-1, len(_LEGS))
        matches, wins = (observed * _LEGS).sum(axis=1), (observed * _WON).sum(axis=1)
        self.strengths = _mode(design, matches, wins, earlier.slope, earlier.precision + self._own)
        chance = _logistic(design.differences(self.strengths))
        self._surprise = wins - matches * chance
        self._variance = variance = matches * chance * (1 - chance)
        seen = design.by_entrant(variance, np.abs(_SIGNS)) + earlier.precision.diagonal()
        self._scatter = variance * _dispersion(design, observed, chance, variance, seen)

    def errors(self, centre: Sequence[int]) -> Floats:
        """Return the standard error of each strength less the mean of those in `centre`."""
        gram, earlier = self._design.gram, self._earlier
        inverse = np.linalg.inv(gram(self._variance) + earlier.precision + self._own)
        inverse -= inverse[list(centre)].mean(axis=0)
        filling = gram(self._scatter) + earlier.filling + self._own
        return np.asarray(np.sqrt(((inverse @ filling) * inverse).sum(axis=1)))

    def without(self, leaving: Sequence[int]) -> NormalPrior:
        """Return what these entrants' meetings and the earlier prior say of the other entrants."""
        design, earlier = self._design, self._earlier
        goes = np.isin(np.arange(design.size), leaving)
        is_theirs, own = goes[design.seats].any(axis=1), self._own * goes
        curvature = design.gram(self._variance * is_theirs)
        slope = design.by_entrant(self._surprise * is_theirs) + curvature @ self.strengths
        precision = curvature + earlier.precision + own
        filling = design.gram(self._scatter * is_theirs) + earlier.filling + own
        # Applied to both sides of the precision, this gives its Schur complement.
        keep = np.eye(design.size)[~goes]
        keep[:, goes] = -np.linalg.solve(precision[goes][:, goes], precision[goes][:, ~goes]).T
        return NormalPrior(
            keep @ (slope + earlier.slope), keep @ precision @ keep.T, keep @ filling @ keep.T
        )


def _logistic(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def _mode(
    design: _Design, matches: Floats, wins: Floats, pull: Floats, precision: Floats
) -> Floats:
    """Newton's method, with a step halved for as long as it overshoots."""

    def loss(strengths: Floats) -> float:
        gaps = design.differences(strengths)
        misfit = (matches * np.logaddexp(0, gaps) - wins * gaps).sum()
        return float(misfit + (precision @ strengths / 2 - pull) @ strengths)

    strengths: Floats = np.zeros(design.size)
    for _ in range(_MAX_STEPS):
        chance = _logistic(design.differences(strengths))
        slope = design.by_entrant(wins - matches * chance) + pull - precision @ strengths
        step = np.linalg.solve(design.gram(matches * chance * (1 - chance)) + precision, slope)
        length = np.abs(step).max()
        if length > 0.1:  # Shorter steps are safe, and their gain can be lost in rounding.
            before = loss(strengths)
            while loss(strengths + step) > before:
                step /= 2
        strengths = strengths + step
        if length < 1e-7:
            break
    return strengths


def _dispersion(
    design: _Design, observed: Floats, chance: Floats, variance: Floats, seen: Floats
) -> Floats:
    """Each meeting's variance as a multiple of that of independent matches.

    A meeting with few observations borrows from the whole field, and a small field from
    independence. The floor keeps an entrant whose pairs were all split from looking exactly known.
    """
    scatter = (observed * (_WON - np.outer(chance, _LEGS)) ** 2).sum(axis=1)
    expected = variance * max(0.0, 1 - (design.size - 1) / max(observed.sum(), 1))
    pooled = (scatter.sum() + _ASSUMED) / (expected.sum() + _ASSUMED)
    own = (scatter + _ASSUMED * pooled) / (expected + _ASSUMED)
    least_seen = seen[design.seats].min(axis=1)
    return np.asarray(np.maximum(own, _ASSUMED / (least_seen + _ASSUMED)))
