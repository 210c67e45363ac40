"""Deals that a seat cannot tell from the one that it is playing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sedma import STOP, Card, Move, Rules, Trick, Turn

from .deal import HAND_SIZE, Deal
from .shuffling import DECK
from .view import View

if TYPE_CHECKING:
    from random import Random


def sample_deal(turn: Turn | View, rng: Random) -> Deal:
    """A whole deal that agrees with all that the seat has seen, the other cards placed at random.

    Nobody is ever forced to play a card, so every placing is possible, and all are equally likely.
    `Deal.redealt` gives further samples for less work.
    """
    rules, seat, trick, earlier = turn.rules, turn.seat, turn.trick, turn.earlier_tricks
    deal = Deal(rules, DECK, trick.leader)
    deal.earlier_tricks = list(earlier)
    deal.moves = _moves_of(earlier, rules)
    deal.points = list(turn.points)

    # Go back to the start of the trick and play it again, so that only Deal knows who holds it.
    seen = {*turn.hand, *trick.cards, *deal.moves}
    unseen = [card for card in DECK if card not in seen]
    rng.shuffle(unseen)
    size = _hand_size(len(unseen) + len(turn.hand) + len(trick.cards), rules)
    for other in range(rules.players):
        played = trick.cards[(other - trick.leader) % rules.players :: rules.players]
        kept = turn.hand if other == seat else _draw(unseen, size - len(played))
        deal.hands[other] = [*played, *kept]
    deal.stock = unseen
    deal.is_over = size == 0
    for card in trick.cards:
        deal.play(card)
    return deal


def _draw(cards: list[Card], count: int) -> list[Card]:
    return [cards.pop() for _ in range(count)]


def _hand_size(unplayed: int, rules: Rules) -> int:
    """How many cards each seat has between tricks."""
    return min(HAND_SIZE, unplayed // rules.players)


def _moves_of(tricks: tuple[Trick, ...], rules: Rules) -> list[Move]:
    """A trick ended with a stop whenever its leader was asked."""
    moves: list[Move] = []
    unplayed = len(DECK)
    for trick in tricks:
        moves += trick.cards
        had_cards = len(trick.cards) < _hand_size(unplayed, rules) * rules.players
        if had_cards and (rules.turning == "always" or (trick.holder - trick.leader) % 2):
            moves.append(STOP)
        unplayed -= len(trick.cards)
    return moves
