"""The rules of Sedma: cards, tricks, scoring and the shuffle. Nothing here does I/O."""

from sedma import STOP, Card, Move, Rank, Rules, Suit, Trick

from .deal import Deal
from .match import Match
from .moves import IllegalMoveError, UnreadableMoveError, parse_move
from .sampling import sample_deal
from .shuffling import DECK, commitment, secret_from_seed, shuffle
from .view import View

__all__ = [
    "DECK",
    "STOP",
    "Card",
    "Deal",
    "IllegalMoveError",
    "Match",
    "Move",
    "Rank",
    "Rules",
    "Suit",
    "Trick",
    "UnreadableMoveError",
    "View",
    "commitment",
    "parse_move",
    "sample_deal",
    "secret_from_seed",
    "shuffle",
]
