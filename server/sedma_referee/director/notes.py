"""Erasing the notes that an account's bots sent."""

from ..records import keep_notes
from ..store import Connection, matches, tournaments
from .tournament import names_of_account, stored_event

_PAGE = 200


def erase_notes(connection: Connection, account: str) -> None:
    """Rewrite the records that have any. Call it while the events still name the account."""
    for tournament in tournaments.latest(connection):
        for name in names_of_account(stored_event(tournament), account):
            wanted, beyond = matches.Filter(tournament.seq, entrant=name), 0
            while rows := matches.find(connection, wanted, beyond=beyond, limit=_PAGE):
                for row in rows:
                    if row.record.HasField("notes"):
                        keep_notes(row.record, set(row.record.seats) - {name})
                        matches.rewrite(connection, row)
                beyond = rows[-1].seq
