"""Seeing one part of a pairing through, on a worker that is able to play it."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import monotonic
from weakref import WeakSet

from ..arena import Bot, Job
from ..bots.program import Program
from ..errors import SedmaError
from ..logs import log
from ..text import last_line, printable
from .errors import HeldError
from .messages import Order, Report
from .referee import GO_ON, referee
from .report_checks import FalseReportError, Labels, checked, keep_files, log_folder, mute_bots
from .scheduler_client import RETRIES, SchedulerClient, UndeliveredError

_AVOID_S = 300
_EVERY_BOT = ""


class _UnfitError(Exception):
    def __init__(self, worker: str, cause: str, entrant: str = _EVERY_BOT) -> None:
        super().__init__(printable(f"the worker {worker} cannot play: {cause[:1000]}"))
        self.worker, self.entrant = worker, entrant


class Placer:
    """Dask would give most tasks to a worker that refuses them at once, so it is told not to."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._avoided: dict[tuple[str, str], float] = {}
        """Until when, by worker and entrant."""
        self._broken: WeakSet[Program] = WeakSet()
        """Bots that make no move on this machine either."""
        self._trying, self._writing = asyncio.Lock(), asyncio.Lock()

    async def play(
        self,
        link: SchedulerClient,
        order: Order,
        on_loss: Callable[[str], None],
        draining: asyncio.Event,
    ) -> Labels:
        """The true results of some of the order's labels: at least one, unless draining."""
        refused: dict[str, _UnfitError] = {}
        while not draining.is_set():
            workers = self._candidates(link, order.job, refused)
            try:
                if outcome := await link.play(order, workers, on_loss, draining):
                    labels = await self._accept(order, *outcome)
                    if not (labels or draining.is_set()):
                        raise HeldError(printable(f"the report of {outcome[0]} has no matches"))
                    return labels
            except UndeliveredError as error:
                refused[error.address] = self._avoid(_UnfitError(error.address, str(error)))
            except _UnfitError as error:
                refused[error.worker] = self._avoid(error)
            except RuntimeError as error:
                raise HeldError(printable(f"it failed {RETRIES + 1} times: {error}")) from None
        return {}

    def _candidates(
        self, link: SchedulerClient, job: Job, refused: dict[str, _UnfitError]
    ) -> set[str] | None:
        """None leaves it all to Dask."""
        untried = link.threads.keys() - refused.keys()
        if refused and not untried:
            *_, last = refused.values()
            # One bot's trouble must not stop the pairings of the others.
            kind = SedmaError if last.entrant == _EVERY_BOT else HeldError
            raise kind(f"{last}. No other worker can either")
        needs, now = {_EVERY_BOT, *(bot.name for bot in job.lineup)}, monotonic()
        self._avoided = {key: until for key, until in self._avoided.items() if until > now}
        best = untried - {worker for worker, need in self._avoided if need in needs} or untried
        return None if len(best) == len(link.threads) else best

    def _avoid(self, unfit: _UnfitError) -> _UnfitError:
        if (unfit.worker, unfit.entrant) not in self._avoided:
            log.warning(str(unfit))
        self._avoided[unfit.worker, unfit.entrant] = monotonic() + _AVOID_S
        return unfit

    async def _accept(self, order: Order, worker: str, report: Report | str) -> Labels:
        if isinstance(report, str) or report.refusal:
            raise _UnfitError(worker, report if isinstance(report, str) else report.refusal)
        job = order.job
        try:
            labels = await asyncio.to_thread(checked, job, report)
        except FalseReportError as error:
            raise HeldError(printable(f"the report of {worker} was rejected: {error}")) from None
        for bot, (number, explanation) in mute_bots(job, labels).items():
            if await self._moves_here(order, bot, number):
                raise _UnfitError(worker, _lack(bot, explanation, job, report), bot.name)
        async with self._writing:
            await asyncio.to_thread(keep_files, job, report.files)
        return labels

    async def _moves_here(self, order: Order, bot: Bot, number: int) -> bool:
        """Only this tells a broken bot from a worker that lacks a runtime, library or package."""
        job, is_over = replace(order.job, numbers=[number]), threading.Event()

        def pulse() -> bytes:
            if is_over.is_set():
                raise SedmaError("the pairing was given up")
            return GO_ON

        async with self._trying:
            assert bot.program is not None
            if bot.program in self._broken:
                return False
            try:
                trial = replace(order, job=job, parcels={})
                report = await asyncio.to_thread(referee, trial, self._scratch, pulse)
            finally:
                is_over.set()
            if report.refusal:
                raise SedmaError(report.refusal)
            if bot in mute_bots(job, checked(job, report)):
                self._broken.add(bot.program)
            return bot.program not in self._broken


def _lack(bot: Bot, explanation: str, job: Job, report: Report) -> str:
    """A hosted bot's output is for its entrant alone, and everyone reads why a pairing is held."""
    cause = f"{bot.name} plays on the coordinator, but there: {explanation.rstrip('.')}"
    cause = cause.replace(", and forfeits the rest of the pairing", "")
    folder = log_folder(job, bot).name
    logs = [text for name, text in report.files.items() if name.startswith(f"{folder}/seat")]
    if logs and bot.mode.is_trusted:
        cause += f" ({last_line(logs[0])})"
    is_command = bot.program is not None and bot.program.kind == "command"
    advice = ", or make it a bot folder, which travels whole" * is_command
    return f"{cause}. Install what it needs on the worker{advice}"
