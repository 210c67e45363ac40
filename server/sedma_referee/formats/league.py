"""Pairing a league: a ladder of one author's versions, where the newest matter most."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from ..ratings import UNRATED, Rating
from .ladder import information
from .ladder_results import LadderResults
from .model import Pairing, Stage, pairing_key

_FADING = 0.25
"""A version's rating matters this much, compared with that of the version after it."""


def next_league_pairing(
    stage: Stage, results: LadderResults, names: Sequence[str], ratings: Mapping[str, Rating]
) -> Pairing:
    """Pair the two whose result says most about the last of `names`, which has at least two."""
    weights = {name: _FADING**age for age, name in enumerate(reversed(names))}

    def worth(two: tuple[str, str]) -> float:
        newer, older = (ratings.get(name, UNRATED) for name in two)
        told = information(newer, older, (weights[two[0]], weights[two[1]]))
        return told / (1 + results.pairings_between(*two))

    best, number = max(combinations(weights, 2), key=worth), results.last_round + 1
    return Pairing(pairing_key(0, number, 1), 0, number, best, stage.matches)
