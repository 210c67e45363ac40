"""The operations on a data folder that need no server. They run here, with the admin's role."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sedma.v1 import entrants_pb2, records_pb2, submissions_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..director import rulings
from ..director.comparison import Comparison as Comparison
from ..director.comparison import compare
from ..director.locks import pause_abandoned
from ..director.log_folders import tournament_logs
from ..director.tournament import Tournament
from ..errors import DamagedStoreError, WithheldError
from ..logs import log
from ..records import to_json_line
from ..store import Database, matches
from ..store.database import FILE_NAME
from ..store.origins import CommandOrigin
from . import audit, bot_logs
from .access import ADMIN
from .exports import with_summary
from .grades import get_grades
from .results import ResultOperations
from .rulings import apply_ruling, preview_ruling
from .tournament_messages import pairing_messages, standings_message, tournament_message

if TYPE_CHECKING:
    from sedma.client import Client


class Summary:
    """What a command shows of a tournament in its own store, which is more than the API tells."""

    def __init__(self, database: Database, stored: Tournament) -> None:
        self._database, self._stored = database, stored
        self.tournament = tournament_message(stored)
        self.has_ended = stored.row.has_ended
        self.decisions, self.seconds = stored.decisions, stored.row.seconds
        self.sprt, self.head_to_head = stored.event.sprt, stored.head_to_head
        self.replay_secrets = stored.replays

    def event_file(self) -> str:
        return self._stored.row.origin_as(CommandOrigin).file

    def standings(self) -> pb.GetStandingsResponse:
        return standings_message(self._stored, {})

    def comparison(self) -> Comparison | None:
        """Compare the first of two bots with the second, if they have results that count."""
        tally = self.head_to_head
        if tally is None or not tally.matches or self._stored.disqualified:
            return None
        if self.tournament.records_withheld:
            return None
        return compare(tally, self._stored.records(self._database))

    def log_folder(self) -> Path | None:
        """Return where the bots' output is, if they printed any."""
        folder = tournament_logs(self._database.folder, self._stored.id)
        return folder if any(folder.glob("*/*/*.log")) else None

    def first_forfeit(self) -> str | None:
        wanted = matches.Filter(self._stored.row.seq, forfeits_only=True)
        with self._database.reading() as connection:
            rows = matches.find(connection, wanted, beyond=0, limit=1)
        return rows[0].record.id if rows else None


class LocalStore:
    """This has the methods of `sedma.client.Client` that read results and make rulings."""

    def __init__(self, database: Database) -> None:
        self.reader = ResultOperations(database)

    def tournament(self, tournament: str = "") -> pb.Tournament:
        return tournament_message(self.reader.tournament(ADMIN, tournament))

    def tournaments(self) -> Iterator[pb.Tournament]:
        return iter(self.reader.all_tournaments())

    def standings(self, tournament: str = "") -> pb.GetStandingsResponse:
        return self.reader.get_standings(ADMIN, pb.GetStandingsRequest(tournament=tournament))

    def grades(self, tournament: str = "") -> pb.GetGradesResponse:
        return get_grades(self.reader, ADMIN, pb.GetGradesRequest(tournament=tournament))

    def pairings(self, tournament: str = "") -> Iterator[pb.Pairing]:
        found = self.reader.tournament(ADMIN, tournament)
        ordered = (row.undamaged() for row in found.all_pairings(self.reader.database))
        return pairing_messages(found, ordered, is_for_admin=True)

    def record(self, match: str) -> records_pb2.MatchRecord:
        return self.reader.get_record(ADMIN, records_pb2.GetRecordRequest(id=match)).record

    def records(self, tournament: str) -> Iterator[records_pb2.MatchRecord]:
        return self.reader.all_records(tournament)

    def logs(
        self, tournament: str = "", pairing: str = "", entrant: str = ""
    ) -> Iterator[submissions_pb2.BotLog]:
        return bot_logs.read_all(self.reader.database, tournament, pairing, entrant)

    def audit_log(self) -> Iterator[entrants_pb2.AuditEntry]:
        request = entrants_pb2.ListAuditLogRequest()
        while True:
            page = audit.read_page(self.reader.database, request)
            yield from page.entries
            request.page_token = page.next_page_token
            if not request.page_token:
                return

    def summary(self, tournament: str) -> Summary:
        return Summary(self.reader.database, self.reader.tournament(ADMIN, tournament))

    def disqualify(
        self, tournament: str, entrant: str, reason: str, *, note: str = ""
    ) -> pb.Tournament:
        return self._rule(tournament, rulings.disqualify, entrant, reason, note)

    def reinstate(
        self, tournament: str, entrant: str, reason: str, *, note: str = ""
    ) -> pb.Tournament:
        return self._rule(tournament, rulings.reinstate, entrant, reason, note)

    def void(self, tournament: str, pairing: str, reason: str, *, note: str = "") -> pb.Tournament:
        return self._rule(tournament, rulings.void, pairing, reason, note)

    def preview_ruling(self, tournament: str, kind: str, subject: str) -> pb.PreviewRulingResponse:
        request = pb.PreviewRulingRequest(tournament=tournament, kind=kind, subject=subject)
        return preview_ruling(self.reader.database, ADMIN, request, on_server=False)

    def rulings(self, tournament: str = "") -> Iterator[pb.Ruling]:
        made = self.reader.tournament(ADMIN, tournament).row.ruling_log
        return (pb.Ruling(**asdict(ruling)) for ruling in made)

    def _rule(self, tournament: str, ruling: Callable[..., None], *details: str) -> pb.Tournament:
        with self.reader.database.writing() as connection:
            id_ = apply_ruling(connection, ADMIN, tournament, ruling, *details, on_server=False)
        pause_abandoned(self.reader.database)
        return self.tournament(id_)


def export_lines(source: LocalStore | Client, tournament: str) -> Iterator[str]:
    return (to_json_line(record) + "\n" for record in exported_records(source, tournament))


def exported_records(
    source: LocalStore | Client, tournament: str
) -> Iterator[records_pb2.MatchRecord]:
    """Yield one tournament's records, or those of all from the oldest on.

    The first damage is raised at the end, after every record that is still good.
    """
    failure = None
    for id_ in [tournament] if tournament else [each.id for each in source.tournaments()][::-1]:
        try:
            yield from _exported(source, id_)
        except DamagedStoreError as error:
            failure = failure or error
        except WithheldError as error:
            if tournament:
                raise
            log.warning(str(error))
    if failure:
        raise failure


def _exported(source: LocalStore | Client, id_: str) -> Iterator[records_pb2.MatchRecord]:
    try:
        found = source.tournament(id_)
    except DamagedStoreError:
        return source.records(id_)  # A damaged tally costs only the summary.
    if found.records_withheld:
        raise WithheldError(found.id)  # A server would only list none.
    return with_summary(found, partial(source.pairings, found.id), source.records(found.id))


@contextlib.contextmanager
def open_store(folder: Path, *, create: bool = False) -> Iterator[LocalStore]:
    with Database(folder, create=create) as database:
        pause_abandoned(database)
        yield LocalStore(database)


@contextlib.contextmanager
def open_store_or_records(path: Path) -> Iterator[LocalStore]:
    """Open a data folder or its database file, or load a records file into a temporary store."""
    from .records_file import store_records

    if path.name == FILE_NAME or path.is_dir():
        with open_store(path.parent if path.name == FILE_NAME else path) as store:
            yield store
        return
    with (
        tempfile.TemporaryDirectory(prefix="sedma-view-") as folder,
        Database(Path(folder), create=True) as database,
    ):
        store_records(database, path)
        yield LocalStore(database)
