"""Who meets whom, and in what order they finish: stateless functions of the stored results."""

from .checks import check_stages, expected_matches
from .knockout import BracketPairing
from .ladder import ladder_standings, next_ladder_pairing
from .ladder_archive import BotVersion
from .ladder_results import LadderResults, Meeting, RatingPoint, Upload
from .league import next_league_pairing
from .model import (
    Format,
    Pairing,
    Plan,
    Played,
    Seating,
    Stage,
    StageError,
    pairing_key,
    single_match_stage,
)
from .scheduler import Scheduler
from .tournament import Stages, scheduler_for

__all__ = [
    "BotVersion",
    "BracketPairing",
    "Format",
    "LadderResults",
    "Meeting",
    "Pairing",
    "Plan",
    "Played",
    "RatingPoint",
    "Scheduler",
    "Seating",
    "Stage",
    "StageError",
    "Stages",
    "Upload",
    "check_stages",
    "expected_matches",
    "ladder_standings",
    "next_ladder_pairing",
    "next_league_pairing",
    "pairing_key",
    "scheduler_for",
    "single_match_stage",
]
