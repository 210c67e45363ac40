"""What results add up to: tallies, standings, Elo ratings and the sequential test."""

from .difference import elo_difference
from .elo import UNRATED, Evidence, Rating, expected_score, fit_ratings
from .sprt import Sprt
from .standing import HeadToHead, Standing, cross_table, summarise
from .tally import MatchOutcome, Tally, Think, Totals, add_up

__all__ = [
    "UNRATED",
    "Evidence",
    "HeadToHead",
    "MatchOutcome",
    "Rating",
    "Sprt",
    "Standing",
    "Tally",
    "Think",
    "Totals",
    "add_up",
    "cross_table",
    "elo_difference",
    "expected_score",
    "fit_ratings",
    "summarise",
]
