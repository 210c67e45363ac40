"""A match as lines of text, trick by trick."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from sedma import Card
from sedma.v1.records_pb2 import Fault, MatchRecord

from ..text import count, format_duration, printable
from .conversions import clock_of, side_name
from .positions import Position, ReplayedDeal, Step, replay_deals

_NAME_WIDTH = 16
_HAND_WIDTH = len("7C 7D 7H 7S")
_MOVE_WIDTH = len("stop 0.123 ms")
_LEGEND = "Each row is a seat: its hand, then its moves. * marks the winner of the trick."


def render_replay(
    record: MatchRecord, other_leg: MatchRecord | None = None, deal: int | None = None
) -> Iterator[str]:
    """Yield the match, or only deal number `deal`, and then the same of `other_leg`.

    A record that does not verify raises `InputError` before any line is made.
    """
    lines = _match(record, replay_deals(record, deal))
    if other_leg is None:
        return lines
    if deal is not None and deal >= len(other_leg.deals):
        return chain(lines, ["", f"The other leg ended before deal {deal}."])
    heading = ["", "The other leg: the same decks, with every entrant one seat further round.", ""]
    return chain(lines, heading, _match(other_leg, replay_deals(other_leg, deal)))


def _match(record: MatchRecord, deals: Iterable[ReplayedDeal]) -> Iterator[str]:
    yield from _heading(record)
    labels = _seat_labels(record.seats)
    for deal in deals:
        yield ""
        yield from _deal(record, deal, labels)
    yield ""
    for fault in record.faults:
        yield from _fault(record, fault)
    how = " by forfeit" if record.forfeit else ""
    yield f"Winner{how}: {_side(record, record.winner)}. Score: {_by_side(record, record.score)}."
    if record.voided:
        yield f"The organiser set this match aside: {printable(record.void_reason)}"
    if record.disqualified:
        yield f"Later disqualified: {printable(', '.join(record.disqualified))}"


def _heading(record: MatchRecord) -> Iterator[str]:
    rules, clock = record.rules, clock_of(record)
    yield f"Match {printable(record.id)}: {_side(record, 0)} against {_side(record, 1)}"
    yield (
        f"Rules: {rules.players} players, to {count(rules.target, 'game point')},"
        f" turning {rules.turning}, sevens {rules.sevens}"
    )
    if not clock.unlimited:
        move, bank, increment, margin = (
            format_duration(ms / 1000)
            for ms in (clock.move_time_ms, clock.bank_ms, clock.increment_ms, clock.margin_ms)
        )
        yield f"Clock: {move} a move, bank {bank}, increment {increment}, margin {margin}"
    if record.started_at:
        yield f"Started: {printable(record.started_at)}"
    if record.deals:
        yield _LEGEND


def _deal(record: MatchRecord, deal: ReplayedDeal, labels: Sequence[str]) -> Iterator[str]:
    yield f"Deal {deal.number}"
    tricks = [list(steps) for _, steps in groupby(deal.steps, lambda step: step.trick_number)]
    if deal.fault and not deal.end.trick.cards:
        tricks.append([])
    for number, steps in enumerate(tricks):
        start = steps[0].before if steps else deal.end
        first = steps[0].number if steps else len(deal.steps)
        yield f"  Trick {number} (from move {first}, stock {start.stock_size})"
        fault = deal.fault if steps is tricks[-1] else None
        yield from _rows(start, steps, labels, fault)
        for step in steps:
            if step.note:
                yield _note(step.number, f"{labels[step.seat].rstrip()}, {step.move}", step.note)
        if fault and deal.fault_note:
            yield _note(fault.move, f"{labels[fault.seat].rstrip()}, fault", deal.fault_note)
        if steps and (trick := steps[-1].finished):
            last = steps[-1]
            bonus = ", 10 of them for the last trick" if last.after.is_over else ""
            yield (
                f"    {last.trick_points} points to {_side(record, trick.holder % 2)}{bonus}."
                f" Points: {_by_side(record, last.after.points)}."
            )
    if deal.fault is None:
        side = deal.winner
        yield (
            f"  {count(deal.game_points[side], 'game point')} to {_side(record, side)}."
            f" Score: {_by_side(record, deal.score)}."
        )


def _rows(
    start: Position, steps: Sequence[Step], labels: Sequence[str], fault: Fault | None
) -> Iterator[str]:
    """Yield a row for each seat, from the leader, with a column for each circuit."""
    trick = steps[-1].finished if steps else None
    for place in range(len(labels)):
        seat = (start.seat + place) % len(labels)
        cells = [f"{step.move:<4} {step.think_time:>8}" for step in steps if step.seat == seat]
        if fault and fault.seat == seat:
            cells.append(f"fault: {printable(fault.kind)}")
        moves = "  ".join(cell.ljust(_MOVE_WIDTH) for cell in cells)
        hand = _cards(start.hands[seat]).ljust(_HAND_WIDTH)
        mark = "*" if trick and trick.holder == seat else " "
        yield f"  {mark} {labels[seat]}  {hand} | {moves}".rstrip()


def _note(move: int, whose: str, text: str) -> str:
    return f"    Note at move {move} (seat {whose}): {printable(text)}"


def _fault(record: MatchRecord, fault: Fault) -> Iterator[str]:
    place = f"at deal {fault.deal}, move {fault.move}" if record.deals else "before the first deal"
    name = printable(record.seats[fault.seat])
    yield f"Fault of {name} (seat {fault.seat}) {place}: {printable(fault.kind)}"
    if fault.explanation:
        yield f"  {printable(fault.explanation)}"
    if fault.sent:
        yield f"  Sent: {printable(fault.sent)}"
    if fault.allowed_ms:
        yield f"  Time: {fault.used_ms:,} ms used of {fault.allowed_ms:,} ms allowed"


def _seat_labels(seats: Sequence[str]) -> list[str]:
    names = [printable(name) for name in seats]
    names = [name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 1] + "…" for name in names]
    width = max(map(len, names))
    return [f"{seat} {name:<{width}}" for seat, name in enumerate(names)]


def _side(record: MatchRecord, side: int) -> str:
    return printable(side_name(record.seats, side))


def _by_side(record: MatchRecord, numbers: Sequence[int]) -> str:
    return f"{_side(record, 0)} {numbers[0]}, {_side(record, 1)} {numbers[1]}"


def _cards(cards: Iterable[Card]) -> str:
    return " ".join(map(str, cards))
