"""The entrants of a server. Only the hash of a token is stored."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, RowMapping, select

from ..errors import DamagedStoreError, NotFoundError
from ..text import did_you_mean, timestamp
from .damage import damaged_column
from .schema import accounts


@dataclass(frozen=True)
class Account:
    seq: int
    name: str
    token_hash: bytes | None
    """This is None once the token has been revoked."""
    details: dict[str, str]
    """The roster's other columns, which only the organiser sees."""
    created_at: str


def new_token() -> str:
    # Hex, so that no shell, command line or spreadsheet takes it for anything but a word.
    return f"sedma_{secrets.token_hex(20)}"


def hash_token(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


def add(connection: Connection, name: str, details: Mapping[str, str]) -> str:
    """Store a new entrant, and return its token."""
    token = new_token()
    values = {"token_hash": hash_token(token), "details": dict(details), "created_at": timestamp()}
    connection.execute(accounts.insert().values(name=name, **values))
    return token


def set_token(connection: Connection, name: str, token: str | None) -> Account:
    statement = accounts.update().where(accounts.c.seq == get(connection, name).seq)
    connection.execute(statement.values(token_hash=token and hash_token(token)))
    return get(connection, name)


def set_details(connection: Connection, account: Account, details: Mapping[str, str]) -> None:
    statement = accounts.update().where(accounts.c.seq == account.seq)
    connection.execute(statement.values(details=dict(details)))


def everyone(connection: Connection) -> list[Account]:
    """Return the entrants in the order in which they were added."""
    rows = connection.execute(select(accounts).order_by(accounts.c.seq)).mappings()
    return [_account(row) for row in rows]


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
