"""The running sums of one pairing, which are all that standings and ratings read."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import NamedTuple, Self

from .points import PointSums

_FORMAT = 1
_NO_POINTS = PointSums()


class Think(NamedTuple):
    """The time one seat used in one match."""

    turns: int
    total_us: int
    worst_us: int


@dataclass(frozen=True, slots=True)
class MatchOutcome:
    """One match. `winner` is a side; `offender` is the seat that forfeited, if one did.

    `score` is as standings count it: the side that forfeits has lost by 0 to the target.
    """

    seats: tuple[str, ...]
    winner: int
    score: tuple[int, int]
    offender: int | None = None
    fault: str = ""
    think: tuple[Think, ...] = ()
    deals: int = 1
    """The number of deals, counting the one that a forfeit cut short."""
    escaped: int = 0
    """How many more game points than `score` says that deal could have lost for the offender."""

    def lead(self, side: int) -> int:
        return self.score[side] - self.score[1 - side]


@dataclass(slots=True)
class Totals:
    """One entrant's sums over any number of matches. They are stored in this order."""

    wins: int = 0
    losses: int = 0
    excused: int = 0
    game_point_difference: int = 0
    turns: int = 0
    think_us: int = 0
    worst_us: int = 0
    forfeits_by_kind: dict[str, int] = field(default_factory=dict)

    @property
    def forfeits(self) -> int:
        return sum(self.forfeits_by_kind.values())

    def include(self, other: "Totals") -> None:
        self.wins += other.wins
        self.losses += other.losses
        self.excused += other.excused
        self.game_point_difference += other.game_point_difference
        self.turns += other.turns
        self.think_us += other.think_us
        if other.worst_us > self.worst_us:
            self.worst_us = other.worst_us
        for kind, count in other.forfeits_by_kind.items():
            self.forfeits_by_kind[kind] = self.forfeits_by_kind.get(kind, 0) + count


_STORED_ROW = attrgetter(*(each.name for each in fields(Totals)))


@dataclass(slots=True)
class Tally:
    """The results of one pairing so far, in constant space.

    `entrants` are two who each fill a side, or four in the seat order of the first leg. `pairs`
    and `singles` count the rated observations by how many matches the first entrant's side won.
    """

    entrants: tuple[str, ...]
    matches: int = 0
    pairs: list[int] = field(default_factory=lambda: [0, 0, 0])
    singles: list[int] = field(default_factory=lambda: [0, 0])
    totals: list[Totals] = field(default_factory=list)
    points: PointSums = _NO_POINTS
    """What a test on game points reads. It leaves out any matches that release 0.1.0 stored."""

    def __post_init__(self) -> None:
        self.totals = self.totals or [Totals() for _ in self.entrants]

    @property
    def counts(self) -> tuple[int, ...]:
        """Observations from the first entrant's worst outcome to its best."""
        return tuple(self.singles if any(self.singles) and not any(self.pairs) else self.pairs)

    @property
    def lead(self) -> int:
        """The first entrant's wins less its losses."""
        return self.totals[0].wins - self.totals[0].losses

    def add(self, outcomes: Sequence[MatchOutcome]) -> None:
        """Count one observation: both legs of a duplicate pair, or a single match."""
        if len(outcomes) not in (1, 2):
            raise ValueError(f"an observation is one match or two legs, not {len(outcomes)}")
        sides = [self._first_side(outcome) for outcome in outcomes]
        rated, lead = [], 0
        for outcome, side in zip(outcomes, sides, strict=True):
            self._count(outcome, side)
            # Without `escaped`, resigning a deal that is being lost by 3 would pass for strength.
            lead += outcome.lead(side) + outcome.escaped * (1 if outcome.winner == side else -1)
            # With partners who are strangers, a forfeit says nothing of three of the four.
            if outcome.offender is None or len(self.entrants) == 2:
                rated.append(outcome.winner == side)
        if rated:
            (self.pairs if len(rated) == 2 else self.singles)[sum(rated)] += 1
        self.points = self.points.plus(lead, sum(outcome.deals for outcome in outcomes))

    def _first_side(self, outcome: MatchOutcome) -> int:
        first, second = set(self.entrants[::2]), set(self.entrants[1::2])
        seated = set(outcome.seats[::2]), set(outcome.seats[1::2])
        if seated not in ((first, second), (second, first)):
            raise ValueError(f"a match of {outcome.seats} is not of the pairing {self.entrants}")
        return 0 if seated[0] == first else 1

    def _count(self, outcome: MatchOutcome, first_side: int) -> None:
        self.matches += 1
        offender = None if outcome.offender is None else outcome.seats[outcome.offender]
        for place, (name, totals) in enumerate(zip(self.entrants, self.totals, strict=True)):
            side = (first_side + place) % 2
            if side != outcome.winner and offender not in (None, name):
                totals.excused += 1
                continue
            totals.wins += side == outcome.winner
            totals.losses += side != outcome.winner
            totals.game_point_difference += outcome.lead(side)
            if name == offender:
                kinds = totals.forfeits_by_kind
                kinds[outcome.fault] = kinds.get(outcome.fault, 0) + 1
        for name, think in zip(outcome.seats, outcome.think, strict=False):
            totals = self.totals[self.entrants.index(name)]
            totals.turns += think.turns
            totals.think_us += think.total_us
            totals.worst_us = max(totals.worst_us, think.worst_us)

    def to_json(self) -> str:
        """The stored form: `[format, matches, pairs, singles, a row for each entrant, points]`."""
        rows = [_STORED_ROW(totals) for totals in self.totals]
        stored = [_FORMAT, self.matches, self.pairs, self.singles, rows, self.points]
        return json.dumps(stored, separators=(",", ":"), sort_keys=True)

    @classmethod
    def from_json(cls, entrants: Sequence[str], text: str) -> Self:
        version, *rest = json.loads(text)
        if version != _FORMAT:
            raise ValueError(f"these results are stored in format {version}; upgrade the referee")
        if len(rest) == 4:
            rest.append(_NO_POINTS)
        matches, pairs, singles, rows, points = rest
        if len(rows) != len(entrants):
            raise ValueError(f"the stored tally has {len(rows)} entrants, not {len(entrants)}")
        totals = [Totals(*row) for row in rows]
        tally = cls(tuple(entrants), matches, pairs, singles, totals, PointSums._make(points))
        tally._require_consistent()
        return tally

    def _require_consistent(self) -> None:
        """Each sum also raises a TypeError for anything that is not a number."""
        (lost, split, won), (single_lost, single_won) = self.pairs, self.singles
        if 2 * (lost + split + won) + single_lost + single_won > self.matches:
            raise ValueError("the stored tally rates more matches than it has")
        sum(self.points)
        if not 0 <= self.points.observations <= min(self.matches, self.points.deals):
            raise ValueError("the stored tally's game points do not add up")
        for t in self.totals:
            sum((t.game_point_difference, t.turns, t.think_us, t.worst_us))
            if t.wins + t.losses + t.excused != self.matches or t.forfeits > t.losses:
                raise ValueError("the stored tally's wins and losses do not add up")


def add_up(tallies: Iterable[Tally]) -> defaultdict[str, Totals]:
    """Each entrant's sums over `tallies`; zeros for a name that is in none of them."""
    sums: defaultdict[str, Totals] = defaultdict(Totals)
    for tally in tallies:
        if tally.matches:
            for name, totals in zip(tally.entrants, tally.totals, strict=True):
                sums[name].include(totals)
    return sums
