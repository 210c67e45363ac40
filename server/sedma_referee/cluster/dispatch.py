"""Playing pairings on the cluster: the connection to it, the bots' archives and the counts."""

import asyncio
import contextlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from weakref import WeakKeyDictionary

from ..arena import Bot, Commit, Job, Result
from ..bots.program import Program
from ..errors import InputError, SedmaError
from ..launch.processes import Launcher
from ..launch.sandbox import Sandbox
from ..logs import log
from .errors import HeldError
from .local_cluster import LocalCluster
from .messages import Order
from .parts import PairingInParts
from .placement import PartRunner
from .scheduler_client import SchedulerClient
from .settings import ClusterSettings
from .transfer import PortableBot, make_portable, prune

PART_S = 30.0
"""After this long a part begins no more matches, and the rest of it is split again."""
_RECONNECT_S = 2.0


class Cluster:
    def __init__(self, settings: ClusterSettings, sandbox: Sandbox | None) -> None:
        self._settings, self._sandbox = settings, sandbox
        self._launcher = Launcher()  # For its folder, which goes even if this process is killed.
        self._scratch = self._launcher.scratch
        self._archives = self._scratch / "archives"
        self._archives.mkdir()
        self._part_runner = PartRunner(self._scratch)
        # Weak, because an upload that is held on to can never expire.
        self._portable_bots: WeakKeyDictionary[Program, PortableBot] = WeakKeyDictionary()
        self._connecting, self._packing = asyncio.Lock(), asyncio.Lock()
        self._local_cluster: LocalCluster | None = None
        self._scheduler: SchedulerClient | None = None
        self._connected_at = -math.inf
        self._playing: list[tuple[Bot, ...]] = []
        self.decisions = self.matches_ended = 0
        self.faults: Counter[str] = Counter()

    @property
    def threads(self) -> int:
        return sum(self._scheduler.threads.values()) if self._scheduler else 0

    @property
    def busy_threads(self) -> int:
        return self._scheduler.busy_threads if self._scheduler else 0

    @property
    def concurrency(self) -> int:
        """This exceeds the threads, so that none waits while a result is verified and stored."""
        return self.threads + self.threads // 8 + 1

    async def open(self) -> None:
        try:
            await self._connected()
        except SedmaError as error:
            log.info(str(error))

    async def aclose(self) -> None:
        try:
            if self._scheduler is not None:
                await self._scheduler.close()
        finally:
            if self._local_cluster is not None:
                self._local_cluster.close()
            self._launcher.close()

    async def play(self, job: Job, commit: Commit, draining: asyncio.Event) -> None:
        self._playing.append(job.lineup)
        try:
            scheduler, order = await self._connected(), await self._order(job)
            play_part = partial(self._part_runner.play, scheduler)
            counting = partial(self._count_and_commit, commit)
            await PairingInParts(order, play_part, self._parts_at_once, counting, draining).play()
        finally:
            self._playing.remove(job.lineup)

    async def remove_files(self) -> None:
        """Remove the copies of all bots that are not playing, here and on the workers."""
        async with self._packing:
            playing = {bot.program for lineup in self._playing for bot in lineup}
            for program in set(self._portable_bots) - playing:
                del self._portable_bots[program]
            await asyncio.to_thread(prune, self._archives, list(self._portable_bots.values()))
        with contextlib.suppress(SedmaError):
            await (await self._connected()).clear_workers()

    async def _count_and_commit(
        self, commit: Commit, number: int, results: Sequence[Result]
    ) -> None:
        self.matches_ended += len(results)
        for result in results:
            self.decisions += sum(map(len, result.think_us))
            self.faults.update(fault.kind for fault in result.record.faults)
        await commit(number, results)

    def _parts_at_once(self) -> int:
        """Return how many parts of each pairing it takes to fill the cluster."""
        return max(1, math.ceil(self.threads / len(self._playing)))

    async def _connected(self) -> SchedulerClient:
        async with self._connecting:
            scheduler = self._scheduler
            # Pairings that were waiting for the same attempt share its failure.
            if scheduler is None or (
                scheduler.failure and monotonic() > self._connected_at + _RECONNECT_S
            ):
                if scheduler is not None:
                    await scheduler.close()
                self._scheduler = scheduler = SchedulerClient(
                    self._settings, await self._address(), self._archives
                )
                await scheduler.open()
                self._connected_at = monotonic()
            if scheduler.failure:
                raise SedmaError(scheduler.failure)
            return scheduler

    async def _address(self) -> str:
        if not self._settings.local_workers:
            return self._settings.address
        if self._local_cluster is None or not self._local_cluster.is_alive:
            self._local_cluster = LocalCluster(self._settings.local_workers, self._scratch)
        return await asyncio.to_thread(self._local_cluster.address)

    async def _order(self, job: Job) -> Order:
        portable_bots = {bot.name: await self._portable_bot(bot) for bot in job.lineup}
        order = Order(replace(job, sets=1), PART_S, portable_bots=portable_bots)
        if all(bot.mode.is_trusted for bot in job.lineup):
            return order
        if self._sandbox is None:
            raise SedmaError("hosted bots must run in a sandbox, and this referee has none")
        hidden = (*self._sandbox.hidden, self._scratch)
        return replace(order, limits=self._sandbox.limits, hidden=hidden)

    async def _portable_bot(self, bot: Bot) -> PortableBot:
        program, store = bot.program, self._archives
        assert program is not None
        async with (
            self._packing if program not in self._portable_bots else contextlib.nullcontext()
        ):
            if program not in self._portable_bots:
                try:
                    await asyncio.to_thread(prune, store, list(self._portable_bots.values()))
                    self._portable_bots[program] = await asyncio.to_thread(
                        make_portable, program, bot.mode.is_trusted, store
                    )
                except InputError as error:
                    raise HeldError(f"{bot.name} cannot be sent to a worker: {error}") from None
                except OSError as error:
                    raise SedmaError(f"cannot pack {bot.name} for the workers: {error}") from None
        return self._portable_bots[program]
