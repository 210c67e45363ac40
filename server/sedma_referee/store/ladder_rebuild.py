"""Working out a ladder's versions and sums from its records: of release 0.1.0, or of a file."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, select

from ..errors import DamagedStoreError
from ..formats import Upload
from . import ladders, pairings, schema, tournaments
from .damage import parsing
from .matches import PackedMatch
from .pairings import PairingRow
from .tournaments import TournamentRow

# Building this for each pairing would take longer than running it.
_FIRST_WITH_ARCHIVES = "0005"
_MATCHES_OF_PAIRING = select(*schema.matches.c[PackedMatch._fields]).where(
    schema.matches.c.pairing == bindparam("pairing")
)


def upgrade_all(connection: Connection, revision: str) -> None:
    """Work out what a store of this schema revision lacked.

    A damaged ladder stays as it is, so that the rest opens. Whoever reads it is told.
    """
    for row in tournaments.latest(connection) if revision < _FIRST_WITH_ARCHIVES else ():
        with contextlib.suppress(DamagedStoreError), parsing(row.id):
            event = json.loads(row.event)
            if event["stages"][0]["format"] == "ladder":
                if revision == "0001":
                    hosted = {each["name"] for each in event["entries"] if each["mode"] == "hosted"}
                    rebuild(connection, row, hosted)
                ladders.refit(connection, row)


def rebuild(connection: Connection, ladder: TournamentRow, hosted: Collection[str]) -> None:
    """Give each pairing the digests of those in `hosted`, and then settle them all."""
    current: dict[str, str] = {}
    uploads, changes = [], []
    for row in pairings.each(connection, ladder.seq) if hosted else ():
        wanted = {name for name in row.pairing.entrants if name in hosted}
        for name, digest in _recorded_digests(connection, row, wanted).items():
            if current.get(name) != digest:
                current[name] = digest
                uploads.append(Upload(row.pairing.round, name, digest))
        # Release 0.1.0 recorded no digests if a match was never dealt. The latest ones stand in.
        digests = [current.get(name, "") for name in row.pairing.entrants]
        changes.append({"pairing": row.seq, "digests": digests})
    if changes:
        is_meant = schema.pairings.c.seq == bindparam("pairing")
        connection.execute(schema.pairings.update().where(is_meant), changes)
    ladders.add_uploads(connection, ladder, uploads)
    ladders.settle(connection, ladder)


def _recorded_digests(connection: Connection, row: PairingRow, names: set[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    with connection.execute(_MATCHES_OF_PAIRING, {"pairing": row.seq}) as stored:
        while len(found) < len(names) and (match := stored.fetchone()):
            with contextlib.suppress(DamagedStoreError):
                record = PackedMatch(*match).unpack().record
                seated = zip(record.seats, record.bots, strict=False)
                found |= {name: bot.digest for name, bot in seated if bot.digest and name in names}
    return found
