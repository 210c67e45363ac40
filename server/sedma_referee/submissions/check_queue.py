"""The queue of uploads to be built and checked. The store has it, so it outlasts a restart."""

from __future__ import annotations

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from sedma import Clock

from ..arena import Arena, Bot
from ..bots.builds import BuildError
from ..check import check_bot
from ..errors import SedmaError
from ..events.mode import Mode
from ..logs import log
from ..store import Database, submissions
from ..store.submissions import State, Version
from . import disk
from .build_queue import BuildQueue
from .storage import SubmissionStore

FIRST_RETRY_S = 5
LONGEST_RETRY_S = 600

_FAILED = "The server failed while it checked this upload"
_FULL = "The server's disk was full when it checked this upload"
_HELD = (
    "{}, which is no fault of the bot's. Its log tells the organiser. The upload counts as "
    "received, and the server checks it again by itself."
)


@dataclass(frozen=True)
class CheckTimes:
    """The time limits under which uploads are checked."""

    clock: Clock
    startup_ms: int


class CheckQueue:
    """An entrant has one place in the queue, however many uploads it has waiting."""

    def __init__(
        self,
        database: Database,
        arena: Arena,
        submission_store: SubmissionStore,
        build_queue: BuildQueue,
        times: CheckTimes,
        tidy: Callable[[str], Awaitable[None]],
    ) -> None:
        self._database, self._arena, self._files, self._build_queue = (
            database,
            arena,
            submission_store,
            build_queue,
        )
        self._times, self._tidy = times, tidy
        self._entrant_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._slots = asyncio.Semaphore(build_queue.concurrency)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._is_closed = False
        self.line: tuple[int, ...] = ()
        """The `seq` of each upload that waits only for room, in order. Any thread may read it."""
        self.unstored: dict[int, tuple[State, str]] = {}
        """States and reports that a store on a full disk did not take, by `seq`."""

    async def resume(self) -> None:
        for row in reversed(await self._database.read(submissions.undecided)):
            if row.seq not in self._tasks:
                await self._set_state(row, State.QUEUED)
                self.add(row)

    def add(self, row: Version) -> None:
        if not self._is_closed and row.seq not in self._tasks:
            self._tasks[row.seq] = task = asyncio.create_task(self._check_with_retries(row))
            task.add_done_callback(lambda _: self._tasks.pop(row.seq))

    async def close(self) -> None:
        self._is_closed = True
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _check_with_retries(self, row: Version) -> None:
        """An upload that is held gives up its place, so that the entrant's next can be checked."""
        retry_s = FIRST_RETRY_S
        while not await self._try_check(row):
            await disk.wait_for_room(self._database.folder, retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)
        await self._tidy(row.entrant)

    async def _try_check(self, row: Version) -> bool:
        """Says whether the upload needs no further try."""
        async with self._entrant_locks[row.entrant]:
            self.line += (row.seq,)
            async with self._slots:
                try:
                    await self._check_and_store(row)
                except Exception as error:
                    await self._hold(row, error)
                    return False
        return True

    async def _check_and_store(self, row: Version) -> None:
        try:
            if (await self._database.read(submissions.get, row.entrant, row.version)).expired:
                return
            await self._set_state(row, State.CHECKING)
        finally:
            self.line = tuple(seq for seq in self.line if seq != row.seq)
        state, report, built_bytes = await self._check(row)
        report = self._files.without_paths(report)
        await self._database.write(
            submissions.update, row, state=state, report=report, built_bytes=built_bytes
        )
        self.unstored.pop(row.seq, None)
        log.info(f"the check of an upload ended: {state}", entrant=row.entrant, version=row.version)

    async def _hold(self, row: Version, error: Exception) -> None:
        is_full = isinstance(error, disk.DiskFullError) or disk.is_full(self._database.folder)
        await self._set_state(row, State.HELD, _HELD.format(_FULL if is_full else _FAILED))
        log.error(
            f"an upload is held, and will be checked again: {error}",
            entrant=row.entrant,
            version=row.version,
            exc_info=not isinstance(error, SedmaError | OSError),
        )

    async def _set_state(self, row: Version, state: State, report: str = "") -> None:
        """Only a verdict has to be stored: a restart takes up an upload in any other state."""
        try:
            await self._database.write(submissions.update, row, state=state, report=report)
            self.unstored.pop(row.seq, None)
        except Exception:
            self.unstored[row.seq] = state, report

    async def _check(self, row: Version) -> tuple[State, str, int]:
        self._build_queue.forget_failure(row.digest)
        try:
            program = await self._build_queue.program(row.digest)
        except BuildError as error:
            return State.FAILED, str(error), 0
        logs = self._database.folder / "logs" / "checks" / str(row.seq)
        # A copy, so that what is left of the check does not keep the build in use.
        bot, times = Bot(row.entrant, Mode.HOSTED, replace(program)), self._times
        report = await check_bot(
            self._arena, bot, logs, clock=times.clock, startup_ms=times.startup_ms
        )
        await asyncio.to_thread(shutil.rmtree, logs, ignore_errors=True)
        if not report.passed:
            return State.FAILED, "\n".join(report.lines()), 0
        built_bytes = await asyncio.to_thread(self._files.built_bytes, row.digest)
        return State.PASSED, "\n".join(report.lines()), built_bytes
