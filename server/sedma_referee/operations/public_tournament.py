"""What pages show of a tournament beyond the API's messages."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import zip_longest

from .. import formats
from ..director.tournament import Tournament
from ..formats import BracketPairing, Played, RatingPoint
from ..rules import commitment

_HISTORY_POINTS = 12


@dataclass(frozen=True)
class Course:
    """How a tournament has gone. Rounds and brackets are by the index of their stage."""

    swiss_rounds: dict[int, list[list[Played]]] = field(default_factory=dict)
    brackets: dict[int, list[list[BracketPairing]]] = field(default_factory=dict)
    rating_history: list[RatingPoint] = field(default_factory=list)
    replays: list[tuple[str, str, str]] = field(default_factory=list)
    """Pairings played again after the end: the key, the commitment, and the secret if it is out."""


def course(tournament: Tournament) -> Course:
    event, history, barred = tournament.event, tournament.history, tournament.disqualified
    if event.format.is_endless:
        return Course(rating_history=formats.rating_history(history, _HISTORY_POINTS, barred))
    so_far = (event.stages, event.names, history, barred)
    replays = [
        (key, commitment(secret), secret.hex() if tournament.row.has_ended else "")
        for key, secret in tournament.replays.items()
    ]
    return Course(formats.swiss_rounds(*so_far), formats.bracket(*so_far), replays=replays)


def think_counts(tournament: Tournament, entrant: str) -> list[int]:
    """An entrant's turns that standings count, by the bit length of their microseconds."""
    counted = set(map(id, tournament.counted_tallies))
    spreads = [
        row.think[row.pairing.entrants.index(entrant)]
        for row in tournament.current.values()
        if entrant in row.pairing.entrants and id(row.played.tally) in counted
    ]
    return [sum(counts) for counts in zip_longest(*spreads, fillvalue=0)]
