"""Playing stored tournaments, with a director for each. Commands and servers both use this."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

from ..arena import MAX_TABLES, Arena
from ..bots.changes import FileWatch
from ..director import rulings
from ..director.director import Director
from ..director.league import Budget
from ..director.matchmaker import BotLookup
from ..director.tournament import Tournament
from ..errors import SedmaError
from ..logs import log
from ..store import Database, tournaments
from ..store.tournaments import Kind, State

if TYPE_CHECKING:
    from ..cluster.dispatch import Cluster

RETRY_S = 5.0
PRACTICES_AT_ONCE = 8
LONGEST_PRACTICE_S = 30 * 60


class TournamentRunner:
    def __init__(
        self,
        database: Database,
        arena: Arena,
        bots_for: BotLookup,
        troubles: dict[str, str],
        cluster: Cluster | None = None,
    ) -> None:
        self.arena = arena
        self.cluster = cluster
        self._database = database
        self._bots_for = bots_for
        self._troubles = troubles
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self.directors: dict[str, Director] = {}
        self._changed: set[str] = set()
        self._practices = asyncio.Semaphore(max(PRACTICES_AT_ONCE, arena.concurrency))
        self._is_stopping = False
        self._suspension = asyncio.Lock()

    async def play(
        self,
        tournament: Tournament,
        max_tables: int | None = None,
        watch: FileWatch | None = None,
        budget: Budget | None = None,
    ) -> Tournament:
        """Play until the tournament has ended or is paused, or all that is left is held."""
        director = self.directors[tournament.id] = Director(
            self._database,
            self.arena,
            tournament,
            self._bots_for,
            cluster=self.cluster,
            max_tables=max_tables or MAX_TABLES,
            watch=watch,
            budget=budget,
        )
        try:
            await director.run()
        finally:
            del self.directors[tournament.id]
        return director.tournament

    async def resume(self) -> None:
        """Go on with whatever the last server on this store was playing."""
        kinds = [Kind.SERVED, Kind.PRACTICE]
        for row in await self._database.read(tournaments.latest, kinds=kinds, state=State.RUNNING):
            self.follow(row.id)

    def follow(self, id_: str) -> None:
        """Act on a change that has just been stored."""
        self._changed.add(id_)
        if id_ in self.directors:
            self.directors[id_].wake()
        if id_ not in self._tasks and not self._suspension.locked():
            self._tasks[id_] = asyncio.create_task(self._keep_playing(id_))

    @contextlib.asynccontextmanager
    async def suspended(self, is_affected: Callable[[Tournament], bool]) -> AsyncIterator[None]:
        """Stop these tournaments as a restart would, and begin no other, until the block ends."""
        try:
            async with self._suspension:
                playing = self.directors.items()
                spared = {id_ for id_, director in playing if not is_affected(director.tournament)}
                tasks = {id_: task for id_, task in self._tasks.items() if id_ not in spared}
                for task in tasks.values():
                    task.cancel()
                await asyncio.gather(*tasks.values(), return_exceptions=True)
                for id_ in tasks:
                    self._tasks.pop(id_, None)  # One that had not begun could not do this itself.
                    self._troubles.pop(id_, None)
                yield
        finally:
            await self.resume()

    def wind_down(self, id_: str) -> None:
        """Begin no more of its matches, without waiting for its director to read of a pause."""
        if id_ in self.directors:
            self.directors[id_].drain()
            self.follow(id_)  # It may have been resumed already.

    async def drain(self) -> None:
        """Begin nothing, and return when the matches in progress are stored."""
        self._is_stopping = True
        for director in self.directors.values():
            director.drain()
        if tasks := [self._tasks[id_] for id_ in self.directors]:
            await asyncio.wait(tasks)

    async def close(self) -> None:
        """Give up the matches in progress. They have no result, and will be played again."""
        self._is_stopping = True
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_playing(self, id_: str) -> None:
        try:
            while id_ in self._changed and not self._is_stopping:
                self._changed.remove(id_)
                try:
                    await self._play_if_running(await self._database.read(Tournament.load, id_))
                except Exception as error:
                    self._troubles[id_] = str(error)
                    log.error(
                        f"play has stopped, and will be tried again: {error}",
                        tournament=id_,
                        exc_info=not isinstance(error, SedmaError),
                    )
                    self._changed.add(id_)
                    await asyncio.sleep(RETRY_S)
                    del self._troubles[id_]
        finally:
            del self._tasks[id_]

    async def _play_if_running(self, tournament: Tournament) -> None:
        if tournament.row.state != State.RUNNING:
            return
        if tournament.row.kind != Kind.PRACTICE:
            await self._play_and_log(tournament)
            return
        with contextlib.suppress(TimeoutError):
            async with self._practices, asyncio.timeout(LONGEST_PRACTICE_S):
                await self._play_and_log(tournament)
                return
        await self._database.write(rulings.change_state, tournament.id, "cancel")

    async def _play_and_log(self, tournament: Tournament) -> None:
        if self._is_stopping:
            return
        if (state := (await self.play(tournament)).row.state) != State.RUNNING:
            log.info(f"the tournament is {state}", tournament=tournament.id)
