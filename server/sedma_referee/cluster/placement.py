"""Playing one part of a pairing on a worker that is able to, and checking its report."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import monotonic
from weakref import WeakSet

from ..arena import Bot, Failures, Job
from ..bots.program import Program
from ..errors import SedmaError
from ..logs import log
from ..text import last_line, printable
from .errors import EVERY_BOT, HeldError, UnfitWorkerError
from .losses import Loss
from .messages import Order, PartReport
from .referee import GO_ON, referee
from .report_checks import (
    FalseReportError,
    PlayedPart,
    bots_without_moves,
    checked,
    log_folder,
    save_files,
)
from .scheduler_client import RETRIES, SchedulerClient

_AVOID_S = 300


class PartRunner:
    """It avoids workers that refuse parts: they are idle, so Dask would give them most tasks."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._avoided: dict[tuple[str, str], float] = {}
        """The time until which each worker is avoided for each entrant."""
        self._broken: WeakSet[Program] = WeakSet()
        """Bots that make no move on this machine either."""
        self._trying, self._writing = asyncio.Lock(), asyncio.Lock()

    async def play(
        self,
        scheduler: SchedulerClient,
        order: Order,
        on_loss: Callable[[Loss], None],
        draining: asyncio.Event,
    ) -> PlayedPart:
        """Return checked results for some of the labels: at least one, unless draining."""
        refused: dict[str, UnfitWorkerError] = {}
        while not draining.is_set():
            workers = self._candidates(scheduler, order.job, refused)
            try:
                if outcome := await scheduler.play(order, workers, on_loss, draining):
                    played = await self._accept(order, *outcome)
                    if not (played.labels or draining.is_set()):
                        raise HeldError(printable(f"the report of {outcome[0]} has no matches"))
                    return played
            except UnfitWorkerError as error:
                refused[error.worker] = error
                if (error.worker, error.entrant) not in self._avoided:
                    log.warning(str(error))
                self._avoided[error.worker, error.entrant] = monotonic() + _AVOID_S
            except RuntimeError as error:
                raise HeldError(printable(f"it failed {RETRIES + 1} times: {error}")) from None
        return PlayedPart({}, order.job.failures)

    def _candidates(
        self, scheduler: SchedulerClient, job: Job, refused: dict[str, UnfitWorkerError]
    ) -> set[str] | None:
        """Return the workers to prefer, or None if any will do."""
        untried = scheduler.threads.keys() - refused.keys()
        if refused and not untried:
            *_, last = refused.values()
            # One bot's trouble must not stop the pairings of the others.
            kind = SedmaError if last.entrant == EVERY_BOT else HeldError
            raise kind(f"{last}. No other worker can either")
        needs, now = {EVERY_BOT, *(bot.name for bot in job.lineup)}, monotonic()
        self._avoided = {key: until for key, until in self._avoided.items() if until > now}
        best = untried - {worker for worker, need in self._avoided if need in needs} or untried
        return None if len(best) == len(scheduler.threads) else best

    async def _accept(self, order: Order, worker: str, report: PartReport | str) -> PlayedPart:
        if isinstance(report, str) or report.refusal:
            raise UnfitWorkerError(worker, report if isinstance(report, str) else report.refusal)
        job = order.job
        try:
            labels = await asyncio.to_thread(checked, job, report)
        except FalseReportError as error:
            raise HeldError(printable(f"the report of {worker} was rejected: {error}")) from None
        for bot, (number, explanation) in bots_without_moves(job, labels).items():
            if await self._moves_here(order, bot, number):
                cause = _describe_lack(bot, explanation, job, report)
                raise UnfitWorkerError(worker, cause, bot.name)
        async with self._writing:
            await asyncio.to_thread(save_files, job, report.files)
        return PlayedPart(labels, report.failures)

    async def _moves_here(self, order: Order, bot: Bot, number: int) -> bool:
        """Try the bot on this machine, to tell a broken bot from a worker that lacks a package."""
        job, is_over = replace(order.job, numbers=[number], failures=Failures()), threading.Event()

        def heartbeat() -> bytes:
            if is_over.is_set():
                raise SedmaError("the pairing was given up")
            return GO_ON

        async with self._trying:
            assert bot.program is not None
            if bot.program in self._broken:
                return False
            try:
                trial = replace(order, job=job, portable_bots={})
                report = await asyncio.to_thread(referee, trial, self._scratch, heartbeat)
            finally:
                is_over.set()
            if report.refusal:
                raise SedmaError(report.refusal)
            if bot in bots_without_moves(job, checked(job, report)):
                self._broken.add(bot.program)
            return bot.program not in self._broken


def _describe_lack(bot: Bot, explanation: str, job: Job, report: PartReport) -> str:
    """Say what the worker lacks. Everyone may read it, so it has no hosted bot's output."""
    cause = f"{bot.name} plays on the coordinator, but there: {explanation.rstrip('.')}"
    cause = cause.replace(", and forfeits the rest of the pairing", "")
    folder = log_folder(job, bot).name
    logs = [text for name, text in report.files.items() if name.startswith(f"{folder}/seat")]
    if logs and bot.mode.is_trusted:
        cause += f" ({last_line(logs[0])})"
    is_command = bot.program is not None and bot.program.kind == "command"
    advice = ", or make it a bot folder, which travels whole" * is_command
    return f"{cause}. Install what it needs on the worker{advice}"
