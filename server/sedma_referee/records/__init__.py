"""Match records: their lines of JSON, the verifier, and replays."""

from .conversions import side_name
from .notes import keep_notes
from .outcomes import outcome
from .positions import Position, ReplayedDeal, Step, replay_deals
from .reader import from_json_line, read_records
from .replay import render_replay
from .sent_turns import turn_at, turns
from .verifier import require_verified, verify_file, verify_record
from .writer import to_json_line

__all__ = [
    "Position",
    "ReplayedDeal",
    "Step",
    "from_json_line",
    "keep_notes",
    "outcome",
    "read_records",
    "render_replay",
    "replay_deals",
    "require_verified",
    "side_name",
    "to_json_line",
    "turn_at",
    "turns",
    "verify_file",
    "verify_record",
]
