"""Match records: their lines of JSON, the verifier, and replays."""

from .outcomes import outcome
from .parts import side_name
from .reading import from_json_line, read_records
from .replay import render_replay
from .sent_turns import SentTurn, turn_at, turns
from .verifying import Mismatch, VerifiedLine, require_true, verify_file, verify_record
from .walking import State, Step, WalkedDeal, walk
from .writing import to_json_line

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
