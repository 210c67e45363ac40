"""A server's co-organisers. The admin is not among them, and only the hash of a token is stored."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from ..errors import DamagedStoreError
from ..text import timestamp
from .accounts import hash_token, new_token
from .damage import damaged_column
from .schema import organisers


@dataclass(frozen=True)
class Organiser:
    seq: int
    name: str
    token_hash: bytes
    created_at: str


def add(connection: Connection, name: str) -> str:
    """Store a new co-organiser, and return its token."""
    token = new_token()
    values = {"name": name, "token_hash": hash_token(token), "created_at": timestamp()}
    connection.execute(organisers.insert().values(values))
    return token


def remove(connection: Connection, organiser: Organiser) -> None:
    connection.execute(organisers.delete().where(organisers.c.seq == organiser.seq))


def everyone(connection: Connection) -> list[Organiser]:
    rows = connection.execute(select(organisers).order_by(organisers.c.seq)).mappings().all()
    if any(damaged_column(organisers, row) for row in rows):
        raise DamagedStoreError("the list of co-organisers is damaged")
    return [Organiser(**row) for row in rows]
