"""What hosted bots printed. It may name cards, so only that of pairings that are over is read."""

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
from ..text import printable
from .paging import page_size, page_start

_PAGE_BYTES = 1 << 20
_LONGEST_TEXT_BYTES = 2 << 20
_MOST_PROCESSES = 1 << 16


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
    for position, row, path in _files(database, tournament, entrant, key, start):
        if len(page.logs) == page_size(request) or page.ByteSize() > _PAGE_BYTES:
            page.next_page_token = str(position)
            break
        page.logs.add(
            tournament=tournament.id, pairing=row.pairing.key, process=path.stem, text=_text(path)
        )
    return page


def _name_in(event: Event, entrant: str) -> str:
    hosted = (e.name for e in event.entries if e.mode.is_hosted and e.source == entrant)
    return next(hosted, "")


def _files(
    database: Database, tournament: Tournament, entrant: str, key: str, start: int
) -> Iterator[tuple[int, PairingRow, Path]]:
    name = _name_in(tournament.event, entrant)
    if not name:
        raise NotFoundError(f"no upload of {entrant} plays in {tournament.id}")
    for row in _pairings_over(database, tournament, name, key):
        first = row.seq * _MOST_PROCESSES
        if first + _MOST_PROCESSES > start:
            own = f"{row.pairing.entrants.index(name) + 1}-*/*.log"
            paths = sorted(log_folder(database.folder, tournament.id, row).glob(own))
            yield from ((at, row, path) for at, path in enumerate(paths, first) if at >= start)


def _pairings_over(
    database: Database, tournament: Tournament, name: str, key: str
) -> list[PairingRow]:
    if key:
        with database.reading() as connection:
            rows = pairings.with_key(connection, tournament.row.seq, key)
        own = [row for row in rows if name in row.pairing.entrants]
    else:
        own = pairings_with_logs(database, tournament.row, name)
    over = [r for r in own if tournament.row.has_ended or r.played.complete or r.void_reason]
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
