"""Who meets whom, and in what order they finish: stateless functions of the stored results."""

from sedma_referee.formats.checks import check_stages, expected_matches
from sedma_referee.formats.knockout import BracketPairing, BracketSlot
from sedma_referee.formats.ladder import RatingPoint, next_ladder_pairing, rating_history
from sedma_referee.formats.model import (
    Format,
    Pairing,
    Plan,
    Played,
    Seating,
    Stage,
    StageError,
)
from sedma_referee.formats.tournament import (
    bracket,
    counted_tallies,
    plan,
    standings,
    swiss_rounds,
)

__all__ = [
    "BracketPairing",
    "BracketSlot",
    "Format",
    "Pairing",
    "Plan",
    "Played",
    "RatingPoint",
    "Seating",
    "Stage",
    "StageError",
    "bracket",
    "check_stages",
    "counted_tallies",
    "expected_matches",
    "next_ladder_pairing",
    "plan",
    "rating_history",
    "standings",
    "swiss_rounds",
]
