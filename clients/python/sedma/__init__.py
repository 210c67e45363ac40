"""The Python kit for Sedma bots. This is a whole bot:

import sedma

def choose(turn):
    return turn.playable[0] if turn.playable else sedma.STOP

sedma.run(choose)
"""

from .bots import Answer, Resign, TableBot
from .game import STOP, Card, Clock, Move, Rank, Rules, Stop, Suit, Trick
from .notices import DealEnded, Fault, MatchAbandoned, MatchEnded, Notice
from .runner import run, run_batch, run_tables
from .turn import Turn

__all__ = [
    "STOP",
    "Answer",
    "Card",
    "Clock",
    "DealEnded",
    "Fault",
    "MatchAbandoned",
    "MatchEnded",
    "Move",
    "Notice",
    "Rank",
    "Resign",
    "Rules",
    "Stop",
    "Suit",
    "TableBot",
    "Trick",
    "Turn",
    "run",
    "run_batch",
    "run_tables",
]
