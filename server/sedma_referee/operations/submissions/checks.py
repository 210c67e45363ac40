"""The queue of uploads to be built and checked. The store has it, so it outlasts a restart."""

from __future__ import annotations

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ...arena import Arena, Bot
from ...check import check_bot
from ...errors import SedmaError
from ...launch.building import BuildError
from ...logs import log
from ...store import Database, submissions
from ...store.submissions import State, Version
from .shelf import Shelf
from .workshop import Workshop

_HELD = (
    "The server failed while it checked this upload, which is no fault of the bot's. Its log "
    "tells the organiser why. It checks the upload again when it next starts."
)


class Checks:
    """An entrant has one place in the queue, however many uploads it has waiting."""

    def __init__(
        self,
        database: Database,
        arena: Arena,
        shelf: Shelf,
        workshop: Workshop,
        tidy: Callable[[str], Awaitable[None]],
    ) -> None:
        self._database, self._arena, self._shelf, self._workshop = database, arena, shelf, workshop
        self._tidy = tidy
        self._places: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._room = asyncio.Semaphore(workshop.room)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._is_closed = False
        self.line: tuple[int, ...] = ()
        """The `seq` of each upload that waits only for room, in order. Any thread may read it."""

    async def resume(self) -> None:
        for row in reversed(await self._database.read(submissions.undecided)):
            if row.seq not in self._tasks:
                await self._database.write(submissions.update, row, state=State.QUEUED, report="")
                self.add(row)

    def add(self, row: Version) -> None:
        if not self._is_closed and row.seq not in self._tasks:
            self._tasks[row.seq] = task = asyncio.create_task(self._take_turn(row))
            task.add_done_callback(lambda _: self._tasks.pop(row.seq))

    async def close(self) -> None:
        self._is_closed = True
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _take_turn(self, row: Version) -> None:
        async with self._places[row.entrant]:
            self.line += (row.seq,)
            async with self._room:
                await self._decide(row)
        await self._tidy(row.entrant)

    async def _decide(self, row: Version) -> None:
        bound = log.bind(entrant=row.entrant, version=row.version)
        try:
            await self._leave_line(row)
            state, report, built_bytes = await self._check(row)
        except Exception as error:
            bound.error(
                f"an upload is held unchecked until the next start: {error}",
                exc_info=not isinstance(error, SedmaError),
            )
            state, report, built_bytes = State.HELD, _HELD, 0
        report = self._shelf.without_paths(report)
        await self._database.write(
            submissions.update, row, state=state, report=report, built_bytes=built_bytes
        )
        bound.info(f"the check of an upload ended: {state}")

    async def _leave_line(self, row: Version) -> None:
        try:
            await self._database.write(submissions.update, row, state=State.CHECKING)
        finally:
            self.line = tuple(seq for seq in self.line if seq != row.seq)

    async def _check(self, row: Version) -> tuple[State, str, int]:
        try:
            program = await self._workshop.program(row.digest)
        except BuildError as error:
            return State.FAILED, str(error), 0
        logs = self._database.folder / "logs" / "checks" / str(row.seq)
        # A copy, so that what is left of the check does not keep the build in use.
        report = await check_bot(self._arena, Bot(row.entrant, "hosted", replace(program)), logs)
        await asyncio.to_thread(shutil.rmtree, logs, ignore_errors=True)
        if not report.passed:
            return State.FAILED, "\n".join(report.lines()), 0
        built_bytes = await asyncio.to_thread(self._shelf.built_bytes, row.digest)
        return State.PASSED, "\n".join(report.lines()), built_bytes
