"""One match: deals until a side reaches the target."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sedma import Card, Move, Rules

from .deal import Deal


class Match:
    """`decks(n)` gives the deck of deal number `n`, for example `partial(shuffle, secret, label)`.

    `deal` is the one being played, or the last one when the match is over, and `deal_number` is
    its number. `score` is by side. `winner` is a side, and None until there is one.
    """

    __slots__ = ("_decks", "deal", "deal_number", "rules", "score", "winner")

    def __init__(self, rules: Rules, decks: Callable[[int], Sequence[Card]]) -> None:
        self.rules = rules
        self.score: tuple[int, int] = (0, 0)
        self.winner: int | None = None
        self.deal_number = 0
        self.deal = Deal(rules, decks(0))
        self._decks = decks

    @property
    def is_over(self) -> bool:
        return self.winner is not None

    def play(self, move: Move) -> None:
        """Make a move. One that ends a deal scores it, and deals the next if there is to be one."""
        deal = self.deal
        deal.play(move)
        if not deal.is_over:
            return
        won = deal.game_points
        self.score = score = (self.score[0] + won[0], self.score[1] + won[1])
        if max(score) >= self.rules.target:
            self.winner = int(score[1] > score[0])
        else:
            self.deal_number = number = self.deal_number + 1
            self.deal = Deal(self.rules, self._decks(number), number % self.rules.players)
