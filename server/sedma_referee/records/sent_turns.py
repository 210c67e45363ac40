"""The turns of a recorded match, as its bots were sent them."""

from collections.abc import Iterator
from typing import NamedTuple

from sedma import Move
from sedma.v1.play_pb2 import PlayResponse, Turn
from sedma.v1.records_pb2 import MatchRecord

from ..errors import NotFoundError
from ..table import Table
from ..text import printable
from .conversions import clock_of, deck_of, moves_of, rules_of
from .positions import require_deal
from .verifier import require_verified


class SentTurn(NamedTuple):
    """`move` answered `turn`; it is None for the turn at which the match was forfeited."""

    deal: int
    number: int
    turn: Turn
    move: Move | None


def turns(record: MatchRecord) -> Iterator[SentTurn]:
    """Yield every turn of the match. A record that does not verify raises `InputError`.

    A turn's `id` and `table` are not recorded, so they are made up. Its `seed` is 0 until the
    secret is revealed. Without think times, no move has drawn on the bank.
    """
    require_verified(record)
    return (
        SentTurn(deal, number, _turn(record, table), move)
        for deal, number, table, move in _play_again(record)
    )


def turn_at(record: MatchRecord, deal: int, move: int) -> Turn:
    """Return the turn that asked for move number `move` of deal number `deal`, as in `turns`."""
    require_verified(record)
    require_deal(record, deal)
    for at_deal, at_move, table, _ in _play_again(record):
        if (at_deal, at_move) == (deal, move):
            return _turn(record, table)
    raise NotFoundError(f"deal {deal} of match {printable(record.id)} has no move {move}")


def _play_again(record: MatchRecord) -> Iterator[tuple[int, int, Table, Move | None]]:
    """Yield the table before each move, and before a fault."""
    if not record.deals:
        return
    rules = rules_of(record)
    table = Table(
        rules,
        clock_of(record),
        bytes.fromhex(record.shuffle.secret),
        record.shuffle.label,
        table_ids=range(1, rules.players + 1),
        decks=lambda number: deck_of(record.deals[number]),
    )
    for deal, entry in enumerate(record.deals):
        think_us = entry.think_us[:]
        for number, move in enumerate(moves_of(entry)):
            yield deal, number, table, move
            table.play(move, think_us[number] if think_us else 0)
    for fault in record.faults:
        yield fault.deal, fault.move, table, None


def _turn(record: MatchRecord, table: Table) -> Turn:
    turn: Turn = PlayResponse.FromString(table.turn(turn_id=1)).turns[0]
    if not record.shuffle.secret:
        turn.seed = 0
    return turn
