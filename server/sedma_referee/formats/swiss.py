"""Swiss: each round pairs entrants of like score, by a matching of greatest weight."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..ratings import Tally, add_up
from .model import Pairing, Played, Stage
from .scheduler import Scheduler
from .swiss_matching import Contender, pair_round


def swiss_round_count(stage: Stage, entrant_count: int) -> int:
    """The stated number of rounds, or enough to leave at most one entrant who won them all."""
    return stage.rounds or max(entrant_count - 1, 1).bit_length()


@dataclass(slots=True)
class Card:
    """One entrant's complete pairings. A bye or walkover is a win without an opponent."""

    half_points: int = 0
    byes: int = 0
    opponents: list[str] = field(default_factory=list)


class Swiss(Scheduler):
    @cached_property
    def _paired(self) -> list[list[Played]]:
        """The stored rounds, which stand whatever has happened to the results before them."""
        known = set(self.entrants)
        by_round = defaultdict(list)
        # Shorter keys first, so that p10 follows p9.
        for key in sorted(self.stored, key=lambda key: (len(key), key)):
            played = self.stored[key]
            if known.issuperset(played.pairing.entrants):
                by_round[played.pairing.round].append(played)
        rounds: list[list[Played]] = []
        while stored := by_round[len(rounds) + 1]:
            seated = {name for played in stored for name in played.pairing.entrants}
            if not seated >= known - self.barred:
                break  # Paired for another field, before a result of an earlier stage changed.
            rounds.append([kept for played in stored if (kept := self._without_barred(played))])
        return rounds

    def _without_barred(self, played: Played) -> Played | None:
        if played.complete or self.barred.isdisjoint(played.pairing.entrants):
            return played
        return self.walkover(played.pairing)

    def _results(self) -> Iterable[Played]:
        return (played for round_ in self._paired for played in round_)

    def _all_paired(self) -> bool:
        too_few = len(set(self.entrants) - self.barred) < 2
        return too_few or len(self._paired) >= swiss_round_count(self.stage, len(self.entrants))

    def finished(self) -> bool:
        return self._all_paired() and all(played.complete for played in self._results())

    def rounds(self) -> list[list[Played]]:
        """The rounds so far, and the next if it is due."""
        if self._all_paired() or not all(played.complete for played in self._results()):
            return self._paired
        return [*self._paired, [Played(p, Tally(p.entrants)) for p in self._next_round()]]

    def pairings(self) -> list[Pairing]:
        return [played.pairing for round_ in self.rounds() for played in round_]

    def _next_round(self) -> list[Pairing]:
        cards = self.cards
        order = [name for name in self.entrants if name not in self.barred]
        order.sort(key=lambda name: -cards[name].half_points)
        place = {name: at for at, name in enumerate(order)}
        contenders = [
            Contender(
                cards[name].half_points,
                cards[name].byes,
                Counter(place[other] for other in cards[name].opponents if other in place),
            )
            for name in order
        ]
        return [
            self.pairing(len(self._paired) + 1, number, [order[at] for at in table], _title(table))
            for number, table in enumerate(pair_round(contenders), 1)
        ]

    @cached_property
    def cards(self) -> dict[str, Card]:
        cards = {name: Card() for name in self.entrants}
        for played in self._results():
            names = played.pairing.entrants
            if len(names) == 1:
                cards[names[0]].half_points += 2
                cards[names[0]].byes += 1
            elif played.complete:
                lead = played.tally.lead
                for name, other, ahead in ((*names, lead), (*names[::-1], -lead)):
                    cards[name].half_points += 1 + (ahead > 0) - (ahead < 0)
                    cards[name].opponents.append(other)
        return cards

    def points(self, name: str) -> float:
        return self.cards[name].half_points / 2

    def buchholz(self, name: str) -> float:
        return sum(map(self.points, self.cards[name].opponents), 0.0)

    def ranking(self) -> list[str]:
        sums = add_up(played.tally for played in self._results())
        return sorted(
            self.entrants,
            key=lambda name: (
                -self.points(name),
                -self.buchholz(name),
                sums[name].losses - sums[name].wins,
                -sums[name].game_point_difference,
                sums[name].forfeits,
            ),
        )


def _title(table: Sequence[int]) -> str:
    return "Bye" if len(table) == 1 else ""
