"""The bot that plays for the trick in front of it, and remembers no earlier one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sedma import STOP, Card, Move, Rank, Turn

if TYPE_CHECKING:
    from ..rules import View

MAX_TABLES = 256
_SEVEN = Rank.SEVEN


def choose(turn: Turn | View) -> Move:
    playable = turn.playable
    if not playable:
        return STOP
    # Of equally good cards the first is played, so starting at a random one breaks ties.
    start = turn.seed % len(playable)
    playable = playable[start:] + playable[:start]
    trick = turn.trick
    ours = trick.holder % 2 == turn.side
    return best_move(playable, trick.cards, ours, turn.may_stop, turn.rules.sevens)


def best_move(
    playable: Sequence[Card], trick: Sequence[Card], ours: bool, may_stop: bool, sevens: str
) -> Move:
    """`ours` says whether the mover's side holds the trick. `sevens` is the rule option."""
    if not trick:
        return _lead(playable)
    if may_stop:
        return STOP if ours else _turn_or_stop(playable, trick)
    beaten_by_seven = sevens == "supreme" and any(card.rank is _SEVEN for card in trick)
    return _follow(playable, trick, ours, _SEVEN if beaten_by_seven else trick[0].rank)


def _lead(hand: Sequence[Card]) -> Card:
    """Lead the rank that can be turned most often, and points only if they can be defended."""
    ranks = [card.rank for card in hand]
    sevens = ranks.count(_SEVEN)
    best, most = hand[0], -2
    for card in hand:
        if card.rank is _SEVEN:
            continue
        turns = ranks.count(card.rank) - 1
        merit = (3 * (turns + sevens) or -1) if card.points else 2 * turns
        if merit > most:
            best, most = card, merit
    return best


def _turn_or_stop(playable: Sequence[Card], trick: Sequence[Card]) -> Move:
    """Win the trick back by rank, or by a seven if it has points."""
    for card in playable:
        if card.rank is not _SEVEN:
            return card
    return playable[0] if playable and _has_points(trick) else STOP


def _follow(hand: Sequence[Card], trick: Sequence[Card], ours: bool, takes: Rank) -> Card:
    """Take the trick by rank, or by a seven if it has points; add points to a partner's trick."""
    ranks = [card.rank for card in hand]
    best, most = hand[0], -100
    for card in hand:
        if card.rank is _SEVEN:
            merit = 5 if not ours and _has_points(trick) else -20
        elif card.rank is takes:
            merit = 0 if ours else 10
        elif card.points:
            merit = 5 if ours else -10
        else:
            merit = -ranks.count(card.rank)
        if merit > most:
            best, most = card, merit
    return best


def _has_points(trick: Sequence[Card]) -> bool:
    return any(card.points for card in trick)
