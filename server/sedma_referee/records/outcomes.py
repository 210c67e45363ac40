"""What a record adds to the standings."""

from __future__ import annotations

from collections.abc import Sequence

from sedma.v1.records_pb2 import MatchRecord

from ..ratings import MAX_DEAL_POINTS, MatchOutcome, Think
from ..rules import Deal
from .conversions import deck_of, moves_of, rules_of


def outcome(record: MatchRecord, think_us: Sequence[Sequence[int]]) -> MatchOutcome:
    """Return the result of a verified record. `think_us` has the time of each turn, by seat."""
    seats, winner = tuple(record.seats), record.winner
    think = tuple(Think(len(times), sum(times), max(times, default=0)) for times in think_us)
    if not record.forfeit:
        score = record.score[0], record.score[1]
        return MatchOutcome(seats, winner, score, think=think, deals=len(record.deals))
    fault, target = record.faults[0], record.rules.target
    score = (0, target) if winner else (target, 0)
    behind = record.score[winner] - record.score[1 - winner]
    escaped = max(behind + MAX_DEAL_POINTS - target, 0)
    deals = fault.deal + 1
    return MatchOutcome(seats, winner, score, fault.seat, fault.kind, think, deals, escaped)


def think_us_by_seat(record: MatchRecord) -> list[list[int]]:
    """Replay the moves, since a record does not say which seat made each."""
    rules = rules_of(record)
    times: list[list[int]] = [[] for _ in range(rules.players)]
    for entry in record.deals:
        if entry.think_us:
            deal = Deal(rules, deck_of(entry), entry.leader)
            for move, used_us in zip(moves_of(entry), entry.think_us[:], strict=True):
                times[deal.seat].append(used_us)
                deal.play(move)
    for fault in record.faults:
        if fault.used_ms or fault.allowed_ms:
            times[fault.seat].append(fault.used_ms * 1000)
    return times
