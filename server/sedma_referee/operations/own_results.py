"""The tournaments and practices in which an entrant takes part."""

import contextlib

from sedma.v1 import tournaments_pb2 as pb

from ..errors import DamagedStoreError
from ..store import tournaments
from ..store.tournaments import Kind
from .access import Caller
from .public_tournament import PublicTournament
from .results import ResultOperations

LATEST_PRACTICES = 5
"""An entrant is shown this many of its practices, and only their logs are kept."""
_LATEST_TOURNAMENTS = 20


def own_tournaments(reader: ResultOperations, caller: Caller) -> list[tuple[PublicTournament, str]]:
    """Return those of the latest tournaments that have the caller, each with its name there."""
    found = _latest(reader, caller, Kind.SERVED, _LATEST_TOURNAMENTS)
    return [(each, name) for each in found if (name := each.name_of(caller.name))]


def own_practices(
    reader: ResultOperations, caller: Caller
) -> list[tuple[pb.Tournament, pb.Standing]]:
    """Return the caller's latest practices, each with its own line of the standings."""
    own = []
    for practice in _latest(reader, caller, Kind.PRACTICE, LATEST_PRACTICES):
        both, name = practice.standings(), practice.name_of(caller.name)
        own += [(both.tournament, line) for line in both.standings if line.name == name]
    return own


def _latest(
    reader: ResultOperations, caller: Caller, kind: Kind, most: int
) -> list[PublicTournament]:
    with reader.database.reading() as connection:
        rows = tournaments.latest(connection, kinds=[kind], seen_by=caller.name, limit=most)
    found = []
    for row in rows:
        # The list of tournaments reports damage, which must not keep anyone from uploading.
        with contextlib.suppress(DamagedStoreError):
            found.append(PublicTournament(reader, caller, row.id))
    return found
