"""A match move by move, worked out in full, so that whatever shows it needs no rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sedma import Card, Move, Trick
from sedma.v1.records_pb2 import Fault, MatchRecord

from ..errors import NotFoundError
from ..rules import Deal
from ..text import format_duration, printable
from .conversions import deck_of, moves_of, rules_of
from .notes import notes_of_deal
from .verifier import require_verified


@dataclass(frozen=True, slots=True)
class Position:
    """A deal between two moves, hidden cards included. `seat` is to move, unless `is_over`."""

    hands: tuple[tuple[Card, ...], ...]
    hand_sizes: tuple[int, ...]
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
    before: Position
    after: Position
    finished: Trick | None
    """This is the trick that the move ended, if it ended one. Its holder won it."""
    drawn: tuple[tuple[Card, ...], ...]
    """Each seat drew these cards after the move."""
    note: str

    @property
    def turns_trick(self) -> bool:
        return self.before.may_stop and isinstance(self.move, Card)

    @property
    def think_time(self) -> str:
        return "" if self.think_us is None else format_duration(self.think_us / 1e6)

    @property
    def trick_points(self) -> int:
        """The trick's winner got these points from the move, with the 10 for the last trick."""
        return sum(self.after.points) - sum(self.before.points)


@dataclass(frozen=True, slots=True)
class ReplayedDeal:
    """`score` is that of the match after this deal. `fault` is the one that cut the deal short."""

    number: int
    start: Position
    steps: tuple[Step, ...]
    game_points: tuple[int, int]
    score: tuple[int, int]
    fault: Fault | None
    fault_note: str
    """This is the note of the action that was the fault."""

    @property
    def winner(self) -> int:
        return int(self.game_points[1] > 0)

    @property
    def end(self) -> Position:
        return self.steps[-1].after if self.steps else self.start


def replay_deals(record: MatchRecord, deal: int | None = None) -> Iterator[ReplayedDeal]:
    """Replay every deal, or only number `deal`. A record that does not verify raises an error."""
    require_verified(record)
    if deal is not None:
        require_deal(record, deal)
    return _deals(record, only=deal)


def deal_seen_from(record: MatchRecord, number: int, seat: int) -> ReplayedDeal:
    """Replay a deal of the referee's own record, which may be unfinished, as one seat saw it.

    The other hands are empty, and there are no notes or think times.
    """
    require_deal(record, number)
    (deal,) = _deals(record, only=number)

    def own(by_seat: tuple[tuple[Card, ...], ...]) -> tuple[tuple[Card, ...], ...]:
        return tuple(cards if each == seat else () for each, cards in enumerate(by_seat))

    def seen(position: Position) -> Position:
        playable = position.playable if position.seat == seat else ()
        return replace(position, hands=own(position.hands), playable=playable)

    steps = tuple(
        replace(
            step,
            before=seen(step.before),
            after=seen(step.after),
            drawn=own(step.drawn),
            think_us=None,
            note="",
        )
        for step in deal.steps
    )
    return replace(deal, start=seen(deal.start), steps=steps, fault_note="")


def position_name(match: str, deal: int, move: int) -> str:
    """Name the position before a move, as `sedma ask` takes it."""
    return f"{match}:{deal}:{move}"


def require_deal(record: MatchRecord, deal: int) -> None:
    if not 0 <= deal < len(record.deals):
        known = f"its deals are 0 to {len(record.deals) - 1}" if record.deals else "it never began"
        raise NotFoundError(f"match {printable(record.id)} has no deal {deal}: {known}")


def _deals(record: MatchRecord, only: int | None) -> Iterator[ReplayedDeal]:
    rules, score = rules_of(record), (0, 0)
    for number, entry in enumerate(record.deals):
        score = (score[0] + entry.game_points[0], score[1] + entry.game_points[1])
        if only in (None, number):
            deal = Deal(rules, deck_of(entry), entry.leader)
            start = _position(deal)
            notes = notes_of_deal(record, number)
            steps = tuple(_steps(deal, start, moves_of(entry), entry.think_us[:], notes))
            fault = None if deal.is_over else next(iter(record.faults), None)
            last_note = notes.get(len(steps), "")
            yield ReplayedDeal(number, start, steps, deal.game_points, score, fault, last_note)


def _steps(
    deal: Deal, before: Position, moves: list[Move], think_us: list[int], notes: dict[int, str]
) -> Iterator[Step]:
    for number, move in enumerate(moves):
        trick_number = len(deal.earlier_tricks)
        deal.play(move)
        after = _position(deal)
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
            note=notes.get(number, ""),
        )
        before = after


def _position(deal: Deal) -> Position:
    return Position(
        hands=tuple(map(tuple, deal.hands)),
        hand_sizes=tuple(map(len, deal.hands)),
        trick=deal.trick,
        points=tuple(deal.points),
        stock_size=len(deal.stock),
        seat=deal.seat,
        playable=tuple(deal.playable()),
        may_stop=deal.may_stop,
        is_over=deal.is_over,
    )
