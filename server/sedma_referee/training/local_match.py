"""A match in the caller's own process."""

from __future__ import annotations

from collections.abc import Callable

from sedma import STOP, Card, Clock, Move, Rules, Turn
from sedma.bots import not_an_answer
from sedma.v1.play_pb2 import PlayResponse

from ..rules import Deal, secret_from_seed
from ..table import Table

_RULES, _CLOCK = Rules(), Clock()


def next_turn(table: Table, turn_id: int) -> Turn:
    return Turn(PlayResponse.FromString(table.turn(turn_id)).turns[0])


class LocalMatch:
    """A match that is stepped by hand, with the turns that the referee would send.

    `seed` is the text of `--seed`, or the secret's bytes. With `label` it fixes the decks and the
    turns' seeds. The turns show `clock`, but no time is ever charged.
    """

    __slots__ = ("_table", "_turn_id")

    def __init__(
        self, rules: Rules = _RULES, *, seed: str | bytes, label: str = "", clock: Clock = _CLOCK
    ) -> None:
        if not isinstance(seed, str | bytes):
            raise TypeError(f"seed must be text or bytes, not {seed!r}: write seed=str({seed!r})")
        secret = secret_from_seed(seed) if isinstance(seed, str) else seed
        self._table = Table(rules, clock, secret, label, range(1, rules.players + 1))
        self._turn_id = 1

    @property
    def is_over(self) -> bool:
        return self._table.winner is not None

    @property
    def winner(self) -> int | None:
        """A side, or None until the match is over."""
        return self._table.winner

    @property
    def score(self) -> tuple[int, int]:
        """The game points of sides 0 and 1."""
        return self._table.match.score

    def turn(self) -> Turn:
        """The turn of the seat to move."""
        if self.is_over:
            raise ValueError("the match is over, so no seat has a turn: check is_over first")
        return next_turn(self._table, self._turn_id)

    def deal(self) -> Deal:
        """A copy of the deal being played, hidden cards included."""
        return self._table.match.deal.copy()

    def play(self, move: Move) -> Deal | None:
        """Make a move, and return the deal if that finished it.

        An illegal move raises `IllegalMoveError` and changes nothing.
        """
        if move is not STOP and not isinstance(move, Card):
            raise not_an_answer(move)
        deal = self._table.match.deal
        finished = self._table.play(move, 0)
        self._turn_id += 1
        return deal.copy() if finished else None

    def play_out(self, side_0: Callable[[Turn], Move], side_1: Callable[[Turn], Move]) -> int:
        """Let a function choose for each side until the match is over, and return the winner."""
        while (winner := self.winner) is None:
            turn = self.turn()
            self.play((side_1 if turn.side else side_0)(turn))
        return winner
