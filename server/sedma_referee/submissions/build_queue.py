"""Building uploads in the sandbox, each in one of the slots in which bots think."""

import asyncio
import weakref
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from ..arena import Arena
from ..arena.sandbox_slots import build_slot
from ..bots.program import Program
from ..launch.sandbox import SandboxError
from ..logs import log
from .disk import wait_for_room
from .storage import SubmissionStore

FAILURE_KEPT_S = 30
"""A failure is remembered this long, because a tournament keeps asking for the build."""


class BuildQueue:
    def __init__(self, files: SubmissionStore, arena: Arena) -> None:
        self.concurrency = max(1, arena.concurrency // 2)
        """How many builds, or checks, go on at once. The other slots are left to play."""
        self.files = files
        self.arena = arena
        self._slots = asyncio.Semaphore(self.concurrency)
        self._threads = ThreadPoolExecutor(self.concurrency, "build")
        self._tasks: dict[str, asyncio.Task[Program]] = {}
        self._failures: dict[str, asyncio.Task[None]] = {}
        self._programs: weakref.WeakValueDictionary[str, Program] = weakref.WeakValueDictionary()
        self._locks = weakref.WeakValueDictionary[str, asyncio.Lock]()

    def in_use(self) -> set[str]:
        """The digests that are being built, and those whose programs someone still holds."""
        building = (digest for digest, task in self._tasks.items() if not task.done())
        return {*self._programs, *building}

    async def program(self, digest: str) -> Program:
        """Waits for a build if there is none. Raises BuildError if the bot is at fault."""
        return await self.program_if_built(digest) or await asyncio.shield(self._tasks[digest])

    async def program_if_built(self, digest: str) -> Program | None:
        """The upload's program, or else None, in which case its build is started."""
        if digest not in self._programs and digest not in self._tasks:
            async with self._locks.setdefault(digest, asyncio.Lock()):
                if program := await asyncio.to_thread(self.files.built, digest):
                    return self._programs.setdefault(digest, program)
            if digest not in self._tasks:
                self._tasks[digest] = task = asyncio.create_task(self._build(digest))
                task.add_done_callback(lambda _: self._forget(digest))
        return self._programs.get(digest)

    async def remove_idle(self, needed: set[str], now: datetime, kept: timedelta | None) -> None:
        """Remove the builds that nothing has needed for `kept`. Each is made again if asked for."""
        needed = needed | self.in_use()
        uses = await asyncio.to_thread(self.files.last_uses, needed, now.timestamp())
        for digest, used_at in uses.items():
            if kept is not None and used_at <= (now - kept).timestamp():
                # A build that vanished under its bot would pass for the bot's crash.
                async with self._locks.setdefault(digest, asyncio.Lock()):
                    if digest not in self.in_use():
                        await asyncio.to_thread(self.files.remove_build, digest)

    def forget_failure(self, digest: str) -> None:
        """Let a build that failed a moment ago be tried again."""
        if wait := self._failures.pop(digest, None):
            wait.cancel()
            del self._tasks[digest]

    async def release(self, digests: Collection[str]) -> None:
        """Wait for any builds of these uploads, and then stop counting them as in use."""
        if builds := [task for digest, task in self._tasks.items() if digest in digests]:
            await asyncio.wait(builds)
        for digest in digests:
            self._programs.pop(digest, None)

    async def close(self) -> None:
        if self.arena.sandbox is not None:
            self.arena.sandbox.stop_builds()
        for task in (*self._tasks.values(), *self._failures.values()):
            task.cancel()
        await asyncio.to_thread(self._threads.shutdown)

    async def _build(self, digest: str) -> Program:
        sandbox, loop = self.arena.sandbox, asyncio.get_running_loop()
        if sandbox is None:
            raise SandboxError("the sandbox does not work on this server")
        async with self._slots, build_slot(self.arena):
            program = await loop.run_in_executor(self._threads, self.files.build, digest, sandbox)
        return self._programs.setdefault(digest, program)

    def _forget(self, digest: str) -> None:
        task = self._tasks[digest]
        if task.cancelled() or task.exception() is None:
            del self._tasks[digest]
        else:
            cause = str(task.exception()).partition("\n")[0]
            log.info(f"an upload was not built: {cause}", digest=digest)
            self._failures[digest] = asyncio.create_task(self._keep_failure(digest))

    async def _keep_failure(self, digest: str) -> None:
        await wait_for_room(self.files.data, FAILURE_KEPT_S)
        del self._failures[digest], self._tasks[digest]
