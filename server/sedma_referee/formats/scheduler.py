"""What every format knows of its stage, and what it must answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..ratings import Tally, fit_ratings
from .model import Pairing, Played, Stage, pairing_key


class Scheduler(ABC):
    """One stage as it stands, given its entrants in seeding order and its stored pairings."""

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
    def ranking(self) -> list[str]:
        """The stage's entrants, best first. Sorts are stable, so seeding breaks the last ties."""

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

    def by_rating(self, tallies: Iterable[Tally]) -> list[str]:
        """The entrants by their Elo over `tallies`, the unrated last."""
        ratings = fit_ratings(t for t in tallies if self.struck.isdisjoint(t.entrants))
        elo = {name: round(rating.elo, 4) for name, rating in ratings.items()}
        return sorted(self.entrants, key=lambda name: (name not in elo, -elo.get(name, 0)))
