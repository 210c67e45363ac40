"""The audit log. It refers to entrants by their rows, and so follows a renaming or an erasure."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from ..text import timestamp
from .schema import accounts, audit_log, tournaments


@dataclass(frozen=True)
class AuditEntry:
    seq: int
    time: str
    role: str
    actor: str
    operation: str
    tournament: str
    entrant: str
    details: str


def add(connection: Connection, *, by_entrant: str, entrant: int | None, **columns: str) -> None:
    actor = select(accounts.c.seq).where(accounts.c.name == by_entrant).scalar_subquery()
    values = {"time": timestamp(), "by_entrant": actor, "entrant": entrant, **columns}
    connection.execute(audit_log.insert().values(values))


def rewrite_details(connection: Connection, change: Callable[[str], str]) -> None:
    log = audit_log.c
    for seq, text in connection.execute(select(log.seq, log.details)).all():
        if text and (new := change(text)) != text:
            connection.execute(audit_log.update().where(log.seq == seq).values(details=new))


def forget_deleted_tournaments(connection: Connection, is_wanted: Callable[[str], bool]) -> None:
    """Drop these ids from the entries about tournaments that are no longer stored."""
    named = audit_log.c.tournament
    gone = select(named).distinct().where(named.not_in(select(tournaments.c.id)))
    ids = list(filter(is_wanted, connection.scalars(gone)))
    connection.execute(audit_log.update().where(named.in_(ids)).values(tournament=""))


def latest(connection: Connection, before: int, limit: int) -> list[AuditEntry]:
    """Return the newest entries first. If `before` is not 0, only those with a lower number."""
    log, actor, subject = audit_log.c, accounts.alias(), accounts.alias()
    query = (
        select(
            *(log.seq, log.time, log.role, func.coalesce(actor.c.name, log.by_organiser)),
            *(log.operation, log.tournament, func.coalesce(subject.c.name, ""), log.details),
        )
        .select_from(audit_log)
        .outerjoin(actor, actor.c.seq == log.by_entrant)
        .outerjoin(subject, subject.c.seq == log.entrant)
        .order_by(log.seq.desc())
        .limit(limit)
    )
    rows = connection.execute(query.where(log.seq < before) if before else query)
    return [AuditEntry(*row) for row in rows]
