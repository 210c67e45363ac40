"""A match move by move, worked out in full, so that whatever shows it needs no rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from sedma import Card, Move, Trick
from sedma.v1.records_pb2 import Fault, MatchRecord

from ..errors import NotFoundError
from ..rules import Deal
from ..text import printable
from .conversions import deck_of, moves_of, rules_of
from .verifier import require_true


@dataclass(frozen=True, slots=True)
class State:
    """A deal between two moves, hidden cards included. `seat` is to move, unless `is_over`."""

    hands: tuple[tuple[Card, ...], ...]
    trick: Trick
    points: tuple[int, ...]
    stock_size: int
    seat: int
    playable: tuple[Card, ...]
    may_stop: bool
    is_over: bool


@dataclass(frozen=True, slots=True)
class Step:
    """Move `number` of a deal, made in trick `trick_number`. Both count from 0."""

    number: int
    trick_number: int
    seat: int
    move: Move
    think_us: int | None
    before: State
    after: State
    finished: Trick | None
    """The trick that this move ended, if it ended one. Its holder won it."""
    drawn: tuple[tuple[Card, ...], ...]
    """What each seat drew after this move."""

    @property
    def turns_trick(self) -> bool:
        return self.before.may_stop and isinstance(self.move, Card)

    @property
    def trick_points(self) -> int:
        """What this move gave the trick's winner, with the 10 for the last trick."""
        return sum(self.after.points) - sum(self.before.points)


@dataclass(frozen=True, slots=True)
class WalkedDeal:
    """`score` is that of the match after this deal. `fault` is the one that cut the deal short."""

    number: int
    start: State
    steps: tuple[Step, ...]
    game_points: tuple[int, int]
    score: tuple[int, int]
    fault: Fault | None

    @property
    def end(self) -> State:
        return self.steps[-1].after if self.steps else self.start


def walk(record: MatchRecord, deal: int | None = None) -> Iterator[WalkedDeal]:
    """Every deal, or only number `deal`. A record that does not verify raises `InputError`."""
    require_true(record)
    if deal is not None:
        require_deal(record, deal)
    return _deals(record, only=deal)


def require_deal(record: MatchRecord, deal: int) -> None:
    if not 0 <= deal < len(record.deals):
        known = f"its deals are 0 to {len(record.deals) - 1}" if record.deals else "it never began"
        raise NotFoundError(f"match {printable(record.id)} has no deal {deal}: {known}")


def _deals(record: MatchRecord, only: int | None) -> Iterator[WalkedDeal]:
    rules, score = rules_of(record), (0, 0)
    for number, entry in enumerate(record.deals):
        score = (score[0] + entry.game_points[0], score[1] + entry.game_points[1])
        if only in (None, number):
            deal = Deal(rules, deck_of(entry), entry.leader)
            start = _state(deal)
            steps = tuple(_steps(deal, start, moves_of(entry), entry.think_us[:]))
            fault = None if deal.is_over else record.faults[0]
            yield WalkedDeal(number, start, steps, deal.game_points, score, fault)


def _steps(deal: Deal, before: State, moves: list[Move], think_us: list[int]) -> Iterator[Step]:
    for number, move in enumerate(moves):
        trick_number = len(deal.earlier_tricks)
        deal.play(move)
        after = _state(deal)
        yield Step(
            number=number,
            trick_number=trick_number,
            seat=before.seat,
            move=move,
            think_us=think_us[number] if think_us else None,
            before=before,
            after=after,
            finished=None if deal.trick_cards else deal.earlier_tricks[-1],
            drawn=tuple(
                tuple(card for card in new if card not in old)
                for old, new in zip(before.hands, after.hands, strict=True)
            ),
        )
        before = after


def _state(deal: Deal) -> State:
    return State(
        hands=tuple(map(tuple, deal.hands)),
        trick=deal.trick,
        points=tuple(deal.points),
        stock_size=len(deal.stock),
        seat=deal.seat,
        playable=tuple(deal.playable()),
        may_stop=deal.may_stop,
        is_over=deal.is_over,
    )
