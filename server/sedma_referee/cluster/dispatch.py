"""Playing a pairing on the cluster: it goes out in parts, and its results are committed."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any
from weakref import WeakKeyDictionary

from ..arena import Bot, Commit, Job
from ..bots.program import Program
from ..errors import InputError, SedmaError
from ..launch.processes import Launcher
from ..launch.sandbox import Sandbox
from ..logs import log
from .errors import HeldError
from .local_cluster import LocalCluster
from .messages import Order
from .placement import PartRunner
from .report_checks import Labels, log_folder
from .scheduler_client import SchedulerClient
from .settings import ClusterSettings
from .transfer import PortableBot, make_portable, prune

MOST_LOSSES = 3
PART_S = 30.0
"""After this long a part begins no more matches, and the rest of it is split again."""
FIRST_PART_LABELS, MOST_PART_LABELS = 128, 1024
_RECONNECT_S = 2.0
_LAST_COMMITS_S = 2.0


class Cluster:
    def __init__(self, settings: ClusterSettings, sandbox: Sandbox | None) -> None:
        self._settings, self._sandbox = settings, sandbox
        self._launcher = Launcher()  # For its folder, which goes even if this process is killed.
        self._scratch = self._launcher.scratch
        self._part_runner = PartRunner(self._scratch)
        # Weak, because an upload that is held on to can never expire.
        self._portable_bots: WeakKeyDictionary[Program, PortableBot] = WeakKeyDictionary()
        self._connecting, self._packing = asyncio.Lock(), asyncio.Lock()
        self._local_cluster: LocalCluster | None = None
        self._scheduler: SchedulerClient | None = None
        self._connected_at = -math.inf
        self._playing = 0

    @property
    def concurrency(self) -> int:
        """This exceeds the threads, so that none waits while a result is verified and stored."""
        return self._threads + self._threads // 8 + 1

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
        self._playing += 1
        try:
            scheduler, order = await self._connected(), await self._order(job)
            play_part = partial(self._part_runner.play, scheduler)
            await PairingInParts(order, play_part, self._parts_at_once, commit, draining).play()
        finally:
            self._playing -= 1

    @property
    def _threads(self) -> int:
        return sum(self._scheduler.threads.values()) if self._scheduler else 0

    def _parts_at_once(self) -> int:
        """Return how many parts of each pairing it takes to fill the cluster."""
        return max(1, math.ceil(self._threads / self._playing))

    async def _connected(self) -> SchedulerClient:
        async with self._connecting:
            scheduler = self._scheduler
            # Pairings that were waiting for the same attempt share its failure.
            if scheduler is None or (
                scheduler.failure and monotonic() > self._connected_at + _RECONNECT_S
            ):
                if scheduler is not None:
                    await scheduler.close()
                archives = self._scratch / "archives"
                archives.mkdir(parents=True, exist_ok=True)
                self._scheduler = scheduler = SchedulerClient(
                    self._settings, await self._address(), archives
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
        program, store = bot.program, self._scratch / "archives"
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


PlayPart = Callable[[Order, Callable[[str], None], asyncio.Event], Awaitable[Labels]]


class PairingInParts:
    """A label is waiting, in one part, or being committed, so it never counts twice."""

    def __init__(
        self,
        order: Order,
        play_part: PlayPart,
        parts_at_once: Callable[[], int],
        commit: Commit,
        draining: asyncio.Event,
    ) -> None:
        self._order, self._job = order, order.job
        self._play_part, self._parts_at_once = play_part, parts_at_once
        self._commit, self._draining = commit, draining
        self._waiting = sorted(order.job.numbers)
        self._most_labels = FIRST_PART_LABELS
        self._parts: dict[asyncio.Future[Labels], list[int]] = {}
        self._storing: dict[asyncio.Task[None], int] = {}
        """Each task has its part's last number. An SPRT's commits wait for all earlier labels."""
        self._lost: set[str] = set()
        self._held: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._reported: set[tuple[str, str]] = set()
        self._log = log.bind(tournament=self._job.tournament, pairing=self._job.pairing)

    async def play(self) -> None:
        try:
            self._begin_parts()
            while self._parts or (self._storing and not self._draining.is_set()):
                running: list[asyncio.Future[Any]] = [*self._parts, *self._storing, self._held]
                await asyncio.wait(running, timeout=1, return_when=asyncio.FIRST_COMPLETED)
                self._collect()
                self._begin_parts()
            if self._storing:
                # Draining may have left a gap, for which an SPRT would wait for ever.
                await asyncio.wait(
                    self._storing, timeout=_LAST_COMMITS_S if self._waiting else None
                )
                self._collect()
        finally:
            tasks: list[asyncio.Future[Any]] = [*self._parts, *self._storing]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _begin_parts(self) -> None:
        parts_at_once = self._parts_at_once()
        while self._waiting and len(self._parts) < parts_at_once and not self._draining.is_set():
            is_awaited = any(last > self._waiting[0] for last in self._storing.values())
            if len(self._storing) > 2 * parts_at_once and not is_awaited:
                return
            share = math.ceil(len(self._waiting) / (parts_at_once - len(self._parts)))
            numbers = self._waiting[: min(share, self._most_labels)]
            del self._waiting[: len(numbers)]
            order = replace(self._order, job=replace(self._job, numbers=numbers))
            part = asyncio.ensure_future(self._play_part(order, self._on_loss, self._draining))
            self._parts[part] = numbers

    def _collect(self) -> None:
        if self._held.done():
            raise HeldError(f"it lost its worker {MOST_LOSSES} times")
        for task in [task for task in self._storing if task.done()]:
            del self._storing[task]
            task.result()
        for part in [part for part in self._parts if part.done()]:
            numbers, labels = self._parts.pop(part), part.result()
            if unplayed := [number for number in numbers if number not in labels]:
                self._waiting = sorted([*unplayed, *self._waiting])
                self._most_labels = max(1, len(labels))
            elif len(numbers) >= self._most_labels:
                self._most_labels = min(4 * len(numbers), MOST_PART_LABELS)
            if labels:
                self._storing[asyncio.create_task(self._store(labels))] = max(labels)

    def _on_loss(self, worker_id: str) -> None:
        if worker_id not in self._lost:
            self._lost.add(worker_id)
            self._log.warning("a worker was lost; its matches have no result, and are played again")
        if len(self._lost) >= MOST_LOSSES and not self._held.done():
            self._held.set_result(None)

    async def _store(self, labels: Labels) -> None:
        commits = []
        try:
            for number, results in labels.items():
                commits.append(asyncio.ensure_future(self._commit(number, results)))
                await asyncio.sleep(0)  # A server has clocks on this loop.
            await asyncio.gather(*commits)
        finally:
            for commit in commits:
                commit.cancel()
        self._report_faults(labels)

    def _report_faults(self, labels: Labels) -> None:
        """Log each bot's first fault of each kind, after the commit since it may name a card."""
        for record in (result.record for results in labels.values() for result in results):
            for fault in record.faults:
                name = record.seats[fault.seat]
                if (name, fault.kind) not in self._reported:
                    self._reported.add((name, fault.kind))
                    bot = next(bot for bot in self._job.lineup if bot.name == name)
                    folder = log_folder(self._job, bot)
                    where = str(folder) if folder.exists() else ""
                    story = "a match was forfeited" if self._job.same_decks else fault.explanation
                    self._log.warning(story, entrant=name, match=record.id, log=where)
