"""Running one tournament, from whatever the store says of it to its end."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from ..arena import MAX_TABLES, PRACTICE, Arena, Bot, Commit, Job
from ..bots.changes import FileWatch
from ..cluster.errors import HeldError
from ..launch.processes import wait_briefly
from ..logs import log
from ..store import Database, matches, pairings
from ..store.pairings import PairingRow
from ..store.tournaments import Kind, State
from . import schedule
from .ladder import LEAVE_MS, Ladder
from .log_folders import log_folder, remove_old_logs
from .pairing_picker import Lineup, PairingPicker, weight
from .results import Results, SequentialTest
from .sizing import label_count, process_sets
from .tournament import Tournament

if TYPE_CHECKING:
    from ..cluster.dispatch import Cluster

BotLookup = Callable[[Tournament], Awaitable[Mapping[str, Bot]]]
"""How each entrant plays, by name. A ladder asks again and again, and new names join it."""

POLL_S = 0.25
"""How soon a ruling that another process has stored takes effect."""


@dataclass(frozen=True)
class _Running:
    lineup: Lineup
    task: asyncio.Task[None]


class Director:
    """It keeps nothing that the store does not have, so a new one can take over at any moment."""

    def __init__(
        self,
        database: Database,
        arena: Arena,
        tournament: Tournament,
        bots_for: BotLookup,
        *,
        cluster: Cluster | None = None,
        max_tables: int = MAX_TABLES,
        watch: FileWatch | None = None,
    ) -> None:
        self.tournament = tournament
        """As it was stored a moment ago."""
        self._database, self._arena, self._cluster = database, arena, cluster
        self._bots_for = bots_for
        self._max_tables = max_tables
        self._is_practice = tournament.row.kind == Kind.PRACTICE
        purpose = PRACTICE if self._is_practice else tournament.id
        no_show_s = tournament.event.no_show_ms / 1000
        self._picker = PairingPicker(
            arena, purpose, no_show_s, is_resumed=bool(tournament.pairings)
        )
        self._ladder = Ladder(database) if tournament.event.format.is_endless else None
        self._changed, self._draining = asyncio.Event(), asyncio.Event()
        self._results = Results(database, tournament.id, self._on_stored, watch)
        self._watch = watch
        self._bots: Mapping[str, Bot] = {}
        self._waiting: dict[int, PairingRow] = {}
        self._running: dict[int, _Running] = {}
        self._needs_plan = True
        self._log = log.bind(tournament=tournament.id)

    def wake(self) -> None:
        """Something has changed in the store."""
        self._changed.set()

    def drain(self) -> None:
        """Play out the matches that have been dealt, and then return from `run`."""
        self._draining.set()
        self.wake()

    async def run(self) -> None:
        """Play until the tournament has ended or is paused, or all that is left is held.

        After an exception or a cancellation, the matches that were in progress have no result.
        """
        self._arena.lobby.listen(None, self.wake)
        try:
            self._bots = await self._bots_for(self.tournament)
            for row in self.tournament.current.values() if self._ladder else ():
                if not row.played.complete:
                    await self._database.write(schedule.close_short, row.seq)
            while await self._step():
                await self._results.store_pace(self.tournament, self._waiting.values())
                await wait_briefly(self._changed, POLL_S)
        finally:
            self._arena.lobby.unlisten(None, self.wake)
            tasks = [each.task for each in self._running.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._results.settle()
        await self._results.store_pace(self.tournament, (), is_last=True)
        await self._refresh()

    async def _step(self) -> bool:
        """Says whether to go on."""
        self._changed.clear()
        if self._watch is not None:
            playing = {bot.name for lineup in self._lineups() for bot in lineup}
            await asyncio.to_thread(self._watch.require_unchanged, playing)
        self._collect()
        await self._refresh()
        if self.tournament.row.has_ended:
            return False
        if self.tournament.row.state != State.RUNNING:
            self._draining.set()
        if self._draining.is_set():
            return bool(self._running)
        if self._ladder is not None:
            await self._climb(self._ladder)
            return True
        self._begin_pairings()
        if self._needs_plan and self._has_room():
            planned = await self._plan()
            self._begin_pairings()
            if not (self._needs_plan or self._running or self._waiting):
                if not planned.plan.finished:
                    return False
                await self._database.write(schedule.finish, planned)
                self.wake()
        return True

    def _collect(self) -> None:
        if self._results.failure is not None:
            raise self._results.failure
        for seq in [seq for seq, each in self._running.items() if each.task.done()]:
            task = self._running.pop(seq).task
            self._results.forecast.end(seq)
            self._needs_plan = True
            if not task.cancelled():
                task.result()

    async def _refresh(self) -> None:
        before = self.tournament
        self.tournament = now = await self._database.read(Tournament.load, before.id, before)
        if now.row.rulings != before.row.rulings:
            self._waiting.clear()
            self._needs_plan = True
            self.wake()
        for seq, running in self._running.items():
            row = now.pairings[seq]
            has_verdict = now.event.sprt is not None and row.played.complete
            if (row.is_ruled_out(now.row) or has_verdict) and not running.task.cancelling():
                running.task.cancel()

    def _on_stored(self) -> None:
        if self._results.failure is not None or self.tournament.event.sprt is not None:
            self.wake()

    async def _plan(self) -> Tournament:
        planned, self._needs_plan = self.tournament, False
        await asyncio.to_thread(lambda: planned.plan)
        await self._database.write(schedule.store_plan, planned)
        await self._refresh()
        if not self._needs_plan:
            self._wait_for(schedule.unplayed(planned, self.tournament))
            if not (planned.plan.finished or self._waiting or self._running):
                # Byes and walkovers are complete as soon as they are stored.
                self._needs_plan = self.tournament is not planned
                self.wake()
        return planned

    async def _climb(self, ladder: Ladder) -> None:
        self._bots = await self._bots_for(self.tournament)
        present = {name: bot for name, bot in self._bots.items() if self._picker.is_present(bot)}
        known = self.tournament.pairings
        await ladder.pair(self.tournament, present, self._lineups(), self._room())
        await self._refresh()
        for seq in self.tournament.pairings.keys() - known.keys():
            self._begin(self.tournament.pairings[seq], (), self._room())

    def _wait_for(self, rows: list[PairingRow]) -> None:
        self._waiting = {r.seq: r for r in rows if not r.held and r.seq not in self._running}

    def _lineups(self) -> list[Lineup]:
        return [each.lineup for each in self._running.values()]

    def _room(self) -> int:
        return (self._cluster or self._arena).concurrency

    def _has_room(self) -> bool:
        return not self._waiting or sum(map(weight, self._lineups())) < self._room()

    def _begin_pairings(self) -> None:
        at_once = min(len(self._waiting) + len(self._running), self._room())
        picked = self._picker.pick(
            self._waiting.values(), self._bots, self._lineups(), self._room()
        )
        for row, no_shows in list(picked):
            del self._waiting[row.seq]
            self._begin(row, no_shows, at_once)

    def _begin(self, row: PairingRow, no_shows: Lineup, at_once: int) -> None:
        lineup = tuple(self._bots[name] for name in row.pairing.entrants)
        task = asyncio.create_task(self._play(row, lineup, no_shows, at_once))
        task.add_done_callback(lambda _: self.wake())
        self._running[row.seq] = _Running(lineup, task)
        self._results.forecast.begin(row.seq, row.played, monotonic())

    async def _play(self, row: PairingRow, lineup: Lineup, no_shows: Lineup, at_once: int) -> None:
        is_local = all(bot.program is not None for bot in lineup)
        if not is_local:
            row = await self._database.write(pairings.deal_to_remote_bots, row.seq)
        played = await self._database.read(matches.numbers, row.seq)
        job = self._job(row, lineup, no_shows, played, at_once)
        commit: Commit = partial(self._results.commit, row.seq)
        if sprt := self.tournament.event.sprt:
            commit = SequentialTest(self._results, row, sprt, job.numbers).commit
        venue = self._cluster if self._cluster is not None and is_local else self._arena
        self._log.info("a pairing began", pairing=job.pairing, entrants=row.pairing.entrants)
        try:
            await venue.play(job, commit, self._draining)
        except HeldError as error:
            self._log.error("a pairing is held", pairing=job.pairing, cause=str(error))
            await self._results.settle()
            await self._database.write(pairings.update, row, held=str(error))
        if self._ladder is not None:
            await self._database.write(schedule.close_short, row.seq)
            data, entrants = self._database.folder, row.pairing.entrants
            await asyncio.to_thread(remove_old_logs, data, self.tournament, entrants)

    def _job(
        self, row: PairingRow, lineup: Lineup, no_shows: Lineup, played: set[int], at_once: int
    ) -> Job:
        tournament, event = self.tournament, self.tournament.event
        is_local = all(bot.program is not None for bot in lineup)
        duplicate = event.duplicate and is_local
        labels = label_count(row.pairing.matches, duplicate)
        numbers = [number for number in range(labels) if number not in played]
        return Job(
            tournament=tournament.id,
            pairing=row.pairing.key,
            prefix=row.prefix,
            lineup=lineup,
            numbers=numbers,
            duplicate=duplicate,
            rules=event.rules,
            clock=event.clock,
            secret=row.secret or tournament.row.secret,
            logs=log_folder(self._database.folder, tournament.id, row),
            startup_ms=event.startup_ms,
            no_show_ms=min(event.no_show_ms, LEAVE_MS) if self._ladder else event.no_show_ms,
            max_tables=self._max_tables,
            sets=process_sets(self._arena.concurrency, at_once, len(numbers)) if is_local else 1,
            is_practice=self._is_practice,
            may_leave=self._ladder is not None,
            no_shows=no_shows,
            fixed_label=event.label,
        )
