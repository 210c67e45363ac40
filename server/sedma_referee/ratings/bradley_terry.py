"""The numerical fit behind the ratings. Imported only when one is needed, as NumPy is heavy.

A *meeting* is two sides, each of two entrants (or one entrant twice), with all that they played.
The first side wins a match with the logistic function of the difference of the sides' mean
strengths. The estimate is the posterior mode under a normal prior; its variance is a sandwich
whose filling is the scatter of whole observations, so the legs of a pair need not be independent.
"""

from collections.abc import Sequence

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

    def __init__(self, seats: Sequence[int]) -> None:
        self.seats = np.array(seats).reshape(-1, 4)
        self.size = int(self.seats.max()) + 1
        self._cells = (self.seats[:, :, None] * self.size + self.seats[:, None, :]).ravel()

    def differences(self, strengths: Floats) -> Floats:
        return np.asarray((strengths[self.seats] * _SIGNS).sum(axis=1))

    def by_entrant(self, values: Floats, signs: Floats = _SIGNS) -> Floats:
        return np.asarray(np.bincount(self.seats.ravel(), np.outer(values, signs).ravel()), float)

    def gram(self, weights: Floats, diagonal: float) -> Floats:
        terms = np.outer(weights, np.outer(_SIGNS, _SIGNS)).ravel()
        cells = np.bincount(self._cells, terms, self.size**2).reshape(self.size, self.size)
        return np.asarray(cells + diagonal * np.eye(self.size))


def fit(
    seats: Sequence[int],
    counts: Sequence[Sequence[int]],
    precision: float,
    centre: Sequence[int] = (),
) -> tuple[list[float], list[float]]:
    """Strengths in logits, with mean 0, and their standard errors.

    `seats` has four entrant numbers for each meeting, the first side's two first; `counts` has
    the meeting's observations of each kind; `precision` is that of the prior. With `centre`, the
    mean is of those entrants only.
    """
    design, observed = _Design(seats), np.array(counts, dtype=float)
    matches, wins = (observed * _LEGS).sum(axis=1), (observed * _WON).sum(axis=1)
    strengths = _mode(design, matches, wins, precision)

    chance = _logistic(design.differences(strengths))
    variance = matches * chance * (1 - chance)
    inverse = np.linalg.inv(design.gram(variance, precision))
    middle = list(centre) or slice(None)
    inverse -= inverse[middle].mean(axis=0)  # Errors are of each strength less the mean.
    filling = design.gram(variance * _dispersion(design, observed, chance, variance), precision)
    errors = np.sqrt(((inverse @ filling) * inverse).sum(axis=1))
    return (strengths - strengths[middle].mean()).tolist(), errors.tolist()


def _logistic(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def _mode(design: _Design, matches: Floats, wins: Floats, precision: float) -> Floats:
    """Newton's method, with a step halved for as long as it overshoots."""

    def loss(strengths: Floats) -> float:
        gaps = design.differences(strengths)
        misfit = (matches * np.logaddexp(0, gaps) - wins * gaps).sum()
        return float(misfit + precision / 2 * (strengths**2).sum())

    strengths: Floats = np.zeros(design.size)
    for _ in range(_MAX_STEPS):
        chance = _logistic(design.differences(strengths))
        slope = design.by_entrant(wins - matches * chance) - precision * strengths
        step = np.linalg.solve(design.gram(matches * chance * (1 - chance), precision), slope)
        length = np.abs(step).max()
        if length > 0.1:  # Shorter steps are safe, and their gain can be lost in rounding.
            before = loss(strengths)
            while loss(strengths + step) > before:
                step /= 2
        strengths = strengths + step
        if length < 1e-7:
            break
    return strengths


def _dispersion(design: _Design, observed: Floats, chance: Floats, variance: Floats) -> Floats:
    """Each meeting's variance as a multiple of that of independent matches.

    A meeting with few observations borrows from the whole field, and a small field from
    independence. The floor keeps an entrant whose pairs were all split from looking exactly known.
    """
    scatter = (observed * (_WON - np.outer(chance, _LEGS)) ** 2).sum(axis=1)
    expected = variance * max(0.0, 1 - (design.size - 1) / observed.sum())
    pooled = (scatter.sum() + _ASSUMED) / (expected.sum() + _ASSUMED)
    own = (scatter + _ASSUMED * pooled) / (expected + _ASSUMED)
    least_seen = design.by_entrant(variance, np.abs(_SIGNS))[design.seats].min(axis=1)
    return np.asarray(np.maximum(own, _ASSUMED / (least_seen + _ASSUMED)))
