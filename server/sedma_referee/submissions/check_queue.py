"""Checking uploads, in a queue that is kept in the store and so outlasts a restart."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace

from sedma import Clock

from ..arena import Bot
from ..bots.builds import BuildError
from ..check import check_bot
from ..errors import SedmaError
from ..events.mode import Mode
from ..logs import log
from ..store import Database, submissions
from ..store.submissions import SubmissionState, Version
from . import disk
from .build_queue import BuildQueue

FIRST_RETRY_S = 5
LONGEST_RETRY_S = 600


@dataclass(frozen=True)
class CheckTimes:
    """The time limits under which uploads are checked."""

    clock: Clock
    startup_ms: int


class CheckQueue:
    """Builds and checks uploads. Each entrant's uploads are checked one at a time."""

    def __init__(
        self,
        database: Database,
        build_queue: BuildQueue,
        times: CheckTimes,
        remove_old: Callable[[str], Awaitable[None]],
    ) -> None:
        self._database, self._build_queue, self._files = database, build_queue, build_queue.files
        self._times, self._remove_old = times, remove_old
        self._entrant_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._slots = asyncio.Semaphore(build_queue.concurrency)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._is_closed = False
        self.queued: tuple[int, ...] = ()
        """The `seq` of each upload that waits only for a slot, in order. Any thread may read it."""
        self.unstored: dict[int, tuple[SubmissionState, str]] = {}
        """States and reports that a store on a full disk did not take, by `seq`."""

    async def resume(self) -> None:
        checking = set(self._tasks)  # One of these may get its verdict during the read.
        for row in reversed(await self._database.read(submissions.undecided)):
            if row.seq not in checking and row.seq not in self._tasks:
                await self._set_state(row, SubmissionState.QUEUED)
                self.add(row)

    def add(self, row: Version) -> None:
        if not self._is_closed and row.seq not in self._tasks:
            self._tasks[row.seq] = task = asyncio.create_task(self._check_with_retries(row))
            task.add_done_callback(lambda _: self._tasks.pop(row.seq))

    async def cancel(self, rows: Iterable[Version]) -> None:
        """Stop checking these uploads. `resume` begins again with those that are still stored."""
        numbers = {row.seq for row in rows}
        tasks = [task for seq, task in self._tasks.items() if seq in numbers]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self.queued = tuple(seq for seq in self.queued if seq not in numbers)
        for seq in numbers:
            self.unstored.pop(seq, None)

    async def close(self) -> None:
        self._is_closed = True
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _check_with_retries(self, row: Version) -> None:
        """Between tries the upload is held, and the entrant's next one can be checked."""
        retry_s = FIRST_RETRY_S
        while True:
            async with self._entrant_locks[row.entrant]:
                self.queued += (row.seq,)
                async with self._slots:
                    try:
                        await self._check_and_store(row)
                        break
                    except Exception as error:
                        await self._hold(row, error)
            await disk.wait_for_room(self._database.folder, retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)
        await self._remove_old(row.entrant)

    async def _check_and_store(self, row: Version) -> None:
        try:
            if (await self._database.read(submissions.get, row.entrant, row.version)).expired:
                return
            await self._set_state(row, SubmissionState.CHECKING)
        finally:
            self.queued = tuple(seq for seq in self.queued if seq != row.seq)
        state, report, built_bytes = await self._check(row)
        if state == SubmissionState.FAILED:
            hint = await asyncio.to_thread(self._files.vendor_hint, row.digest)
            report = f"{report}\n{hint}".rstrip()
        report = self._files.without_paths(report)
        await self._database.write(
            submissions.update, row, state=state, report=report, built_bytes=built_bytes
        )
        self.unstored.pop(row.seq, None)
        log.info(f"the check of an upload ended: {state}", entrant=row.entrant, version=row.version)

    async def _hold(self, row: Version, error: Exception) -> None:
        is_full = isinstance(error, disk.DiskFullError) or disk.is_full(self._database.folder)
        cause = "The server's disk was full when" if is_full else "The server failed while"
        report = (
            f"{cause} it checked this upload, which is no fault of the bot's. Its log tells the "
            "organiser. The upload counts as received, and the server checks it again by itself."
        )
        await self._set_state(row, SubmissionState.HELD, report)
        log.error(
            f"an upload is held, and will be checked again: {error}",
            entrant=row.entrant,
            version=row.version,
            exc_info=not isinstance(error, SedmaError | OSError),
        )

    async def _set_state(self, row: Version, state: SubmissionState, report: str = "") -> None:
        """A failed write is no loss, since a restart checks every upload that has no verdict."""
        try:
            await self._database.write(submissions.update, row, state=state, report=report)
            self.unstored.pop(row.seq, None)
        except Exception:
            self.unstored[row.seq] = state, report

    async def _check(self, row: Version) -> tuple[SubmissionState, str, int]:
        self._build_queue.forget_failure(row.digest)
        try:
            program = await self._build_queue.program(row.digest)
        except BuildError as error:
            return SubmissionState.FAILED, str(error), 0
        logs = self._database.folder / "logs" / "checks" / str(row.seq)
        # A copy, so that what is left of the check does not keep the build in use.
        bot, times = Bot(row.entrant, Mode.HOSTED, replace(program)), self._times
        report = await check_bot(
            self._build_queue.arena, bot, logs, clock=times.clock, startup_ms=times.startup_ms
        )
        await asyncio.to_thread(shutil.rmtree, logs, ignore_errors=True)
        text = "\n".join(report.lines())
        text += await asyncio.to_thread(self._files.build_output, row.digest)
        if not report.passed:
            return SubmissionState.FAILED, text, 0
        built_bytes = await asyncio.to_thread(self._files.built_bytes, row.digest)
        return SubmissionState.PASSED, text, built_bytes
