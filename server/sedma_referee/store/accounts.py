"""The entrants of a server. Only the hash of a token is stored."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, RowMapping, select

from ..errors import DamagedStoreError, NotFoundError
from ..text import did_you_mean, timestamp
from .damage import damaged_column
from .schema import accounts, deadlines, invitations, submissions


@dataclass(frozen=True)
class Account:
    seq: int
    name: str
    token_hash: bytes | None
    """This is None once the token has been revoked."""
    details: dict[str, str]
    """The roster's other columns, in its order. Only organisers see them."""
    created_at: str
    group: str
    waiting: bool
    """It joined by an invitation that needs approval, and may do nothing until it has that."""
    invitation: int | None


def new_token() -> str:
    # Hex, so that no shell, command line or spreadsheet takes it for anything but a word.
    return f"sedma_{secrets.token_hex(20)}"


def hash_token(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


def add(connection: Connection, name: str, details: Mapping[str, str], **columns: object) -> str:
    """Store a new entrant, and return its token."""
    token = new_token()
    values = {"token_hash": hash_token(token), "details": dict(details), "created_at": timestamp()}
    connection.execute(accounts.insert().values(name=name, **values, **columns))
    return token


def set_token(connection: Connection, name: str, token: str | None) -> Account:
    update(connection, get(connection, name), token_hash=token and hash_token(token))
    return get(connection, name)


def update(connection: Connection, account: Account, **columns: object) -> None:
    connection.execute(accounts.update().where(accounts.c.seq == account.seq).values(columns))


def remove(connection: Connection, account: Account) -> None:
    connection.execute(accounts.delete().where(accounts.c.seq == account.seq))


def rename(connection: Connection, name: str, new: str) -> None:
    """Its uploads and its extension go with it."""
    connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
    for column in (accounts.c.name, submissions.c.entrant, deadlines.c.entrant):
        connection.execute(column.table.update().where(column == name).values({column: new}))


def everyone(connection: Connection) -> list[Account]:
    """Return the entrants in the order in which they were added."""
    rows = connection.execute(select(accounts).order_by(accounts.c.seq)).mappings()
    return [_account(row) for row in rows]


def roster(connection: Connection, group: str = "") -> list[Account]:
    """Return the entrants of a group, or of the server, without those who wait for approval."""
    admitted = (each for each in everyone(connection) if not each.waiting)
    return [each for each in admitted if not group or each.group.casefold() == group.casefold()]


def roster_columns(entrants: Iterable[Account]) -> list[str]:
    """Return the headings of these entrants' details, in the order of their rosters."""
    return list(dict.fromkeys(column for each in entrants for column in each.details))


def groups(connection: Connection) -> dict[str, str]:
    """Return each group that has an entrant or an invitation, by its case-folded name."""
    query = select(accounts.c.group).union(select(invitations.c.group))
    return {group.casefold(): group for group in sorted(connection.scalars(query)) if group}


def by_folded_name(connection: Connection) -> dict[str, Account]:
    return {account.name.casefold(): account for account in everyone(connection)}


def get(connection: Connection, name: str) -> Account:
    """The entrant of this name, in any letter case."""
    for row in connection.execute(select(accounts).where(accounts.c.name == name)).mappings():
        return _account(row)
    known = by_folded_name(connection)
    if name.casefold() not in known:
        advice = did_you_mean(name[:64], known)
        raise NotFoundError(f"there is no entrant {name[:64]!r}{advice}")
    return known[name.casefold()]


def _account(row: RowMapping) -> Account:
    if column := damaged_column(accounts, row):
        raise DamagedStoreError(f"the column {column} of the entrant {row['name']} is damaged")
    return Account(**row)
