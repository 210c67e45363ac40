"""Conversions from a record's strings and messages to rules, clocks, cards and moves."""

from collections.abc import Sequence

from sedma import STOP, Card, Clock, Move, Rules
from sedma.v1.records_pb2 import DealRecord, MatchRecord

from ..rules import parse_move

_CARDS = {str(card): card for card in Card}
_MOVES: dict[str, Move] = {**_CARDS, str(STOP): STOP}


def rules_of(record: MatchRecord) -> Rules:
    rules = record.rules
    return Rules(rules.players, rules.target, rules.turning, rules.sevens)


def clock_of(record: MatchRecord) -> Clock:
    if not record.HasField("clock"):
        return Clock(0, 0, 0, 0, unlimited=True)
    clock = record.clock
    return Clock(
        clock.move_time_ms, clock.bank_ms, clock.increment_ms, clock.margin_ms, clock.unlimited
    )


def side_name(seats: Sequence[str], side: int) -> str:
    """Name the side's two entrants, or the one who holds both of its seats."""
    return " & ".join(dict.fromkeys(seats[side::2]))


def deck_of(deal: DealRecord) -> list[Card]:
    return [_CARDS.get(word) or Card.parse(word) for word in deal.deck.split()]


def move_of(word: str) -> Move:
    return _MOVES.get(word) or parse_move(word)


def moves_of(deal: DealRecord) -> list[Move]:
    return [move_of(word) for word in deal.moves.split()]
