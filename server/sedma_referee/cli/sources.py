"""Where results are read from: a store on this machine, or a server."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sedma.v1 import records_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..director.locks import pause_abandoned
from ..operations import ADMIN, Reader
from ..operations.messages import pairing_message, tournament_message
from ..store import Database, tournaments
from .connecting import connect, data_folder

if TYPE_CHECKING:
    from sedma.client import Client


class LocalStore:
    """The reading half of `Client`, for whoever can open the data folder."""

    def __init__(self, database: Database) -> None:
        self._reader = Reader(database)

    def tournament(self, tournament: str = "") -> pb.Tournament:
        return tournament_message(self._reader.tournament(ADMIN, tournament))

    def tournaments(self) -> Iterator[pb.Tournament]:
        return map(self.tournament, self._ids())

    def standings(self, tournament: str = "") -> pb.GetStandingsResponse:
        return self._reader.get_standings(ADMIN, pb.GetStandingsRequest(tournament=tournament))

    def pairings(self, tournament: str = "") -> Iterator[pb.Pairing]:
        rows = self._reader.tournament(ADMIN, tournament).pairings.values()
        ordered = sorted(rows, key=lambda row: row.schedule_order)
        return (pairing_message(row, is_for_admin=True) for row in ordered)

    def record(self, match: str) -> records_pb2.MatchRecord:
        return self._reader.get_record(ADMIN, records_pb2.GetRecordRequest(id=match)).record

    def records(self, tournament: str = "") -> Iterator[records_pb2.MatchRecord]:
        for id_ in [tournament] if tournament else self._ids()[::-1]:
            yield from self._reader.tournament(ADMIN, id_).records(self._reader.database)

    def _ids(self) -> list[str]:
        with self._reader.database.reading() as connection:
            return [row.id for row in tournaments.latest(connection)]


@contextlib.contextmanager
def open_source(data: Path | None) -> Iterator[LocalStore | Client]:
    if (folder := data_folder(data)) is None:
        with connect(data) as client:
            yield client
    else:
        with Database(folder) as database:
            pause_abandoned(database)
            yield LocalStore(database)
