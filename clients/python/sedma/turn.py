"""A turn, as a bot sees it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .game import STOP, Card, Clock, Move, Rules, Trick

if TYPE_CHECKING:
    from .v1 import play_pb2

NO_NOTE = ""
"""The kit tests for it by identity, since a note may be an array, which has no truth value."""
_card = {card.value: card for card in Card}.__getitem__


def read_trick(message: play_pb2.Trick) -> Trick:
    return Trick(message.leader, tuple(map(_card, message.cards[:])), message.holder)


class Turn:
    """One decision, with all that the seat may know.

    Fields other than `playable` and `may_stop` are decoded each time they are read, so that a bot
    pays only for what it uses. Keep one in a variable if you need it in a loop.
    """

    __slots__ = ("may_stop", "message", "note", "playable")

    def __init__(self, message: play_pb2.Turn) -> None:
        self.message = message
        """The protobuf message behind this turn."""
        self.playable: tuple[Card, ...] = tuple(map(_card, message.playable[:]))
        """The cards that may be played now. Empty when `STOP` is the only legal answer."""
        self.may_stop: bool = message.may_stop
        """Whether `STOP` is legal."""
        self.note: object = NO_NOTE
        """Set this to say why you chose your answer. Replays show its first 200 characters."""

    @property
    def legal_moves(self) -> tuple[Move, ...]:
        """Every legal answer: the playable cards, and then `STOP` if it is allowed."""
        return (*self.playable, STOP) if self.may_stop else self.playable

    @property
    def id(self) -> int:
        return self.message.id

    @property
    def table(self) -> int:
        """A number that identifies this seat of this match."""
        return self.message.table

    @property
    def seat(self) -> int:
        return self.message.seat

    @property
    def side(self) -> int:
        """0 for the even seats, 1 for the odd ones."""
        return self.message.seat % 2

    @property
    def hand(self) -> tuple[Card, ...]:
        return tuple(map(_card, self.message.hand[:]))

    @property
    def trick(self) -> Trick:
        """The trick being played. It has no cards when this seat is to lead."""
        return read_trick(self.message.trick)

    @property
    def earlier_tricks(self) -> tuple[Trick, ...]:
        """The finished tricks of this deal, oldest first."""
        return tuple(map(read_trick, self.message.earlier_tricks[:]))

    @property
    def deal(self) -> int:
        """The number of the deal in its match, from 0."""
        return self.message.deal

    @property
    def points(self) -> tuple[int, ...]:
        """The points of sides 0 and 1 in this deal."""
        return tuple(self.message.points[:])

    @property
    def score(self) -> tuple[int, ...]:
        """The game points of sides 0 and 1 in this match."""
        return tuple(self.message.score[:])

    @property
    def stock_size(self) -> int:
        return self.message.stock_size

    @property
    def time_left_ms(self) -> int:
        """How long this turn may take, counted from when its frame was sent."""
        return self.message.time_left_ms

    @property
    def seed(self) -> int:
        """A seed for repeatable random choices: `random.Random(turn.seed)`."""
        return self.message.seed

    @property
    def rules(self) -> Rules:
        rules = self.message.rules
        return Rules(rules.players, rules.target, rules.turning, rules.sevens)

    @property
    def clock(self) -> Clock:
        clock = self.message.clock
        return Clock(
            clock.move_time_ms, clock.bank_ms, clock.increment_ms, clock.margin_ms, clock.unlimited
        )

    def to_json(self) -> str:
        """The turn in protobuf's JSON mapping, as `load` reads it."""
        from google.protobuf import json_format

        return json_format.MessageToJson(
            self.message,
            preserving_proto_field_name=True,
            always_print_fields_with_no_presence=True,
        )

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Turn:
        """Read a turn that was saved after an exception or downloaded from a replay."""
        from google.protobuf import json_format

        from .v1 import play_pb2

        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        try:
            turn = Turn(json_format.Parse(text, play_pb2.Turn(), ignore_unknown_fields=True))
        except (json_format.ParseError, KeyError) as error:
            raise ValueError(f"{path} is not a saved turn: {error}") from None
        if not turn.legal_moves:
            raise ValueError(f"{path} is not a saved turn: it has no legal move")
        return turn

    def __repr__(self) -> str:
        return (
            f"Turn(seat={self.seat}, deal={self.deal}, hand={self.hand}, trick={self.trick.cards}, "
            f"legal_moves={self.legal_moves})"
        )
