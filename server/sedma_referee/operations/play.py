"""The Play streams of remote bots, and what spectators may see of matches in progress."""

from __future__ import annotations

import hmac
import secrets
from dataclasses import replace

from ..arena import Arena
from ..arena.connection import Refusal
from ..arena.stream_connection import Context, StreamConnection
from ..table.public import PublicTable
from .access import Caller

_TABLE_KEY = secrets.token_bytes(16)


class PlayOperations:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena

    async def play(self, caller: Caller, stream: Context) -> None:
        try:
            bot = self._arena.lobby.admit(caller.name)
        except Refusal as refusal:
            await stream.abort(refusal.code, refusal.details)
        await StreamConnection(bot, self._arena.clock).serve(stream)

    def close(self) -> None:
        self._arena.lobby.close()

    def live_tables(self, tournament: str, most: int) -> list[PublicTable]:
        return [_anonymous(table) for table in self._arena.public_tables(tournament, most)]


def _anonymous(table: PublicTable) -> PublicTable:
    """Hide who sits at a table of four entrants, since a bot must not learn its partner.

    A match's id names its pairing, and so its entrants, which is why it is replaced too.
    """
    seats = table.seats
    if len(set(seats)) > 2:
        seats = tuple(f"Seat {seat}" for seat in range(len(seats)))
    handle = hmac.digest(_TABLE_KEY, table.id.encode(), "sha256").hex()[:12]
    return replace(table, id=handle, seats=seats)
