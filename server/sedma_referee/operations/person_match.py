"""One match of a person's: playing it as a stored tournament, and what its seat may see."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sedma.v1.records_pb2 import MatchRecord

from ..arena import Arena, Bot
from ..arena.person_player import PersonPlayer
from ..director import schedule
from ..director.locks import only_process
from ..director.rulings import change_state
from ..director.tournament import Tournament
from ..errors import SedmaError
from ..launch.output import LAST_LINES
from ..logs import log
from ..records import ReplayedDeal
from ..records.positions import deal_seen_from
from ..store import Connection, Database
from . import bot_logs
from .runner import TournamentRunner

SEAT = 0
"""The person sits here, and so leads the first trick."""


@dataclass(frozen=True)
class SeatView:
    """What the person may know. `deal` is None while the bots start or the result is stored."""

    seats: tuple[str, ...]
    deal_number: int = 0
    deals: int = 0
    deal: ReplayedDeal | None = None
    record: MatchRecord | None = None
    """This is set only once the match is over and stored."""
    output: str = ""
    """These are the last lines that a bot printed, if it forfeited."""
    trouble: str = ""
    """This says why the match ended with no result."""


class PersonMatch:
    """It begins to play at once. Use it on the event loop only."""

    def __init__(
        self, database: Database, arena: Arena, stored: Tournament, bots: Mapping[str, Bot]
    ) -> None:
        names = stored.event.names
        self.id, self.rules = stored.id, stored.event.rules
        self.seats = tuple(names[seat % len(names)] for seat in range(self.rules.players))
        self.player = arena.lobby.people[names[SEAT]] = PersonPlayer(arena, names[SEAT])
        self._database, self._arena, self._bots = database, arena, bots
        self._ended = SeatView(self.seats)
        self.task = asyncio.create_task(self._play())

    def view(self, deal: int | None) -> SeatView:
        """Return the view of that deal, or else of the latest."""
        match, view, record = self.player.match, self._ended, self._ended.record
        if match is not None and not match.is_over:
            record = match.table.record_so_far()
        if record is None or not record.deals:
            return view
        number = len(record.deals) - 1 if deal is None else deal
        seen = deal_seen_from(record, number, SEAT)
        return replace(view, deal_number=number, deals=len(record.deals), deal=seen)

    async def _play(self) -> None:
        async def bots(_: Tournament) -> Mapping[str, Bot]:
            return self._bots

        database, runner = self._database, TournamentRunner(self._database, self._arena, bots, {})
        try:
            with only_process(database.folder, self.id, f"another process is playing {self.id}"):
                try:
                    await database.write(change_state, self.id, "start")
                    stored = await runner.play(await database.read(Tournament.load, self.id))
                finally:
                    await database.write(self._cancel_if_unfinished)
            self._ended = await asyncio.to_thread(self._result, stored)
        except Exception as error:
            log.error(
                f"{self.id} has no result: {error}", exc_info=not isinstance(error, SedmaError)
            )
            self._ended = SeatView(self.seats, trouble=f"The match has no result: {error}.")

    def _cancel_if_unfinished(self, connection: Connection) -> None:
        """It cannot be resumed, since the person has seen the cards."""
        stored = Tournament.load(connection, self.id)
        if stored.row.has_ended:
            return
        if stored.matches:  # The referee was stopped just after the result was stored.
            schedule.finish(connection, stored)
        else:
            change_state(connection, self.id, "cancel")

    def _result(self, stored: Tournament) -> SeatView:
        record = next(stored.records(self._database), None)
        if record is None:
            raise SedmaError("a ruling has stopped it")
        output = ""
        if record.faults and (seat := record.faults[0].seat) != SEAT:
            logs = bot_logs.read_all(self._database, self.id, "", record.seats[seat])
            own = (each.text for each in logs if each.process == f"seat{seat}")
            output = "\n".join(next(own, "").splitlines()[-LAST_LINES:])
        return SeatView(self.seats, record=record, output=output)
