"""Tables of four at which each two entrants are partners equally often, and opponents twice that.

The entrants stand on a ring of odd size; in an even field, one more stands at its hub. A few
*patterns* of four are turned through every position of the ring, so two entrants meet as often
as their distance on the ring occurs in the patterns. Partners' distances are dealt out exactly,
and a short search shifts the sides against each other until opponents' distances are even too.

Stored tournaments are resumed against this schedule: what it gives for a field must never change.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import NamedTuple

Table = tuple[int, ...]

_HUB = 0  # In place of a distance: the side is one entrant of the ring with the hub.
_SEARCH_STEPS = 120_000
_SETBACK_CHANCE = 0.002
_SEATING_PASSES = 200
_SEATING_NOISE = 1.3
# The search is seeded with the field's size, except where its patterns would resist even seating.
_OTHER_SEEDS = {40: 6, 64: 1}


class _Pattern(NamedTuple):
    """One side at 0 and `first` on the ring, the other at `offset` and `offset + second`."""

    first: int
    second: int
    offset: int


def individual_tables(count: int) -> int:
    """How many tables `count` entrants need."""
    return count * (count - 1) // 4 if _partnerships(count) == 1 else count * (count - 1) // 2


def _partnerships(count: int) -> int:
    """How often each two are partners. A table takes two partnerships, so their sum is even."""
    return 1 if count % 4 < 2 else 2


@lru_cache(maxsize=8)
def individual_rounds(count: int) -> tuple[tuple[Table, ...], ...]:
    """The tables of each round, as entrant numbers in seat order."""
    if count < 4:
        return ()
    if count == 9:
        return _nine()
    ring = count - 1 + count % 2
    patterns = _Search(count, ring).run()
    tables: list[Table] = [
        (
            turn,
            (turn + offset) % ring,
            ring if first == _HUB else (turn + first) % ring,
            (turn + offset + second) % ring,
        )
        for turn in range(ring)
        for first, second, offset in patterns
    ]
    _even_out_seats(tables, hub=ring)
    size = len(patterns)
    return tuple(tuple(tables[start : start + size]) for start in range(0, len(tables), size))


def _nine() -> tuple[tuple[Table, ...], ...]:
    """No even patterns are found on a ring of nine, but two slide evenly over a 3 by 3 torus."""
    patterns = (((1, 0), (0, 1), (2, 0), (0, 2)), ((1, 1), (1, 2), (2, 2), (2, 1)))
    return tuple(
        tuple(tuple((row + y) % 3 * 3 + (column + x) % 3 for y, x in cells) for cells in patterns)
        for row in range(3)
        for column in range(3)
    )


def _below(random: Random, limit: int) -> int:
    # Of Random's methods, only random() is promised to stay the same in later Pythons.
    return int(random.random() * limit)


class _Search:
    """Takes two patterns out and puts them back where they fit best, until nothing is lacking."""

    def __init__(self, count: int, ring: int) -> None:
        self.ring = ring
        self.random = Random(_OTHER_SEEDS.get(count, count))
        times = _partnerships(count)
        self.sides = list(range(_HUB if count > ring else 1, ring // 2 + 1)) * times
        self.everywhere = (1 << ring) - 1
        # How many more times each distance should separate opponents; the sum of those above
        # zero; and a bit for each such distance, in both directions round the ring.
        self.wanted = [0] + [2 * times] * (ring // 2)
        self.lacking = sum(self.wanted)
        self.open = self.everywhere - 1

    def run(self) -> list[_Pattern]:
        sides, random = self.sides, self.random
        patterns = [self._place(*sides[at : at + 2]) for at in range(0, len(sides), 2)]
        best, least = patterns.copy(), self.lacking
        for _ in range(_SEARCH_STEPS):
            if not least or len(patterns) < 2:
                break
            i = _below(random, len(patterns))
            j = (i + 1 + _below(random, len(patterns) - 1)) % len(patterns)
            (a, b, _), (c, d, _) = old = patterns[i], patterns[j]
            b, c, d = ((b, c, d), (c, b, d), (d, b, c))[_below(random, 3)]
            if a == b == _HUB or c == d == _HUB:
                continue
            # Now and then a worse state is taken, to get out of a dead end.
            allowed = self.lacking + (random.random() < _SETBACK_CHANCE)
            self._count(old, -1)
            new = self._place(a, b), self._place(c, d)
            if self.lacking <= allowed:
                patterns[i], patterns[j] = new
                if self.lacking < least:
                    best, least = patterns.copy(), self.lacking
            else:
                self._count(new, -1)
                self._count(old, 1)
        return best

    @staticmethod
    def _shifts(first: int, second: int) -> tuple[int, ...]:
        """The distances between opponents, less the pattern's offset."""
        return (0, second) if first == _HUB else (0, second, -first, second - first)

    def _place(self, one: int, other: int) -> _Pattern:
        """Count in the pattern of two sides at an offset that supplies the most open distances."""
        ring = self.ring
        first, second = (one, other) if one < other else (other, one)
        twice_round = self.open | self.open << ring
        # Bit sets of the offsets that supply at least one, two, three and four.
        ones = twos = threes = fours = 0
        legal = self.everywhere
        for shift in self._shifts(first, second):
            hits = twice_round >> shift % ring
            fours |= threes & hits
            threes |= twos & hits
            twos |= ones & hits
            ones |= hits
            legal &= ~(1 << -shift % ring)  # Nobody takes two seats.
        offsets = fours & legal or threes & legal or twos & legal or ones & legal or legal
        start = _below(self.random, ring)
        onward = (offsets | offsets << ring) >> start
        pattern = _Pattern(first, second, (start + (onward & -onward).bit_length() - 1) % ring)
        self._count((pattern,), 1)
        return pattern

    def _count(self, patterns: tuple[_Pattern, ...], times: int) -> None:
        ring, wanted = self.ring, self.wanted
        for first, second, offset in patterns:
            for shift in self._shifts(first, second):
                distance = (offset + shift) % ring
                if 2 * distance > ring:
                    distance = ring - distance
                higher = wanted[distance] + (times < 0)
                wanted[distance] -= times
                if higher > 0:
                    self.lacking -= times
                    if higher == 1:
                        self.open ^= 1 << distance | 1 << ring - distance


def _seatings(table: Table) -> Iterator[Table]:
    """The eight ways to seat a table with the same partners."""
    for way in (table, table[::-1]):
        for turn in range(4):
            yield way[turn:] + way[:turn]


def _even_out_seats(tables: list[Table], hub: int) -> None:
    """Reseat tables until nobody has one seat twice more than another.

    Turning the ring gives everyone on it each seat equally often; only the hub upsets that.
    """
    random = Random(hub)
    movable = [at for at, table in enumerate(tables) if hub in table]
    taken = Counter(place for at in movable for place in enumerate(tables[at]))
    for _ in range(_SEATING_PASSES):
        for at in movable:
            taken.subtract(enumerate(tables[at]))
            tables[at] = min(
                _seatings(tables[at]),
                key=lambda way: (
                    sum(taken[place] for place in enumerate(way)) + _SEATING_NOISE * random.random()
                ),
            )
            taken.update(enumerate(tables[at]))
        seats = ([taken[seat, entrant] for seat in range(4)] for entrant in range(hub + 1))
        if all(max(counts) - min(counts) <= 1 for counts in seats):
            return
