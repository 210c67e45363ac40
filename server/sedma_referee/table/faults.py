"""The ways in which a seat forfeits a match."""

import enum
from dataclasses import dataclass


class FaultKind(enum.StrEnum):
    TIMEOUT = "timeout"
    ILLEGAL_MOVE = "illegal_move"
    PROTOCOL_ERROR = "protocol_error"
    CRASH = "crash"
    RESOURCE_LIMIT = "resource_limit"
    RESIGN = "resign"
    NO_SHOW = "no_show"


@dataclass(frozen=True, slots=True)
class Fault:
    """What a bot did wrong. The table adds the seat, the place in the match and the times."""

    kind: FaultKind
    explanation: str
    sent: str = ""
