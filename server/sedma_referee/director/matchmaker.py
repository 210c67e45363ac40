"""What plays next. The director asks a matchmaker, and so treats every format alike."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..arena import Bot, Job
from ..store import Database
from ..store.pairings import PairingRow
from . import schedule
from .pairing_picker import Lineup, PairingPicker, weight
from .tournament import Tournament

BotLookup = Callable[[Tournament], Awaitable[Mapping[str, Bot]]]
"""It gives each entrant's bot by name. A ladder asks again and again, and new names join it."""


class ReadyPairing(NamedTuple):
    row: PairingRow
    lineup: Lineup
    no_shows: Lineup
    at_once: int
    """How many pairings are expected to share the cores, this one included."""


@dataclass
class Matchmaker(ABC):
    database: Database
    picker: PairingPicker
    bots_for: BotLookup
    wake: Callable[[], None]
    """It makes the director read the store and ask again at once."""
    waiting: dict[int, PairingRow] = field(default_factory=dict)
    is_stuck: bool = False
    """Whether nothing more can be played now, as when all that is left is held."""

    @property
    def is_out_of_time(self) -> bool:
        """Whether to play out the matches that have been dealt, and then stop."""
        return False

    @abstractmethod
    async def prepare(self, tournament: Tournament) -> None: ...

    @abstractmethod
    def ready_pairings(
        self, tournament: Tournament, running: Mapping[int, Lineup], room: int
    ) -> AsyncIterator[ReadyPairing]:
        """Yield stored pairings to begin now. Each is in `running` before the next is asked for."""

    def adapt(self, job: Job) -> Job:
        return job

    async def after_play(self, tournament: Tournament, row: PairingRow) -> None:
        return


@dataclass
class ScheduledMatchmaker(Matchmaker):
    """It plays the formats' plan, and plans again after a ruling or the end of a pairing."""

    _bots: Mapping[str, Bot] = field(default_factory=dict)
    _begun: set[int] = field(default_factory=set)
    _rulings: int = -1
    _needs_plan: bool = True
    _just_planned: Tournament | None = None

    async def prepare(self, tournament: Tournament) -> None:
        self._bots = await self.bots_for(tournament)

    async def ready_pairings(
        self, tournament: Tournament, running: Mapping[int, Lineup], room: int
    ) -> AsyncIterator[ReadyPairing]:
        planned, self._just_planned = self._just_planned, None
        if tournament.row.rulings != self._rulings:
            self._rulings, self._needs_plan, self.waiting = tournament.row.rulings, True, {}
            if set(tournament.event.names) - tournament.disqualified.keys() - self._bots.keys():
                await self.prepare(tournament)  # A disqualification has been undone.
        elif planned is not None:
            rows = schedule.unplayed(planned, tournament)
            self.waiting = {r.seq: r for r in rows if not r.held and r.seq not in running}
        self._needs_plan |= not self._begun <= running.keys()

        at_once = min(len(self.waiting) + len(running), room)
        picked = self.picker.pick(self.waiting.values(), self._bots, running.values(), room)
        for row, no_shows in list(picked):
            lineup = tuple(self._bots[name] for name in row.pairing.entrants)
            yield ReadyPairing(self.waiting.pop(row.seq), lineup, no_shows, at_once)
        self._begun = set(running)

        if planned is not None and not (self._needs_plan or self.waiting or running):
            if planned.plan.finished:
                await self.database.write(schedule.finish, planned)
            else:
                # Byes and walkovers are complete as soon as they are stored.
                self._needs_plan, self.is_stuck = True, tournament is planned
            self.wake()
        elif self._needs_plan and (not self.waiting or sum(map(weight, running.values())) < room):
            await asyncio.to_thread(lambda: tournament.plan)
            await self.database.write(schedule.store_plan, tournament)
            self._just_planned, self._needs_plan = tournament, False
            self.wake()
