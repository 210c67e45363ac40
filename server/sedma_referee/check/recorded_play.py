"""The cards and moves that lead to a position, from which its turns can be sent again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sedma import Card, Clock, Move, Rules
from sedma.v1.records_pb2 import MatchRecord

from ..records import turn_at
from ..records.conversions import clock_of, deck_of, moves_of, rules_of
from ..records.verifier import require_verified
from ..rules import DECK, Match
from ..table import Table


@dataclass(frozen=True)
class RecordedPlay:
    """Play begins with the first deal in `decks`, at `score`. Each move has its think time."""

    rules: Rules
    clock: Clock
    secret: bytes
    label: str
    decks: Mapping[int, Sequence[Card]]
    moves: Sequence[tuple[Move, int]]
    score: tuple[int, int] = (0, 0)

    @classmethod
    def of_match(cls, record: MatchRecord) -> RecordedPlay:
        """The record must have a deal. One that does not verify raises `InputError`."""
        require_verified(record)
        moves = [
            (move, deal.think_us[number] if deal.think_us else 0)
            for deal in record.deals
            for number, move in enumerate(moves_of(deal))
        ]
        decks = dict(enumerate(map(deck_of, record.deals)))
        secret, label = bytes.fromhex(record.shuffle.secret), record.shuffle.label
        return cls(rules_of(record), clock_of(record), secret, label, decks, moves)

    @classmethod
    def up_to(cls, record: MatchRecord, deal: int, move: int) -> RecordedPlay:
        turn_at(record, deal, move)  # It refuses a turn that never was.
        whole = cls.of_match(record)
        earlier = sum(len(moves_of(each)) for each in record.deals[:deal])
        return replace(whole, moves=whole.moves[: earlier + move])

    def new_table(self, table_ids: Sequence[int]) -> Table:
        table = Table(
            self.rules,
            self.clock,
            self.secret,
            self.label,
            table_ids,
            lambda number: self.decks.get(number, DECK),
        )
        first = min(self.decks)
        table.begin_at(first, self.decks[first], self.score)
        return table

    @cached_property
    def end(self) -> Match:
        """This is the match after all the moves."""
        table = self.new_table(range(1, self.rules.players + 1))
        for move, think_us in self.moves:
            table.play(move, think_us)
        return table.match
