"""The bot that plays for the trick in front of it, and remembers no earlier one."""

from collections.abc import Sequence

from sedma import STOP, Card, Move, Rank, Rules, Trick, Turn

MAX_TABLES = 256
_SEVEN = Rank.SEVEN


def choose(turn: Turn) -> Move:
    playable = turn.playable
    if not playable:
        return STOP
    # Of equally good cards the first is played, so starting at a random one breaks ties.
    start = turn.seed % len(playable)
    playable = playable[start:] + playable[:start]
    trick = turn.trick
    if not trick.cards:
        return _lead(playable)
    ours = trick.holder % 2 == turn.side
    if turn.may_stop:
        return STOP if ours else _turn_or_stop(playable, trick)
    return _follow(playable, trick, ours, turn.rules)


def _lead(hand: Sequence[Card]) -> Card:
    """Lead the rank that can be turned most often, and points only if they can be defended."""
    ranks = [card.rank for card in hand]
    sevens = ranks.count(_SEVEN)

    def merit(card: Card) -> int:
        if card.rank is _SEVEN:
            return -2
        turns = ranks.count(card.rank) - 1
        if not card.points:
            return 2 * turns
        return 2 * (turns + sevens) + 1 if turns + sevens else -1

    return max(hand, key=merit)


def _turn_or_stop(playable: Sequence[Card], trick: Trick) -> Move:
    card = min(playable, key=lambda card: card.rank is _SEVEN)
    return card if card.rank is not _SEVEN or trick.points else STOP


def _follow(hand: Sequence[Card], trick: Trick, ours: bool, rules: Rules) -> Card:
    """Take the trick by rank, or by a seven if it has points; add points to a partner's trick."""
    takes = trick.rank
    if rules.sevens == "supreme" and any(card.rank is _SEVEN for card in trick.cards):
        takes = _SEVEN
    last = (len(trick.cards) + 1) % rules.players == 0
    ranks = [card.rank for card in hand]
    worth_a_seven = not ours and trick.points > 0

    def merit(card: Card) -> int:
        if card.rank is _SEVEN:
            return 5 if worth_a_seven else -20
        if card.rank is takes:
            return 0 if ours else 10
        if card.points:
            return 5 if ours and last else -10
        return -ranks.count(card.rank)

    return max(hand, key=merit)
