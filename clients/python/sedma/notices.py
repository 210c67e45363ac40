"""News that the referee sends between turns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from .game import Trick
from .turn import read_trick

if TYPE_CHECKING:
    from .v1 import play_pb2


@dataclass(frozen=True, slots=True)
class DealEnded:
    """A deal was played out. `points`, `game_points` and `score` are indexed by side."""

    deal: int
    tricks: tuple[Trick, ...]
    points: tuple[int, ...]
    game_points: tuple[int, ...]
    score: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class MatchEnded:
    """The last notice of a match that has a result. `winner` is a side."""

    winner: int
    score: tuple[int, ...]
    forfeit: bool


@dataclass(frozen=True, slots=True)
class MatchAbandoned:
    """The last notice of a match that counts for nobody."""

    reason: str


@dataclass(frozen=True, slots=True)
class Fault:
    """A seat forfeited the match. Only that seat gets the explanation."""

    seat: int
    kind: str
    explanation: str


Notice: TypeAlias = DealEnded | MatchEnded | MatchAbandoned | Fault


def read_notice(message: play_pb2.Notice) -> Notice | None:
    """Convert a notice. Return None if it is about no table, or is newer than this kit."""
    match message.WhichOneof("event"):
        case "deal_ended":
            deal = message.deal_ended
            tricks = tuple(map(read_trick, deal.tricks))
            return DealEnded(
                deal.deal, tricks, tuple(deal.points), tuple(deal.game_points), tuple(deal.score)
            )
        case "match_ended":
            ended = message.match_ended
            return MatchEnded(ended.winner, tuple(ended.score), ended.forfeit)
        case "match_abandoned":
            return MatchAbandoned(message.match_abandoned.reason)
        case "fault":
            return Fault(message.fault.seat, message.fault.kind, message.fault.explanation)
    return None
