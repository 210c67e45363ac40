"""Recorded matches as examples to learn from."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sedma import Move, Turn
from sedma.v1.records_pb2 import MatchRecord

from ..records import from_json_line, read_records, turns


@dataclass(frozen=True, slots=True)
class Outcome:
    """How things ended for the side that moved. In each pair, that side comes first.

    `points` and `game_points` are of the deal, and None if a forfeit left it unfinished. `score`,
    `won` and `forfeit` are of the match.
    """

    entrant: str
    points: tuple[int, int] | None
    game_points: tuple[int, int] | None
    score: tuple[int, int]
    won: bool
    forfeit: bool


class Example(NamedTuple):
    """What a seat was sent, what it did, and what came of it."""

    turn: Turn
    action: Move
    outcome: Outcome


def examples(line: str | bytes) -> Iterator[Example]:
    """Give an example for each move on a line of a records file. A bad line raises `InputError`."""
    return record_examples(from_json_line(line.encode() if isinstance(line, str) else line))


def read_examples(path: str | os.PathLike[str]) -> Iterator[Example]:
    """The examples of a whole records file, read one match at a time."""
    for record in read_records(path):
        yield from record_examples(record)


def record_examples(record: MatchRecord) -> Iterator[Example]:
    sent = turns(record)  # This verifies the record, so it comes before anything relies on it.
    outcomes = [
        [_outcome(record, deal, seat) for seat in range(len(record.seats))]
        for deal in range(len(record.deals))
    ]
    return (
        Example(Turn(turn), move, outcomes[deal][turn.seat])
        for deal, _, turn, move in sent
        if move is not None
    )


def _outcome(record: MatchRecord, number: int, seat: int) -> Outcome:
    deal, ours, theirs = record.deals[number], seat % 2, 1 - seat % 2
    finished = any(deal.game_points)
    return Outcome(
        entrant=record.seats[seat],
        points=(deal.points[ours], deal.points[theirs]) if finished else None,
        game_points=(deal.game_points[ours], deal.game_points[theirs]) if finished else None,
        score=(record.score[ours], record.score[theirs]),
        won=record.winner == ours,
        forfeit=record.forfeit,
    )
