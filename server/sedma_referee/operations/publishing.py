"""Finding the tournament to publish. One on a server is copied, so the server draws nothing."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sedma.v1 import tournaments_pb2 as pb

from ..director.tournament import stored_event
from ..errors import InputError
from ..store import Database, tournaments
from ..store.origins import FileOrigin
from ..store.tournaments import Kind, Ruling, RulingKind
from .local_store import LocalStore, export_lines
from .records_file import store_records
from .results import ResultOperations

if TYPE_CHECKING:
    from sedma.client import Client


def require_publishable(tournament: pb.Tournament) -> None:
    if tournament.kind == Kind.PRACTICE:
        raise InputError(f"{tournament.id} is an entrant's practice, which is private")
    if not tournament.matches:
        raise InputError(f"{tournament.id} has no result to publish; try again after it has played")


@contextlib.contextmanager
def open_to_publish(
    source: LocalStore | Client, id_: str
) -> Iterator[tuple[ResultOperations, str]]:
    """Yield the reader of a store that has the tournament, and its id there."""
    found = source.tournament(id_)
    require_publishable(found)
    if isinstance(source, LocalStore):
        yield source.reader, found.id
        return
    with (
        tempfile.TemporaryDirectory(prefix="sedma-publish-") as folder,
        Database(Path(folder), create=True) as database,
    ):
        path = Path(folder) / "records.jsonl"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(export_lines(source, found.id))
        store_records(database, path)
        yield ResultOperations(database), _complete_copy(database, found)


def _complete_copy(database: Database, original: pb.Tournament) -> str:
    """Add what records do not tell, and return the copy's id."""
    with database.writing() as connection:
        (copy,) = tournaments.latest(connection)
        origin = FileOrigin(
            commitment=original.commitment, secret=original.secret, kind=original.kind
        )
        event = replace(
            stored_event(copy), duplicate=original.duplicate, same_decks=original.same_decks
        )
        rulings = [Ruling(RulingKind(r.kind), r.subject, r.reason) for r in original.rulings]
        tournaments.update(
            connection,
            copy.seq,
            origin=origin,
            event=event.to_json(),
            ruling_log=rulings,
            started_at=original.started_at,
            ended_at=original.ended_at,
        )
    return copy.id
