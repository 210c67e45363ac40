"""What a server does first on a store that was restored from a backup."""

from dataclasses import replace

from ..logs import log
from ..store import Connection, Database, backup_mark, tournaments
from ..store.origins import RequestOrigin
from ..store.tournaments import Kind, State
from ..text import timestamp


async def hold_if_restored(database: Database) -> None:
    """The original server may have gone on to publish the decks that this one would deal."""
    if await database.read(backup_mark.is_set):
        await database.write(_hold)


def _hold(connection: Connection) -> None:
    log.warning("this store is a backup: tokens that were revoked since it was made work again")
    for row in tournaments.latest(connection, kinds=[Kind.SERVED, Kind.PRACTICE]):
        if row.has_ended:
            continue
        if row.kind == Kind.PRACTICE:
            tournaments.set_state(connection, row, State.CANCELLED)
            continue
        if row.state == State.RUNNING:
            tournaments.set_state(connection, row, State.PAUSED)
        if not row.damage:
            origin = replace(row.origin_as(RequestOrigin), restored_at=timestamp())
            tournaments.update(connection, row.seq, origin=origin)
        log.warning(
            f"{row.id} is held, since the original server may have published its decks; "
            "cancel it and create it anew, or go on with it if none was"
        )
    backup_mark.set_to(connection, False)
