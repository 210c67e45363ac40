"""Who meets whom, and in what order they finish: stateless functions of the stored results."""

from .checks import check_stages, expected_matches
from .knockout import BracketPairing
from .ladder import RatingPoint, next_ladder_pairing, rating_history
from .model import Format, Pairing, Plan, Played, Seating, Stage, StageError, pairing_key
from .scheduler import Scheduler
from .tournament import Stages, scheduler_for

__all__ = [
    "BracketPairing",
    "Format",
    "Pairing",
    "Plan",
    "Played",
    "RatingPoint",
    "Scheduler",
    "Seating",
    "Stage",
    "StageError",
    "Stages",
    "check_stages",
    "expected_matches",
    "next_ladder_pairing",
    "pairing_key",
    "rating_history",
    "scheduler_for",
]
