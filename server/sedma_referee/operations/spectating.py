"""What pages show of a tournament beyond the API's messages. `Reader` says who may see it."""

from __future__ import annotations

import hmac
import secrets
from dataclasses import dataclass, replace
from itertools import zip_longest

from .. import formats
from ..arena import PublicTable
from ..director.tournament import Tournament
from ..formats import BracketPairing, Played, RatingPoint

_HISTORY_POINTS = 20
_TABLE_KEY = secrets.token_bytes(16)


@dataclass(frozen=True)
class Course:
    """How a tournament has gone. Rounds and brackets are by the index of their stage."""

    swiss_rounds: dict[int, list[list[Played]]]
    brackets: dict[int, list[list[BracketPairing]]]
    rating_history: list[RatingPoint]


def course(tournament: Tournament) -> Course:
    event, history, barred = tournament.event, tournament.history, tournament.disqualified
    if tournament.is_ladder:
        return Course({}, {}, formats.rating_history(history, _HISTORY_POINTS, barred))
    so_far = (event.stages, event.names, history, barred)
    return Course(formats.swiss_rounds(*so_far), formats.bracket(*so_far), [])


def think_counts(tournament: Tournament, entrant: str) -> list[int]:
    """An entrant's turns, counted by the bit length of their time in microseconds."""
    spreads = [
        row.think[row.pairing.entrants.index(entrant)]
        for row in tournament.current.values()
        if entrant in row.pairing.entrants
    ]
    return [sum(counts) for counts in zip_longest(*spreads, fillvalue=0)]


def for_spectators(table: PublicTable) -> PublicTable:
    """With individual seating a bot could find its table here, and must not learn who sits there.

    A match's id names its pairing, and so its entrants: tables go by a handle that tells nothing.
    """
    seats = table.seats
    if len(set(seats)) > 2:
        seats = tuple(f"Seat {seat}" for seat in range(len(seats)))
    handle = hmac.digest(_TABLE_KEY, table.id.encode(), "sha256").hex()[:12]
    return replace(table, id=handle, seats=seats)
