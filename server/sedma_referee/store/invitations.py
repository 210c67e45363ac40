"""The invitations with which people make themselves entrants."""

import secrets
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from ..errors import NotFoundError
from ..text import timestamp
from .schema import accounts, invitations


@dataclass(frozen=True)
class Invitation:
    seq: int
    code: str
    group: str
    expires_at: str
    """This is empty if it never expires."""
    cap: int
    needs_approval: bool
    withdrawn: bool
    created_at: str
    joined: int

    def state(self, now: str) -> str:
        if self.withdrawn:
            return "withdrawn"
        if self.expires_at and now >= self.expires_at:
            return "expired"
        return "full" if self.joined >= self.cap else "open"


def add(connection: Connection, **columns: object) -> Invitation:
    code = secrets.token_hex(10)
    values = {"code": code, "withdrawn": False, "created_at": timestamp(), **columns}
    connection.execute(invitations.insert().values(values))
    return with_code(connection, code)


def withdraw(connection: Connection, seq: int) -> Invitation:
    connection.execute(invitations.update().where(invitations.c.seq == seq).values(withdrawn=True))
    for invitation in newest_first(connection, invitations.c.seq == seq):
        return invitation
    raise NotFoundError(f"there is no invitation number {seq}")


def with_code(connection: Connection, code: str) -> Invitation:
    for invitation in newest_first(connection, invitations.c.code == code):
        return invitation
    raise NotFoundError("there is no such invitation; check that you have the whole link")


def newest_first(connection: Connection, *conditions: ColumnElement[bool]) -> list[Invitation]:
    joined = select(func.count()).where(accounts.c.invitation == invitations.c.seq)
    query = select(invitations, joined.scalar_subquery().label("joined")).where(*conditions)
    rows = connection.execute(query.order_by(invitations.c.seq.desc())).mappings()
    return [Invitation(**row) for row in rows]
