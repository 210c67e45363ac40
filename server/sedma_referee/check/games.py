"""Real matches for the bot under check. The other seats are played here, at random."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence

from sedma import Card, Clock, Move, Rank, Rules

from ..rules import DECK, IllegalMoveError, secret_from_seed
from ..table import Fault, FaultKind, Table
from ..table.table import LARGEST_NUMBER
from . import advice
from .advice import Failure

_SECRET = secret_from_seed("sedma check")
_EXTRA_US = 2_000_000


def deck_with_hand(ranks: Sequence[Rank], players: int) -> list[Card]:
    """A deck that deals these ranks to the leader."""
    deck = list(DECK)
    random.Random(0).shuffle(deck)
    hand = [deck.pop([card.rank for card in deck].index(rank)) for rank in ranks]
    for number, card in enumerate(hand):
        deck.insert(number * players, card)
    return deck


class BotSeat:
    """The bot's place at a table. The player leaves its `answer` here, and makes no move."""

    def __init__(self, table: Table, seat: int) -> None:
        self.table = table
        self.is_over = False
        # Waiting a little longer tells a slow bot from a silent one.
        self.allowed_us: Callable[[], int | None] = lambda: self.limit_us() + _EXTRA_US
        self.answer: Move | Fault | None = None
        self.used_us = 0
        self._seat = seat
        self._news: list[bytes] = []

    def limit_us(self) -> int:
        return self.table.allowed_us() or LARGEST_NUMBER * 1000

    def take_news(self) -> bytes:
        news, self._news = self._news, []
        return b"".join(news)

    def play(self, move: Move, used_us: int) -> None:
        self.answer, self.used_us = move, used_us

    def forfeit(self, fault: Fault, used_us: int | None = None) -> None:
        self.answer, self.used_us = fault, used_us or 0

    def advance(self, move: Move, used_us: int) -> None:
        """Make any seat's move, and keep the news of it for the bot."""
        if self.table.play(move, used_us):
            self._news.append(self.table.deal_notices[self._seat])
            self.is_over = self.table.winner is not None
            if self.is_over:
                self._news.append(self.table.final_notices(self._seat))


class Game(BotSeat):
    """One match, always at the bot's turn or over. The same `label` deals the same cards."""

    def __init__(
        self,
        rules: Rules,
        clock: Clock,
        label: str,
        seat: int,
        table_ids: Sequence[int],
        deck: Sequence[Card] | None = None,
    ) -> None:
        decks = None if deck is None else lambda _: deck
        super().__init__(Table(rules, clock, _SECRET, label, table_ids, decks), seat)
        self._random = random.Random(label)
        self._play_others()

    def kind(self) -> str:
        """Which of `advice.POSITIONS` the turn is."""
        deal = self.table.match.deal
        if deal.may_stop:
            return advice.TURNING if deal.playable() else advice.ONLY_STOP
        if not deal.stock and len(deal.hands[self._seat]) == 1:
            return advice.LAST_CARD
        return advice.FOLLOWING if deal.trick_cards else advice.LEADING

    def position(self) -> str:
        deal = self.table.match.deal
        return (
            f"seat {self._seat} of {deal.rules.players}, hand {_text(deal.hands[self._seat])}, "
            f"trick {_text(deal.trick_cards)}, playable {_text(deal.playable())}, "
            f"may_stop {str(deal.may_stop).lower()}"
        )

    def make_move(self, move: Move) -> None:
        """Make the bot's move, or raise `Failure`."""
        try:
            self.advance(move, self.used_us)
        except IllegalMoveError as error:
            raise Failure(f"played {move}, but {error}") from None
        self._play_others()

    def time_out(self) -> None:
        story = "This is only sedma check, pretending that an answer came late."
        self.table.forfeit(Fault(FaultKind.TIMEOUT, story))
        self._news.append(self.table.final_notices(self._seat))

    def _play_others(self) -> None:
        while not self.is_over and (deal := self.table.match.deal).seat != self._seat:
            self.advance(self._random.choice(deal.legal_moves()), 0)


def _text(cards: Iterable[Card]) -> str:
    return f"[{' '.join(map(str, cards))}]"
