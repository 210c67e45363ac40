"""The JSON from which the browser draws a table. All that needs the rules is worked out here.

The released keys "frame" and "frames" hold positions.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from sedma import Card, Move, Trick
from sedma.v1.records_pb2 import Fault, MatchRecord

from ..analysis.deals import DealAnalysis, JudgedMove
from ..operations.person_match import SeatView
from ..records import Position, ReplayedDeal, Step, replay_deals, side_name
from ..table.public import PublicTable
from ..text import count

Json = dict[str, Any]

_SPELLING = str.maketrans({"T": "10", "C": "♣", "D": "♦", "H": "♥", "S": "♠"})


def deal_json(record: MatchRecord, number: int) -> Json:
    """Position `n` is the table after `n` moves, at the turn that asks for move `n`."""
    seats = record.seats[:]
    if number >= len(record.deals):
        return {**_seating(seats), "moves": [], "frames": [_no_deal(record)]}
    (deal,) = replay_deals(record, number)
    return _replayed_deal(seats, deal, _ending(record) if number == len(record.deals) - 1 else "")


def seat_json(view: SeatView) -> Json:
    """A person's view has the positions of one deal so far, once there is a deal to show."""
    shown = {"deal": view.deal_number, "deals": view.deals, "trouble": view.trouble}
    if view.deal:
        ends_match = view.record and view.deal_number == view.deals - 1
        ending = _ending(view.record) if view.record and ends_match else ""
        shown |= _replayed_deal(view.seats, view.deal, ending)
    elif view.record:
        shown |= deal_json(view.record, 0)
    if view.record:
        shown |= {"match": view.record.id, "output": view.output}
    return shown


def _replayed_deal(seats: Sequence[str], deal: ReplayedDeal, ending: str) -> Json:
    score = [after - won for after, won in zip(deal.score, deal.game_points, strict=True)]
    opening = f"The cards are dealt. {seats[deal.start.seat]} leads."
    positions = [_position(deal.start, score, None, opening)]
    positions += [_position(step.after, score, step, _caption(seats, step)) for step in deal.steps]
    positions[-1] |= {"score": deal.score, "result": _result(seats, deal, ending)}
    if deal.fault:
        positions[-1]["fault"] = _fault(seats, deal.fault)
        if deal.fault_note:
            positions[-1]["notes"].append({"seat": deal.fault.seat, "text": deal.fault_note})
    return {**_seating(seats), "moves": [_move(step) for step in deal.steps], "frames": positions}


def analysis_json(record: MatchRecord, number: int, analysis: DealAnalysis) -> Json:
    """A lead is side 0's, in game points. `made` counts the deal's moves up to and with this."""
    moves = [
        {"deal": number, "entrant": record.seats[move.seat], **_judged_move(move)}
        for move in analysis.moves
    ]
    return {"moves": moves, "leads": [round(lead, 3) for lead in analysis.expected_leads]}


def _judged_move(move: JudgedMove) -> Json:
    value, best = move.value, _label(move.best)
    verdict = "The judge finds no clearly better move."
    if move.kind:
        loss = f"{value.loss:.2f} ± {value.loss_margin:.2f} game points"
        verdict = f"A mistake: {move.kind}. {best.capitalize()} was better, by {loss}."
    return {
        "made": move.number + 1,
        "seat": move.seat,
        "lead": -value.expected if move.seat % 2 else value.expected,
        "loss": value.loss,
        "better": {"card": str(move.best), "label": best} if move.kind else None,
        "verdict": verdict,
    }


def live_table_json(table: PublicTable) -> Json:
    """Until the next card is led, the last trick stays on the table."""
    is_won = not table.trick.cards and bool(table.earlier_tricks)
    trick, players = table.earlier_tricks[-1] if is_won else table.trick, len(table.seats)
    position = {
        "hands": [[None] * size for size in table.hand_sizes],
        "trick": _trick(trick, players, is_won),
        "points": table.points,
        "score": table.score,
        "stock": table.stock_size,
        "to_move": table.seat_to_move,
        "story": f"Deal {table.deal}. {table.seats[table.seat_to_move]} is to move.",
    }
    moves = [
        {
            "trick": number,
            "seat": seat,
            "label": _label(card),
            "winner": each.holder if place == len(each.cards) - 1 else None,
        }
        for number, each in enumerate(table.earlier_tricks)
        for place, (seat, card) in enumerate(_by_seat(each, players))
    ]
    return {**_seating(table.seats), "id": table.id, "frame": position, "moves": moves}


def _seating(seats: Sequence[str]) -> Json:
    return {"seats": seats, "sides": [side_name(seats, side) for side in (0, 1)]}


def _position(state: Position, score: Sequence[int], step: Step | None, story: str) -> Json:
    finished = step.finished if step else None
    return {
        "hands": [
            _cards(hand) or [None] * size
            for hand, size in zip(state.hands, state.hand_sizes, strict=True)
        ],
        "drawn": _cards(card for cards in step.drawn for card in cards) if step else [],
        "trick": _trick(finished or state.trick, len(state.hands), finished is not None),
        "points": state.points,
        "score": score,
        "stock": state.stock_size,
        "to_move": None if state.is_over else state.seat,
        "playable": [] if state.is_over else _cards(state.playable),
        "may_stop": state.may_stop,
        "story": story,
        "notes": [{"seat": step.seat, "text": step.note}] if step and step.note else [],
    }


def _trick(trick: Trick, players: int, is_won: bool) -> Json:
    piles: list[list[str]] = [[] for _ in range(players)]
    for seat, card in _by_seat(trick, players):
        piles[seat].append(str(card))
    holder = trick.holder if trick.cards else None
    return {"piles": piles, "holder": holder, "is_won": is_won, "points": trick.points}


def _by_seat(trick: Trick, players: int) -> list[tuple[int, Card]]:
    return [((trick.leader + place) % players, card) for place, card in enumerate(trick.cards)]


def _move(step: Step) -> Json:
    return {
        "trick": step.trick_number,
        "seat": step.seat,
        "label": _label(step.move),
        "think": step.think_time,
        "has_note": bool(step.note),
        "turns": step.turns_trick,
        "winner": step.finished.holder if step.finished else None,
        "points": step.trick_points,
    }


def _caption(seats: Sequence[str], step: Step) -> str:
    card, trick = _label(step.move), step.finished or step.after.trick
    if not isinstance(step.move, Card):
        action = "stops"
    elif step.turns_trick:
        action = f"turns the trick with {card}"
    elif not step.before.trick.cards:
        action = f"leads {card}"
    else:
        action = f"takes the trick with {card}" if trick.holder == step.seat else f"plays {card}"
    think = f" ({step.think_time})" if step.think_us is not None else ""
    story = f"{seats[step.seat]} {action}{think}."
    if step.finished:
        last = ", 10 of them for the last trick" if step.after.is_over else ""
        points = f"{step.trick_points} points{last}" if step.trick_points else "no points"
        story += f" {seats[trick.holder]} wins the trick: {points}."
        if drawn := max(map(len, step.drawn)):
            story += f" Each seat draws {count(drawn, 'card')}."
    return story


def _result(seats: Sequence[str], deal: ReplayedDeal, ending: str) -> str:
    if not deal.end.is_over:
        return ending
    side = deal.winner
    points, won = deal.end.points, count(deal.game_points[side], "game point")
    name = side_name(seats, side)
    return f"The deal goes to {name}, by {points[side]} to {points[1 - side]}: {won}. {ending}"


def _ending(record: MatchRecord) -> str:
    side, score = record.winner, record.score
    how = "forfeit" if record.forfeit else f"{score[side]} to {score[1 - side]}"
    return f"The match goes to {side_name(record.seats, side)}, by {how}."


def _no_deal(record: MatchRecord) -> Json:
    """Show an empty table, after a forfeit before the first deal or beside a longer leg."""
    players = len(record.seats)
    return {
        "hands": [[]] * players,
        "trick": {"piles": [[]] * players, "holder": None, "is_won": False, "points": 0},
        "points": [0, 0],
        "score": record.score[:],
        "stock": 0,
        "to_move": None,
        "story": "This leg had ended by now." if record.deals else "No cards were dealt.",
        "result": _ending(record),
        "fault": None if record.deals else _fault(record.seats, record.faults[0]),
    }


def _fault(seats: Sequence[str], fault: Fault) -> Json:
    details = [fault.explanation, fault.sent and f"It sent: {fault.sent}"]
    if fault.allowed_ms:
        details.append(f"It used {fault.used_ms:,} ms of the {fault.allowed_ms:,} ms allowed.")
    title = f"Fault of {seats[fault.seat]} in seat {fault.seat}: {fault.kind.replace('_', ' ')}"
    return {"seat": fault.seat, "title": title, "details": list(filter(None, details))}


def _label(move: Move) -> str:
    return str(move).translate(_SPELLING)


def _cards(cards: Iterable[Card]) -> list[str]:
    return list(map(str, cards))
