"""Splitting a pairing into parts that play at once, and committing them as if it were whole."""

import asyncio
import bisect
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from ..arena import Commit, Failures
from ..logs import log
from .errors import HeldError
from .losses import MOST_LOSSES, Loss, LossCount
from .messages import Order
from .report_checks import Labels, PlayedPart, log_folder

FIRST_PART_LABELS, MOST_PART_LABELS = 128, 1024
_LAST_COMMITS_S = 2.0

PlayPart = Callable[[Order, Callable[[Loss], None], asyncio.Event], Awaitable[PlayedPart]]


@dataclass(eq=False)
class _Part:
    numbers: list[int]
    """Those that it was given, and once it has ended, those that it played."""
    assumed: Failures
    """The bots' failures that it began with."""
    losses: LossCount
    task: asyncio.Future[PlayedPart]
    played: PlayedPart | None = None


class PairingInParts:
    """A label is waiting, in one part, or being committed, so it never counts twice.

    A bot's failures are counted through the whole pairing, so parts are accepted in order. One that
    begins before those ahead of it have ended assumes that they leave no failure in the count. If
    they do leave one, it is played again, whatever its results.
    """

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
        self._parts: list[_Part] = []
        """The parts that are not yet accepted, in the order of their labels."""
        self._failures = order.job.failures
        """The count after the last part that was accepted."""
        self._storing: dict[asyncio.Task[None], int] = {}
        """Each task has its part's last number. An SPRT's commits wait for all earlier labels."""
        self._lost: set[str] = set()
        self._reported: set[tuple[str, str, bool]] = set()
        self._log = log.bind(tournament=self._job.tournament, pairing=self._job.pairing)

    async def play(self) -> None:
        try:
            self._begin_parts()
            while self._parts or (self._storing and not self._draining.is_set()):
                if tasks := self._tasks():
                    await asyncio.wait(tasks, timeout=1, return_when=asyncio.FIRST_COMPLETED)
                self._collect()
                self._begin_parts()
            if self._storing:
                # Draining may have left a gap, for which an SPRT would wait for ever.
                await asyncio.wait(
                    self._storing, timeout=_LAST_COMMITS_S if self._waiting else None
                )
                self._collect()
        finally:
            for task in (tasks := self._tasks()):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _running(self) -> list[_Part]:
        return [part for part in self._parts if part.played is None]

    def _tasks(self) -> list[asyncio.Future[Any]]:
        return [*(part.task for part in self._running()), *self._storing]

    def _begin_parts(self) -> None:
        parts_at_once = self._parts_at_once()
        while self._waiting and not self._draining.is_set():
            first, room = self._waiting[0], parts_at_once - len(self._running())
            ended = [*self._storing.values(), *(p.numbers[0] for p in self._parts if p.played)]
            if room <= 0 or (len(ended) > 2 * parts_at_once and max(ended) < first):
                return
            place = bisect.bisect(self._parts, first, key=lambda part: part.numbers[0])
            size = min(math.ceil(len(self._waiting) / room), self._most_labels)
            if place < len(self._parts):
                size = min(size, bisect.bisect(self._waiting, self._parts[place].numbers[0]))
            is_known = place == 0 or self._failures.verdicts
            part = self._begin(self._waiting[:size], self._failures if is_known else Failures())
            self._parts.insert(place, part)
            del self._waiting[:size]

    def _begin(self, numbers: list[int], assumed: Failures) -> _Part:
        losses = LossCount()

        def on_loss(loss: Loss) -> None:
            losses.add(loss)
            if loss.worker_id not in self._lost:
                self._lost.add(loss.worker_id)
                story = "a worker was lost; its matches have no result, and are played again"
                self._log.warning(story)

        order = replace(self._order, job=replace(self._job, numbers=numbers, failures=assumed))
        task = asyncio.ensure_future(self._play_part(order, on_loss, self._draining))
        return _Part(numbers, assumed, losses, task)

    def _collect(self) -> None:
        for task in [task for task in self._storing if task.done()]:
            del self._storing[task]
            task.result()
        for part in self._running():
            if part.task.done():
                self._end(part, part.task.result())
            elif part.losses.count >= MOST_LOSSES:
                raise HeldError(f"it lost its worker {MOST_LOSSES} times")
        for part in list(self._parts):
            is_next = self._is_next(part)
            if part.assumed != self._failures and (is_next or self._failures.verdicts):
                part.task.cancel()
                self._waiting = sorted([*part.numbers, *self._waiting])
                self._parts.remove(part)
            elif is_next and part.played is not None:
                self._accept(part.played)
                self._parts.remove(part)

    def _end(self, part: _Part, played: PlayedPart) -> None:
        if unplayed := [number for number in part.numbers if number not in played.labels]:
            self._waiting = sorted([*unplayed, *self._waiting])
            self._most_labels = max(1, len(played.labels))
        elif len(part.numbers) >= self._most_labels:
            self._most_labels = min(4 * len(part.numbers), MOST_PART_LABELS)
        if played.labels:
            part.numbers, part.played = sorted(played.labels), played
        else:
            self._parts.remove(part)

    def _is_next(self, part: _Part) -> bool:
        """Say whether no label before this part's is still to be played in this run."""
        is_first = not self._waiting or part.numbers[0] < self._waiting[0]
        return part is self._parts[0] and (is_first or self._draining.is_set())

    def _accept(self, played: PlayedPart) -> None:
        self._failures = played.failures
        self._storing[asyncio.create_task(self._store(played))] = max(played.labels)

    async def _store(self, played: PlayedPart) -> None:
        commits = []
        try:
            for number, results in played.labels.items():
                commits.append(asyncio.ensure_future(self._commit(number, results)))
                await asyncio.sleep(0)  # A server has clocks on this loop.
            await asyncio.gather(*commits)
        finally:
            for commit in commits:
                commit.cancel()
        self._report_faults(played.labels)

    def _report_faults(self, labels: Labels) -> None:
        """Log each bot's first fault of each kind, after the commit since it may name a card."""
        for record in (result.record for results in labels.values() for result in results):
            for fault in record.faults:
                name = record.seats[fault.seat]
                # An undealt match says why the bot forfeits the rest, which is news as well.
                if (news := (name, fault.kind, bool(record.deals))) not in self._reported:
                    self._reported.add(news)
                    bot = next(bot for bot in self._job.lineup if bot.name == name)
                    folder = log_folder(self._job, bot)
                    where = str(folder) if folder.exists() else ""
                    story = "a match was forfeited" if self._job.same_decks else fault.explanation
                    self._log.warning(story, entrant=name, match=record.id, log=where)
