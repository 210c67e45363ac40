"""Real matches for the bot under check. The other seats are played here, at random."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence

from sedma import STOP, Card, Clock, Move, Rank, Rules
from sedma.v1.play_pb2 import Action

from ..rules import DECK, IllegalMoveError, secret_from_seed
from ..table import Fault, FaultKind, Table
from . import advice
from .advice import Failure

_SECRET = secret_from_seed("sedma check")
_LONGEST_REASON = 300


def deck_with_hand(ranks: Sequence[Rank], players: int) -> list[Card]:
    """A deck that deals these ranks to the leader."""
    deck = list(DECK)
    random.Random(0).shuffle(deck)
    hand = [deck.pop([card.rank for card in deck].index(rank)) for rank in ranks]
    for number, card in enumerate(hand):
        deck.insert(number * players, card)
    return deck


class Game:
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
        self.table = Table(rules, clock, _SECRET, label, table_ids, decks)
        self._seat = seat
        self._random = random.Random(label)
        self._news: list[bytes] = []
        self._play_others()

    @property
    def is_over(self) -> bool:
        return self.table.winner is not None

    def take_news(self) -> bytes:
        news, self._news = self._news, []
        return b"".join(news)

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

    def answer(self, action: Action, used_us: int) -> None:
        """Make the bot's move, or raise `Failure`."""
        move = _move_of(action)
        try:
            self._play(move, used_us)
        except IllegalMoveError as error:
            raise Failure(f"played {move}, but {error}", turn_id=action.turn_id) from None
        self._play_others()

    def time_out(self) -> None:
        story = "This is only sedma check, pretending that an answer came late."
        self.table.forfeit(Fault(FaultKind.TIMEOUT, story))
        self._news.append(self.table.final_notices(self._seat))

    def _play_others(self) -> None:
        while not self.is_over and (deal := self.table.match.deal).seat != self._seat:
            self._play(self._random.choice(deal.legal_moves()), 0)

    def _play(self, move: Move, used_us: int) -> None:
        if self.table.play(move, used_us):
            self._news.append(self.table.deal_notices[self._seat])
            if self.is_over:
                self._news.append(self.table.final_notices(self._seat))


def _move_of(action: Action) -> Move:
    if action.stop:
        return STOP
    if action.HasField("resign"):
        reason = action.resign[:_LONGEST_REASON].rstrip(".")
        raise Failure(f"resigned: {reason}" if reason else "resigned", turn_id=action.turn_id)
    try:
        return Card(action.card)
    except ValueError:
        sent = f"card {action.card}, which is no card" if action.card else "no card and no stop"
        raise Failure(f"answered with {sent}", advice.NO_MOVE, action.turn_id) from None


def _text(cards: Iterable[Card]) -> str:
    return f"[{' '.join(map(str, cards))}]"
