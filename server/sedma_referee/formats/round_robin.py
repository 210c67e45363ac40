"""The formats whose whole schedule is known at the start: round robin and gauntlet."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from ..ratings import Tally, add_up
from .individual import individual_rounds
from .model import Pairing, Stage, pairing_key
from .scheduler import Criteria, Scheduler

Round = Sequence[tuple[int, ...]]
"""The tables of one round, each as the seeding numbers of its entrants."""


class _FixedSchedule(Scheduler):
    @staticmethod
    @abstractmethod
    def rounds(stage: Stage, entrants: tuple[str, ...]) -> Iterator[Round]:
        """Yield every round of the stage."""

    @cached_property
    def _schedule(self) -> tuple[Pairing, ...]:
        return _schedule(type(self), self.stage, self.index, self.entrants)

    def _complete(self, pairing: Pairing) -> bool:
        result = self.result(pairing)
        return result is not None and result.complete

    def pairings(self) -> list[Pairing]:
        return [
            pairing
            for pairing in self._schedule
            if self.barred.isdisjoint(pairing.entrants) or self._complete(pairing)
        ]

    def finished(self) -> bool:
        return all(map(self._complete, self.pairings()))

    def tallies(self) -> list[Tally]:
        results = map(self.result, self._schedule)
        return [r.tally for r in results if r and self.struck.isdisjoint(r.pairing.entrants)]


@lru_cache(maxsize=16)
def _schedule(
    kind: type[_FixedSchedule], stage: Stage, index: int, entrants: tuple[str, ...]
) -> tuple[Pairing, ...]:
    """Cached because it is asked for again after every result."""
    return tuple(
        Pairing(
            pairing_key(index, number, place),
            index,
            number,
            tuple(entrants[seed] for seed in table),
            stage.matches,
        )
        for number, tables in enumerate(kind.rounds(stage, entrants), 1)
        for place, table in enumerate(tables, 1)
    )


class RoundRobin(_FixedSchedule):
    @staticmethod
    def rounds(stage: Stage, entrants: tuple[str, ...]) -> Iterator[Round]:
        count = len(entrants)
        if stage.seating == "individual":
            yield from [[(0, 1, 2, 3)]] if stage.is_single_match else individual_rounds(count)
            return
        # The circle method. In an odd field, whoever would meet the hub rests.
        hub = count - 1 + count % 2
        for turn in range(hub):
            tables = [(turn, hub)] if hub < count else []
            tables += [((turn + gap) % hub, (turn - gap) % hub) for gap in range(1, hub // 2 + 1)]
            yield [tuple(sorted(table)) for table in tables]

    def criteria(self) -> Criteria:
        tallies = self.tallies()
        sums = add_up(tallies)
        share = {}
        for name in self.entrants:
            decided = sums[name].wins + sums[name].losses
            share[name] = sums[name].wins / decided if decided else 0.5
        among_level: Counter[str] = Counter()
        if self.stage.seating == "sides":
            for tally in tallies:
                first, second = tally.entrants
                if share[first] == share[second]:
                    among_level[first] += tally.lead
                    among_level[second] -= tally.lead
        return {
            "share of wins": {name: -share[name] for name in self.entrants},
            "head-to-head": {name: -among_level[name] for name in self.entrants},
            **self.by_totals(tallies, "game points", "forfeits"),
        }


class Gauntlet(_FixedSchedule):
    @staticmethod
    def rounds(stage: Stage, entrants: tuple[str, ...]) -> Iterator[Round]:
        named = stage.challengers or entrants[:1]
        challengers = [seed for seed, name in enumerate(entrants) if name in named]
        rest = [seed for seed, name in enumerate(entrants) if name not in named]
        for turn in range(len(rest)):
            yield [(seed, rest[(turn + at) % len(rest)]) for at, seed in enumerate(challengers)]

    def criteria(self) -> Criteria:
        # Challengers and the rest meet different opponents, so their wins do not compare.
        return self.by_rating(self.tallies())
