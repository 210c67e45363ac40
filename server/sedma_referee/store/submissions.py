"""The versions of each entrant's bot, and the deadlines for them."""

import enum
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from ..errors import NotFoundError
from .schema import deadlines, submissions, tournaments
from .tournaments import ENDED, Kind

EVERYONE = ""
"""This stands for the entrant in the common deadline. Any other deadline is an extension."""

_columns = submissions.c


class SubmissionState(enum.StrEnum):
    QUEUED = "queued"
    CHECKING = "checking"
    PASSED = "passed"
    FAILED = "failed"
    HELD = "held"


WAITING = (SubmissionState.QUEUED, SubmissionState.CHECKING)
UNDECIDED = (*WAITING, SubmissionState.HELD)


@dataclass(frozen=True)
class Version:
    seq: int
    entrant: str
    version: int
    digest: str
    state: str
    received_at: str
    files: int
    archive_bytes: int
    built_bytes: int
    repeats: int
    """For a roll-back, this is the version whose files it has. Otherwise it is 0."""
    expired: bool
    report: str


def add(connection: Connection, entrant: str, /, **values: Any) -> Version:
    latest = select(func.max(_columns.version)).where(_columns.entrant == entrant)
    version = (connection.execute(latest).scalar() or 0) + 1
    statement = submissions.insert().values(
        state=SubmissionState.QUEUED, built_bytes=0, repeats=0, expired=False, report=""
    )
    connection.execute(statement.values(entrant=entrant, version=version, **values))
    return get(connection, entrant, version)


def update(connection: Connection, row: Version, /, **values: Any) -> None:
    connection.execute(submissions.update().where(_columns.seq == row.seq).values(**values))


def get(connection: Connection, entrant: str, version: int = 0) -> Version:
    """Return a version of the entrant's bot, or for 0 the latest that has passed."""
    which = _columns.version == version if version else _columns.state == SubmissionState.PASSED
    for row in _select(connection, _columns.entrant == entrant, which, limit=1):
        return row
    missing = f"version {version}" if version else "upload that has passed"
    raise NotFoundError(f"{entrant} has no {missing}")


def latest(connection: Connection, entrant: str, before: int, limit: int) -> list[Version]:
    """Return the newest versions of one entrant, or of all. `before` is a `seq`, or 0."""
    conditions = [_columns.entrant == entrant] * bool(entrant)
    return _select(connection, *conditions, *[_columns.seq < before] * bool(before), limit=limit)


def newest_of_each(connection: Connection, *, has_passed: bool = False) -> dict[str, Version]:
    newest = select(func.max(_columns.seq)).group_by(_columns.entrant)
    if has_passed:
        newest = newest.where(_columns.state == SubmissionState.PASSED)
    return {row.entrant: row for row in _select(connection, _columns.seq.in_(newest))}


def remove_all(connection: Connection, entrant: str) -> list[Version]:
    """Remove an entrant's versions and its extension, and return the versions."""
    rows = _select(connection, _columns.entrant == entrant)
    connection.execute(submissions.delete().where(_columns.entrant == entrant))
    set_deadline(connection, entrant, None)
    return rows


def undecided(connection: Connection) -> list[Version]:
    return _select(connection, _columns.state.in_(UNDECIDED), ~_columns.expired)


def kept(connection: Connection, entrant: str) -> list[Version]:
    return _select(connection, _columns.entrant == entrant, ~_columns.expired)


def kept_digests(connection: Connection) -> list[tuple[str, str]]:
    """Return each distinct digest and state of the versions that have not expired."""
    query = select(_columns.digest, _columns.state).where(~_columns.expired).distinct()
    return [(digest, state) for digest, state in connection.execute(query)]


def kept_by_entrant(connection: Connection) -> list[tuple[str, str]]:
    """Return each distinct entrant and digest of the versions that have not expired."""
    query = select(_columns.entrant, _columns.digest).where(~_columns.expired).distinct()
    return [(entrant, digest) for entrant, digest in connection.execute(query)]


def needed_builds(connection: Connection) -> set[str]:
    """Return the digests that are current or undecided, or in a tournament that has not ended."""
    events = select(tournaments.c.seq).where(
        tournaments.c.state.not_in(ENDED), func.instr(tournaments.c.event, _columns.digest) > 0
    )
    query = select(_columns.digest).where(~_columns.expired)
    waiting = connection.scalars(query.where(_columns.state.in_(UNDECIDED) | events.exists()))
    return {*waiting, *(digest for _, digest in current(connection).values())}


def pinned_digests(connection: Connection, entrant: str) -> set[str]:
    """The digests of the entrant's uploads that a server's tournament plays, or has played."""
    # Events are searched as text, so that a damaged one still pins its uploads and stops no other.
    events = select(tournaments.c.seq).where(
        tournaments.c.kind == Kind.SERVED, func.instr(tournaments.c.event, _columns.digest) > 0
    )
    query = select(_columns.digest).where(_columns.entrant == entrant, ~_columns.expired)
    return set(connection.scalars(query.where(events.exists())))


def current(connection: Connection) -> dict[str, tuple[int, str]]:
    """The version and the digest that each entrant plays with."""
    # SQLite takes a bare column from the row that has the maximum.
    query = select(_columns.entrant, func.max(_columns.version), _columns.digest)
    rows = connection.execute(
        query.where(_columns.state == SubmissionState.PASSED).group_by("entrant")
    )
    return {entrant: (version, digest) for entrant, version, digest in rows}


def all_deadlines(connection: Connection) -> dict[str, str]:
    """Return the deadlines by entrant, with the common one first."""
    return dict(connection.execute(select(deadlines).order_by("entrant")).tuples().all())


def set_deadline(connection: Connection, entrant: str, time: str | None) -> None:
    connection.execute(deadlines.delete().where(deadlines.c.entrant == entrant))
    if time is not None:
        connection.execute(deadlines.insert().values(entrant=entrant, time=time))


def _select(
    connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Version]:
    query = select(submissions).where(*conditions).order_by(_columns.seq.desc()).limit(limit)
    return [Version(**row) for row in connection.execute(query).mappings()]
