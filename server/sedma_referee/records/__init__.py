"""Match records: their lines of JSON, the verifier, and replays."""

from .conversions import side_name
from .outcomes import outcome
from .positions import State, Step, WalkedDeal, walk
from .reader import from_json_line, read_records
from .replay import render_replay
from .sent_turns import SentTurn, turn_at, turns
from .verifier import Mismatch, VerifiedLine, require_true, verify_file, verify_record
from .writer import to_json_line

__all__ = [
    "Mismatch",
    "SentTurn",
    "State",
    "Step",
    "VerifiedLine",
    "WalkedDeal",
    "from_json_line",
    "outcome",
    "read_records",
    "render_replay",
    "require_true",
    "side_name",
    "to_json_line",
    "turn_at",
    "turns",
    "verify_file",
    "verify_record",
    "walk",
]
