"""Where results are read from: a store on this machine, or a server."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sedma.v1 import records_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..director.locks import pause_abandoned
from ..errors import DamagedStoreError
from ..operations import ADMIN, ResultOperations, rulings
from ..operations.exports import with_summary
from ..operations.tournament_messages import pairing_messages, tournament_message
from ..store import Database
from .connection import connect, data_folder

if TYPE_CHECKING:
    from sedma.client import Client


class LocalStore:
    """What `Client` can read and rule on, for whoever can open the data folder."""

    def __init__(self, database: Database) -> None:
        self.reader = ResultOperations(database)

    def tournament(self, tournament: str = "") -> pb.Tournament:
        return tournament_message(self.reader.tournament(ADMIN, tournament))

    def tournaments(self) -> Iterator[pb.Tournament]:
        return iter(self.reader.all_tournaments())

    def standings(self, tournament: str = "") -> pb.GetStandingsResponse:
        return self.reader.get_standings(ADMIN, pb.GetStandingsRequest(tournament=tournament))

    def pairings(self, tournament: str = "") -> Iterator[pb.Pairing]:
        found = self.reader.tournament(ADMIN, tournament)
        ordered = sorted(found.pairings.values(), key=lambda row: row.schedule_order)
        return pairing_messages(found, ordered, is_for_admin=True)

    def record(self, match: str) -> records_pb2.MatchRecord:
        return self.reader.get_record(ADMIN, records_pb2.GetRecordRequest(id=match)).record

    def records(self, tournament: str) -> Iterator[records_pb2.MatchRecord]:
        return self.reader.all_records(tournament)

    def disqualify(self, tournament: str, entrant: str, reason: str) -> pb.Tournament:
        return self._rule(tournament, rulings.disqualify, entrant, reason)

    def void(self, tournament: str, pairing: str, reason: str) -> pb.Tournament:
        return self._rule(tournament, rulings.void, pairing, reason)

    def _rule(self, tournament: str, ruling: Callable[..., None], *details: str) -> pb.Tournament:
        with self.reader.database.writing() as connection:
            id_ = rulings.apply_ruling(
                connection, ADMIN, tournament, ruling, *details, on_server=False
            )
        pause_abandoned(self.reader.database)
        return self.tournament(id_)


def exported(source: LocalStore | Client, tournament: str) -> Iterator[records_pb2.MatchRecord]:
    """The records of an export: those of one tournament, or of all from the oldest on.

    The first damage is raised at the end, after every record that is still good.
    """
    failure = None
    for id_ in [tournament] if tournament else [each.id for each in source.tournaments()][::-1]:
        try:
            yield from _records_of(source, id_)
        except DamagedStoreError as error:
            failure = failure or error
    if failure:
        raise failure


def _records_of(source: LocalStore | Client, id_: str) -> Iterator[records_pb2.MatchRecord]:
    try:
        found = source.tournament(id_)
    except DamagedStoreError:
        return source.records(id_)  # A damaged tally costs only the summary.
    return with_summary(found, partial(source.pairings, found.id), source.records(found.id))


@contextlib.contextmanager
def open_source(data: Path | None) -> Iterator[LocalStore | Client]:
    if (folder := data_folder(data)) is None:
        with connect(data) as client:
            yield client
    else:
        with open_store(folder) as store:
            yield store


@contextlib.contextmanager
def open_store(folder: Path) -> Iterator[LocalStore]:
    with Database(folder) as database:
        pause_abandoned(database)
        yield LocalStore(database)
