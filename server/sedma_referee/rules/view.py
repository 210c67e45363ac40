"""What one seat may know of a deal."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from sedma import STOP, Card, Move, Rules, Trick


@dataclass(frozen=True, slots=True)
class View:
    """What one seat may know of a deal. It shares nothing with the deal that it came from.

    A strategy can take it in place of a `Turn`, unless it needs the match's score or the clock.
    """

    rules: Rules
    seat: int
    hand: tuple[Card, ...]
    playable: tuple[Card, ...]
    may_stop: bool
    trick: Trick
    earlier_tricks: tuple[Trick, ...]
    points: tuple[int, ...]
    stock_size: int

    @property
    def legal_moves(self) -> tuple[Move, ...]:
        """The playable cards, and then `STOP` if it is allowed."""
        return (*self.playable, STOP) if self.may_stop else self.playable

    @property
    def side(self) -> int:
        return self.seat % 2

    @property
    def seed(self) -> int:
        """31 bits for random choices. They follow from the view, so they give nothing away."""
        seen = bytes((self.stock_size, *self.points, *self.hand, 0, *self.trick.cards))
        return int.from_bytes(hashlib.blake2s(seen, digest_size=4).digest()) >> 1

    @property
    def note(self) -> str:
        """A strategy may set this as it does a turn's, and it is dropped."""
        return ""


_refuse_change = View.__setattr__


def _drop_note(view: View, name: str, value: object) -> None:
    if name != "note":
        _refuse_change(view, name, value)


# A frozen dataclass may not define this in its body.
View.__setattr__ = _drop_note  # type: ignore[method-assign,assignment]
