"""What bots printed. It may name cards, so of a server's pairings only those over are read."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sedma.v1 import submissions_pb2 as pb

from ..director.log_folders import log_folder, pairings_with_logs
from ..director.tournament import Tournament, stored_event
from ..errors import ConflictError, DamagedStoreError, NotFoundError
from ..events.event import Event
from ..store import Connection, Database, pairings, tournaments
from ..store.pairings import PairingRow
from ..store.tournaments import Kind
from ..text import clean_name, printable
from .paging import page_size, page_start

_PAGE_BYTES = 1 << 20
_LONGEST_TEXT_BYTES = 2 << 20
_MOST_PROCESSES = 1 << 16
_PLAYED_BY_COMMANDS = (Kind.DEMO, Kind.MATCH, Kind.RUN, Kind.PLAY)


def newest_tournament(connection: Connection, entrant: str) -> str:
    """A damaged event is passed over, and reported only if no other has the entrant."""
    damage = None
    for row in tournaments.latest(connection, kinds=[Kind.SERVED]):
        try:
            if row.started_at and _name_in(stored_event(row), entrant):
                return row.id
        except DamagedStoreError as error:
            damage = damage or error
    raise damage or NotFoundError(f"no upload of {entrant} has played in a tournament yet")


def read_page(
    database: Database, tournament: Tournament, entrant: str, request: pb.ReadLogsRequest
) -> pb.ReadLogsResponse:
    page, start = pb.ReadLogsResponse(), page_start(request.page_token)
    key = pairings.plain_key(request.pairing)
    name = _name_in(tournament.event, entrant)
    if not name:
        raise NotFoundError(f"no upload of {entrant} plays in {tournament.id}")
    for position, row, path in _files(database, tournament, name, key, start):
        if len(page.logs) == page_size(request) or page.ByteSize() > _PAGE_BYTES:
            page.next_page_token = str(position)
            break
        page.logs.add(
            tournament=tournament.id, pairing=row.pairing.key, process=path.stem, text=_text(path)
        )
    return page


def read_all(database: Database, id_: str, pairing: str, entrant: str) -> Iterator[pb.BotLog]:
    """Yield the logs of one entrant, or of all, for the owner of the data folder.

    Without `id_`, they are from the newest tournament that has the entrant.
    """
    with database.reading() as connection:
        id_ = id_ or _newest_with(connection, entrant)
        try:
            id_ = tournaments.get(connection, id_).id
        except NotFoundError as error:
            raise NotFoundError(f"{error} (a bot's name goes after --entrant)") from None
        tournament = Tournament.load(connection, id_)
        key = pairings.plain_key(pairing)
        rows = pairings.with_key(connection, tournament.row.seq, key) if key else []
    names = _names_like(tournament.event, entrant)
    if not names:
        raise NotFoundError(f"{tournament.id} has no bot {entrant[:80]!r} that the referee starts")
    if key and not entrant:
        names = [name for name in names if any(name in row.pairing.entrants for row in rows)]
        if not names:
            raise NotFoundError(f"{tournament.id} has no pairing {key[:40]!r} with such a bot")
    for name in names:
        for _, row, path in _files(database, tournament, name, key, 0):
            process = path.stem if entrant else f"{name} {path.stem}"
            yield pb.BotLog(
                tournament=tournament.id, pairing=row.pairing.key, process=process, text=_text(path)
            )


def _newest_with(connection: Connection, entrant: str) -> str:
    for row in tournaments.latest(connection, kinds=[Kind.SERVED, *_PLAYED_BY_COMMANDS]):
        with contextlib.suppress(DamagedStoreError):
            if row.started_at and _names_like(stored_event(row), entrant):
                return row.id
    whose = f"named {entrant[:80]!r}" if entrant else "that the referee starts"
    raise NotFoundError(f"no bot {whose} has played in a tournament yet")


def _names_like(event: Event, entrant: str) -> list[str]:
    """Find the bots that have logs. An upload is also known by the name of its account."""
    wanted = clean_name(entrant).casefold() if entrant else ""
    return [
        entry.name
        for entry in event.entries
        if not (entry.mode.is_remote or entry.mode.is_person)
        and wanted in ("", entry.name.casefold(), entry.mode.is_hosted and entry.source.casefold())
    ]


def _name_in(event: Event, entrant: str) -> str:
    hosted = (e.name for e in event.entries if e.mode.is_hosted and e.source == entrant)
    return next(hosted, "")


def _files(
    database: Database, tournament: Tournament, name: str, key: str, start: int
) -> Iterator[tuple[int, PairingRow, Path]]:
    for row in _pairings_over(database, tournament, name, key):
        first = row.seq * _MOST_PROCESSES
        if first + _MOST_PROCESSES > start:
            own = f"{row.pairing.entrants.index(name) + 1}-*/*.log"
            paths = sorted(log_folder(database.folder, tournament.id, row).glob(own))
            yield from ((at, row, path) for at, path in enumerate(paths, first) if at >= start)


def _pairings_over(
    database: Database, tournament: Tournament, name: str, key: str
) -> list[PairingRow]:
    tournament.refuse_if_withheld()
    if key:
        with database.reading() as connection:
            rows = pairings.with_key(connection, tournament.row.seq, key)
        own = [row for row in rows if name in row.pairing.entrants]
    else:
        own = pairings_with_logs(database, tournament.row, name)
    is_open = tournament.row.has_ended or tournament.row.kind in _PLAYED_BY_COMMANDS
    over = [r for r in own if is_open or r.played.complete or r.void_reason]
    if key and not own:
        raise NotFoundError(f"{name} has no pairing {key[:40]!r} in {tournament.id}")
    if key and not over:
        raise ConflictError(f"{key} is not over, and its logs may name cards; ask again later")
    return over


def _text(path: Path) -> str:
    lines = path.read_bytes().decode(errors="replace").replace("\r\n", "\n").split("\n")
    text = "\n".join(printable(line.replace("\t", "    ")) for line in lines).encode()
    if len(text) > _LONGEST_TEXT_BYTES:
        half = _LONGEST_TEXT_BYTES // 2
        text = text[:half] + b"\n[more is left out]\n" + text[-half:]
    return text.decode(errors="ignore")
