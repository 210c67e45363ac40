"""What every format knows of its stage, and what it must answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import ClassVar

from ..ratings import Rating, Tally, Totals, add_up, fit_ratings
from .model import Pairing, Played, Stage, pairing_key

Criteria = dict[str, Mapping[str, float]]
"""For each criterion's name in words, each entrant's value. The lower value ranks higher."""

_TOTALS: dict[str, Callable[[Totals], int]] = {
    "wins less losses": lambda totals: totals.losses - totals.wins,
    "game points": lambda totals: -totals.game_point_difference,
    "forfeits": lambda totals: totals.forfeits,
}


class Scheduler(ABC):
    """One stage as it stands, given its entrants in seeding order and its stored pairings."""

    is_known: ClassVar = True
    """Whether the ranking is that of the format which was really played."""
    is_endless: ClassVar = False
    """Whether pairings are made as play goes on, with no schedule, until it is cancelled."""
    has_open_entry: ClassVar = False
    """Whether entrants may join, and upload new versions, after the start."""
    has_pairing_secrets: ClassVar = False
    """Whether each pairing has a secret of its own, in place of the tournament's."""
    keeps_struck_results: ClassVar = False
    """Whether the results against a disqualified entrant still count."""

    def __init__(
        self,
        stage: Stage,
        index: int,
        entrants: Sequence[str],
        history: Iterable[Played],
        disqualified: Mapping[str, int],
    ) -> None:
        self.stage = stage
        self.index = index
        self.entrants = tuple(entrants)
        self.stored = {p.pairing.key: p for p in history if p.pairing.stage == index}
        # The barred play no more. Only those struck by now lose their place in this stage:
        # a later disqualification must not change the seeding that came out of it.
        self.barred = frozenset(disqualified)
        self.struck = frozenset(name for name, when in disqualified.items() if when <= index)

    @abstractmethod
    def pairings(self) -> list[Pairing]:
        """Every pairing whose entrants are known, in schedule order."""

    @abstractmethod
    def finished(self) -> bool:
        """Whether nothing is left to play."""

    @abstractmethod
    def criteria(self) -> Criteria:
        """What ranks the stage's entrants, the weightiest first."""

    @cached_property
    def _criteria(self) -> Criteria:
        return self.criteria() | {"seeding": {name: at for at, name in enumerate(self.entrants)}}

    def ranking(self) -> list[str]:
        """The stage's entrants, best first."""
        columns = self._criteria.values()
        return sorted(self.entrants, key=lambda name: [column[name] for column in columns])

    def tie_breaks(self) -> dict[str, str]:
        """For each entrant that the first criterion left level, the last one needed to place it."""
        labels, columns = list(self._criteria), list(self._criteria.values())
        needed = dict.fromkeys(self.entrants, 0)
        for upper, lower in pairwise(name for name in self.ranking() if name not in self.struck):
            depth = next(at for at, column in enumerate(columns) if column[upper] != column[lower])
            needed[upper], needed[lower] = max(needed[upper], depth), depth
        return {name: labels[depth] for name, depth in needed.items() if depth}

    def reasons(self, *, is_only_stage: bool) -> dict[str, str]:
        """What decided each entrant's place, in words."""
        ties = {name: f"tie-break: {label}" for name, label in self.tie_breaks().items()}
        if is_only_stage:
            return ties
        # The standings add up all stages, so they do not show what this one ranked by.
        first = next(iter(self._criteria))
        return {name: f"stage {self.index + 1}, {ties.get(name, first)}" for name in self.entrants}

    def pairing(self, round_: int, place: int, entrants: Sequence[str], title: str = "") -> Pairing:
        key = pairing_key(self.index, round_, place)
        matches = self.stage.matches if len(entrants) > 1 else 0
        return Pairing(key, self.index, round_, tuple(entrants), matches, title)

    def result(self, pairing: Pairing) -> Played | None:
        """What is stored under the pairing's key, unless other entrants played it."""
        stored = self.stored.get(pairing.key)
        return stored if stored and stored.pairing.entrants == pairing.entrants else None

    def walkover(self, pairing: Pairing) -> Played | None:
        """What is left of a pairing without its barred entrants, if anyone is."""
        left = tuple(name for name in pairing.entrants if name not in self.barred)
        return Played(replace(pairing, entrants=left, matches=0), Tally(left)) if left else None

    def by_rating(self, tallies: Iterable[Tally]) -> Criteria:
        """Elo over `tallies`, with the unrated last."""
        return self.by_elo(fit_ratings(t for t in tallies if self.struck.isdisjoint(t.entrants)))

    def by_elo(self, ratings: Mapping[str, Rating]) -> Criteria:
        elo = {name: round(rating.elo, 4) for name, rating in ratings.items()}
        return {"rating": {name: -elo.get(name, -inf) for name in self.entrants}}

    def by_totals(self, tallies: Iterable[Tally], *labels: str) -> Criteria:
        """Criteria that are sums over `tallies`."""
        sums = add_up(tallies)
        return {
            label: {name: _TOTALS[label](sums[name]) for name in self.entrants} for label in labels
        }
