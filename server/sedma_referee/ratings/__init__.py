"""What results add up to: tallies, standings, Elo ratings and the sequential tests."""

from .difference import Difference, difference, elo_difference
from .elo import UNRATED, Prior, Rating, RatingFit, expected_score, fit_ratings
from .points import MAX_DEAL_POINTS, PointSums
from .sprt import AnySprt, PointsSprt, Sprt
from .standing import HeadToHead, Standing, cross_table, summarise
from .tally import MatchOutcome, Tally, Think, Totals, add_up
from .win_share import WinShare, win_share

__all__ = [
    "MAX_DEAL_POINTS",
    "UNRATED",
    "AnySprt",
    "Difference",
    "HeadToHead",
    "MatchOutcome",
    "PointSums",
    "PointsSprt",
    "Prior",
    "Rating",
    "RatingFit",
    "Sprt",
    "Standing",
    "Tally",
    "Think",
    "Totals",
    "WinShare",
    "add_up",
    "cross_table",
    "difference",
    "elo_difference",
    "expected_score",
    "fit_ratings",
    "summarise",
    "win_share",
]
