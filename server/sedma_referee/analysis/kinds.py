"""Naming a mistake in the game's words, so that one bug in a bot reads as one line."""

import enum

from sedma import Card, Move, Rank

from ..rules import Deal


class MistakeKind(enum.StrEnum):
    POINTS_GIVEN_AWAY = "a ten or an ace given away"
    POINTS_RISKED = "a ten or an ace risked on the partner's trick"
    POINTS_NOT_ADDED = "a ten or an ace not added to the partner's trick"
    POINTS_LED = "a ten or an ace led too soon"
    POINTS_NOT_LED = "a ten or an ace not led"
    SEVEN_WASTED = "a seven spent on nothing"
    SEVEN_TOO_SOON = "a seven spent too soon"
    SEVEN_LED = "a seven led"
    NOT_TURNED = "a trick not turned"
    TURNED_IN_VAIN = "a trick turned in vain"
    NOT_TAKEN = "a trick not taken"
    TAKEN_IN_VAIN = "a trick taken in vain"
    WRONG_TAKER = "a trick taken with the wrong card"
    WRONG_LEAD = "the wrong card led"
    WRONG_DISCARD = "the wrong card thrown away"


def kind_of(deal: Deal, played: Move, better: Move) -> MistakeKind:
    """Compare two moves of the seat to move. Only they and the trick are looked at."""
    if not isinstance(played, Card):
        return MistakeKind.NOT_TURNED
    if not deal.trick_cards:
        return _kind_of_lead(played, better)
    is_ours = (deal.holder - deal.seat) % 2 == 0
    if played.rank is Rank.SEVEN and (is_ours or not deal.trick.points):
        return MistakeKind.SEVEN_WASTED
    if not isinstance(better, Card):
        return MistakeKind.TURNED_IN_VAIN
    takes, better_takes = _takes(deal, played), _takes(deal, better)
    if takes and better_takes:
        return MistakeKind.WRONG_TAKER
    if played.rank is Rank.SEVEN:
        return MistakeKind.SEVEN_TOO_SOON
    if played.points and not takes and not better.points:
        return MistakeKind.POINTS_RISKED if is_ours else MistakeKind.POINTS_GIVEN_AWAY
    if is_ours and better.points and not played.points:
        return MistakeKind.POINTS_NOT_ADDED
    if takes:
        return MistakeKind.TURNED_IN_VAIN if deal.may_stop else MistakeKind.TAKEN_IN_VAIN
    return MistakeKind.NOT_TAKEN if better_takes else MistakeKind.WRONG_DISCARD


def _kind_of_lead(played: Card, better: Move) -> MistakeKind:
    if played.rank is Rank.SEVEN:
        return MistakeKind.SEVEN_LED
    if bool(played.points) == (isinstance(better, Card) and bool(better.points)):
        return MistakeKind.WRONG_LEAD
    return MistakeKind.POINTS_LED if played.points else MistakeKind.POINTS_NOT_LED


def _takes(deal: Deal, card: Card) -> bool:
    ranks = [each.rank for each in deal.trick_cards]
    needs_seven = deal.rules.sevens == "supreme" and Rank.SEVEN in ranks
    return card.rank is Rank.SEVEN or (card.rank is ranks[0] and not needs_seven)
