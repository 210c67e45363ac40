"""Adding up judged moves: each entrant's mean loss and kinds of mistake, and the worst moves."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sedma.v1.records_pb2 import MatchRecord

from ..ratings.elo import Z_95
from ..records.notes import notes_of_deal
from ..records.positions import position_name
from .deals import JudgedMove
from .kinds import MistakeKind


@dataclass(frozen=True, slots=True)
class Mistake:
    match: str
    deal: int
    entrant: str
    kind: MistakeKind
    move: JudgedMove
    note: str

    @property
    def loss(self) -> float:
        return self.move.value.loss

    @property
    def position(self) -> str:
        return position_name(self.match, self.deal, self.move.number)


@dataclass(frozen=True, slots=True)
class KindTotal:
    kind: MistakeKind
    count: int
    loss: float
    worst: Mistake


@dataclass(frozen=True, slots=True)
class EntrantTotal:
    """`moves` counts those that were a choice. `margin` is half of the mean's 95% interval."""

    name: str
    moves: int
    mean_loss: float
    margin: float | None
    kinds: list[KindTotal]


class Report:
    def __init__(self) -> None:
        self.deals = 0
        self._losses: dict[str, list[float]] = defaultdict(list)
        self._mistakes: list[Mistake] = []

    def add(self, record: MatchRecord, deal: int, moves: Iterable[JudgedMove]) -> None:
        self.deals += 1
        notes = notes_of_deal(record, deal)
        for move in moves:
            entrant = record.seats[move.seat]
            self._losses[entrant].append(move.value.loss)
            if move.kind:
                note = notes.get(move.number, "")
                self._mistakes.append(Mistake(record.id, deal, entrant, move.kind, move, note))

    def mistakes(self) -> list[Mistake]:
        """Return the mistakes, worst first."""
        return sorted(self._mistakes, key=lambda mistake: -mistake.loss)

    def entrants(self) -> list[EntrantTotal]:
        """Return the entrants best first, each with its costliest kind of mistake first."""
        grouped: dict[str, dict[MistakeKind, list[Mistake]]] = defaultdict(dict)
        for mistake in self.mistakes():
            grouped[mistake.entrant].setdefault(mistake.kind, []).append(mistake)
        totals = [_total(name, losses, grouped[name]) for name, losses in self._losses.items()]
        return sorted(totals, key=lambda total: total.mean_loss)


def _total(
    name: str, losses: list[float], by_kind: dict[MistakeKind, list[Mistake]]
) -> EntrantTotal:
    moves, mean = len(losses), math.fsum(losses) / len(losses)
    squares = math.fsum((loss - mean) ** 2 for loss in losses)
    margin = Z_95 * math.sqrt(squares / (moves - 1) / moves) if moves > 1 else None
    kinds = [
        KindTotal(kind, len(mistakes), sum(each.loss for each in mistakes), mistakes[0])
        for kind, mistakes in by_kind.items()
    ]
    return EntrantTotal(name, moves, mean, margin, sorted(kinds, key=lambda total: -total.loss))
