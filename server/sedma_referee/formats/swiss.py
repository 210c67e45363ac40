"""Swiss: each round pairs entrants of like score, by a matching of greatest weight."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count

from ..ratings import Tally
from .model import Pairing, Played, Stage, pairing_key
from .scheduler import Criteria, Scheduler
from .swiss_matching import Contender, pair_round

_Rounds = list[list[Played]]


def swiss_round_count(stage: Stage, entrant_count: int) -> int:
    """The stated number of rounds, or enough to leave at most one entrant who won them all."""
    return stage.rounds or max(entrant_count - 1, 1).bit_length()


@dataclass(slots=True)
class Score:
    """One entrant's complete pairings. A bye or walkover is a win without an opponent."""

    half_points: int = 0
    byes: int = 0
    opponents: list[str] = field(default_factory=list)


def _scores(entrants: Sequence[str], rounds: _Rounds) -> dict[str, Score]:
    scores = {name: Score() for name in entrants}
    for played in chain.from_iterable(rounds):
        names = played.pairing.entrants
        if len(names) == 1:
            scores[names[0]].half_points += 2
            scores[names[0]].byes += 1
        elif played.complete:
            (first, second), lead = names, played.tally.lead
            for name, other, ahead in ((first, second, lead), (second, first, -lead)):
                scores[name].half_points += 1 + (ahead > 0) - (ahead < 0)
                scores[name].opponents.append(other)
    return scores


def _place(played: Played) -> tuple[int, str]:
    """Sort shorter keys first, so that p10 follows p9."""
    return len(played.pairing.key), played.pairing.key


class Swiss(Scheduler):
    keeps_struck_results = True

    @cached_property
    def _paired(self) -> _Rounds:
        """The stored rounds, which stand whatever has happened to the results before them."""
        known = set(self.entrants)
        by_round = defaultdict(list)
        for played in self.stored.values():
            by_round[played.pairing.round].append(played)
        rounds: _Rounds = []
        while stored := by_round[len(rounds) + 1]:
            own = [played for played in stored if known.issuperset(played.pairing.entrants)]
            unseated = known.difference(self.barred, *(played.pairing.entrants for played in own))
            if unseated and len(own) < len(stored):
                break  # Paired for another field, before a result of an earlier stage changed.
            if unseated:
                own += self._voided(rounds, own, unseated)
            own.sort(key=_place)
            rounds.append([kept for played in own if (kept := self._without_barred(played))])
        return rounds

    def _voided(self, earlier: _Rounds, stored: list[Played], unseated: set[str]) -> list[Played]:
        """The pairings that are missing from a stored round. The rest of it must not move."""
        taken = {played.pairing.key for played in stored}
        whole = self._pair(earlier, self._field, count(1))
        missing = [played for played in whole if played.pairing.key not in taken]
        if {name for played in missing for name in played.pairing.entrants} == unseated:
            return missing
        # The field or an earlier result has changed since, so the round would not come out again.
        number = len(earlier) + 1
        free = (place for place in count(1) if pairing_key(self.index, number, place) not in taken)
        return self._pair(earlier, [name for name in self.entrants if name in unseated], free)

    @property
    def _field(self) -> list[str]:
        return [name for name in self.entrants if name not in self.barred]

    def _without_barred(self, played: Played) -> Played | None:
        if played.complete or self.barred.isdisjoint(played.pairing.entrants):
            return played
        return self.walkover(played.pairing)

    def _results(self) -> Iterable[Played]:
        return chain.from_iterable(self._paired)

    def _all_paired(self) -> bool:
        too_few = len(self._field) < 2
        return too_few or len(self._paired) >= swiss_round_count(self.stage, len(self.entrants))

    def finished(self) -> bool:
        return self._all_paired() and all(played.complete for played in self._results())

    def rounds(self) -> list[list[Played]]:
        """The rounds so far, and the next if it is due."""
        if self._all_paired() or not all(played.complete for played in self._results()):
            return self._paired
        return [*self._paired, self._pair(self._paired, self._field, count(1))]

    def pairings(self) -> list[Pairing]:
        return [played.pairing for round_ in self.rounds() for played in round_]

    def _pair(self, earlier: _Rounds, names: Sequence[str], places: Iterable[int]) -> list[Played]:
        """Pair `names` for the round after `earlier`, at the tables numbered `places`."""
        scores = _scores(self.entrants, earlier)
        order = sorted(names, key=lambda name: -scores[name].half_points)
        rank = {name: at for at, name in enumerate(order)}
        contenders = [
            Contender(
                scores[name].half_points,
                scores[name].byes,
                Counter(rank[other] for other in scores[name].opponents if other in rank),
            )
            for name in order
        ]
        pairings = (
            self.pairing(len(earlier) + 1, place, [order[at] for at in table], _title(table))
            for table, place in zip(pair_round(contenders), places, strict=False)
        )
        return [Played(pairing, Tally(pairing.entrants)) for pairing in pairings]

    @cached_property
    def scores(self) -> dict[str, Score]:
        return _scores(self.entrants, self._paired)

    def points(self, name: str) -> float:
        return self.scores[name].half_points / 2

    def buchholz(self, name: str) -> float:
        return sum(map(self.points, self.scores[name].opponents), 0.0)

    def criteria(self) -> Criteria:
        tallies = (played.tally for played in self._results())
        return {
            "points": {name: -self.points(name) for name in self.entrants},
            "Buchholz": {name: -self.buchholz(name) for name in self.entrants},
            **self.by_totals(tallies, "wins less losses", "game points", "forfeits"),
        }


def _title(table: Sequence[int]) -> str:
    return "Bye" if len(table) == 1 else ""
