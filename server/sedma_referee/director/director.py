"""Running one tournament, from whatever the store says of it to its end."""

from __future__ import annotations

import asyncio
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from ..arena import MAX_TABLES, PRACTICE, Arena, Commit, Job
from ..bots.changes import FileWatch
from ..cluster.errors import HeldError
from ..launch.processes import wait_briefly
from ..logs import log
from ..store import Database, matches, pairings
from ..store.tournaments import Kind, State
from .ladder import LadderMatchmaker
from .league import Budget, LeagueMatchmaker
from .log_folders import log_folder
from .matchmaker import BotLookup, ReadyPairing, ScheduledMatchmaker
from .pairing_picker import Lineup, PairingPicker, label_count, process_sets
from .results import ResultWriter, SequentialTest
from .tournament import Tournament

if TYPE_CHECKING:
    from ..cluster.dispatch import Cluster

POLL_S = 0.25
"""How soon a ruling that another process has stored takes effect."""


class Director:
    """A director keeps nothing that the store does not have, so another can always take over."""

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
        budget: Budget | None = None,
    ) -> None:
        self.tournament = tournament
        self._database, self._arena, self._cluster = database, arena, cluster
        self._max_tables = max_tables
        self._is_practice = tournament.row.kind == Kind.PRACTICE
        purpose = PRACTICE if self._is_practice else tournament.id
        no_show_s = tournament.event.no_show_ms / 1000
        is_resumed = bool(tournament.pairings or tournament.matches)
        picker = PairingPicker(arena, purpose, no_show_s, is_resumed=is_resumed)
        kind = LadderMatchmaker if tournament.event.format.is_endless else ScheduledMatchmaker
        parts = database, picker, bots_for, self.wake
        self._matchmaker = LeagueMatchmaker(*parts, budget=budget) if budget else kind(*parts)
        self._changed, self._draining = asyncio.Event(), asyncio.Event()
        self._results = ResultWriter(database, tournament.id, self._on_stored, watch)
        self._watch = watch
        self._lineups: dict[int, Lineup] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._log = log.bind(tournament=tournament.id)

    def wake(self) -> None:
        """Have the director read the store now, since something in it has changed."""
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
            await self._matchmaker.prepare(self.tournament)
            while await self._step():
                await self._results.store_pace(self.tournament, self._matchmaker.waiting.values())
                await wait_briefly(self._changed, POLL_S)
        finally:
            self._arena.lobby.unlisten(None, self.wake)
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)
            await self._results.flush()
        await self._results.store_pace(self.tournament, (), is_last=True)
        await self._refresh()

    async def _step(self) -> bool:
        """Act on all that has happened since the last step, and return whether to go on."""
        self._changed.clear()
        if self._watch is not None:
            playing = {bot.name for lineup in self._lineups.values() for bot in lineup}
            await asyncio.to_thread(self._watch.require_unchanged, playing)
        self._collect()
        await self._refresh()
        if self.tournament.row.has_ended:
            return False
        if self.tournament.row.state != State.RUNNING or self._matchmaker.is_out_of_time:
            self._draining.set()
        if self._draining.is_set():
            return bool(self._tasks)
        room = (self._cluster or self._arena).concurrency
        async for ready in self._matchmaker.ready_pairings(self.tournament, self._lineups, room):
            self._begin(ready)
        return not self._matchmaker.is_stuck

    def _collect(self) -> None:
        if self._results.failure is not None:
            raise self._results.failure
        for seq in [seq for seq, task in self._tasks.items() if task.done()]:
            task = self._tasks.pop(seq)
            del self._lineups[seq]
            self._results.forecast.end(seq)
            if not task.cancelled():
                task.result()

    async def _refresh(self) -> None:
        before = self.tournament
        self.tournament = now = await self._database.read(Tournament.load, before.id, before)
        for seq, task in self._tasks.items():
            if (row := now.pairings.get(seq)) is None:
                continue  # It is a ladder's, and has just been settled.
            has_verdict = now.event.sprt is not None and row.played.complete
            if (row.is_ruled_out(now.row) or has_verdict) and not task.cancelling():
                task.cancel()

    def _on_stored(self) -> None:
        if self._results.failure is not None or self.tournament.event.sprt is not None:
            self.wake()

    def _begin(self, ready: ReadyPairing) -> None:
        row, task = ready.row, asyncio.create_task(self._play(ready))
        task.add_done_callback(lambda _: self.wake())
        self._tasks[row.seq], self._lineups[row.seq] = task, ready.lineup
        self._results.forecast.begin(row.seq, row.played, monotonic())

    async def _play(self, ready: ReadyPairing) -> None:
        row, is_local = ready.row, all(bot.program is not None for bot in ready.lineup)
        if not is_local:
            row = await self._database.write(pairings.deal_to_remote_bots, row.seq)
        played = await self._database.read(matches.numbers, row.seq)
        job = self._matchmaker.adapt(self._job(ready._replace(row=row), played, is_local))
        commit: Commit = partial(self._results.commit, row.seq)
        if sprt := self.tournament.event.sprt:
            commit = SequentialTest(self._results, row, sprt, job.numbers).commit
        play = self._cluster.play if self._cluster and is_local else self._arena.play
        self._log.info("a pairing began", pairing=job.pairing, entrants=row.pairing.entrants)
        try:
            await play(job, commit, self._draining)
        except HeldError as error:
            self._log.error("a pairing is held", pairing=job.pairing, cause=str(error))
            await self._results.flush()
            await self._database.write(pairings.update, row, held=str(error))
        await self._matchmaker.after_play(self.tournament, row)

    def _job(self, ready: ReadyPairing, played: set[int], is_local: bool) -> Job:
        tournament, event = self.tournament, self.tournament.event
        row, lineup, no_shows, at_once = ready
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
            no_show_ms=event.no_show_ms,
            max_tables=self._max_tables,
            sets=process_sets(self._arena.concurrency, at_once, len(numbers)) if is_local else 1,
            is_practice=self._is_practice,
            no_shows=no_shows,
            fixed_label=event.label,
            same_decks=event.same_decks,
        )
