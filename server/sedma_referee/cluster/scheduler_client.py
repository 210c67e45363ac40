"""One connection to a Dask scheduler: tasks going out, and news of the workers coming back."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import distributed

from ..errors import SedmaError
from ..logs import log
from ..text import printable
from . import worker
from .messages import Order, Report
from .settings import ClusterSettings

RETRIES = 2
"""Of a task whose referee's process fails while its worker lives."""
_CONNECT_S = 10
_SILENCE_POLLS = 30
_POLL_S = 1.0
_CHUNK_BYTES = 4 << 20


class UndeliveredError(Exception):
    """A worker did not get a bot's files."""

    def __init__(self, address: str, cause: str) -> None:
        super().__init__(f"a bot's files could not be sent to it ({cause})")
        self.address = address


@dataclass
class _RunningTask:
    on_loss: Callable[[str], None]
    outcome: asyncio.Future[tuple[str, Report | str]]
    worker: str = ""
    """Where it has begun. A task that only waits in a worker's queue is not that worker's."""
    life: str = ""
    """That worker's id. An address may be used again."""
    errands: list[asyncio.Task[None]] = field(default_factory=list)

    def fail(self, error: Exception) -> None:
        if not self.outcome.done():
            self.outcome.set_exception(error)

    def leave_worker(self, is_loss: bool) -> None:
        if self.worker and is_loss:
            self.on_loss(self.life)
        self.worker = ""
        while self.errands:
            self.errands.pop().cancel()


class SchedulerClient:
    """`archives` holds the bots' files, by hash. It is of no use while it has a `failure`."""

    def __init__(self, settings: ClusterSettings, address: str, archives: Path) -> None:
        # Dask's own log lines repeat, with tracebacks, what is raised here in a sentence.
        # Several of its loggers have a level and a handler of their own.
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] in ("distributed", "tornado"):
                logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self.threads: dict[str, int] = {}
        """Of each worker, by address."""
        self.failure = f"not yet connected to the scheduler at {address}"
        self._settings, self._address, self._archives = settings, address, archives
        self._topic = f"sedma-{secrets.token_hex(8)}"
        self._flights: dict[str, _RunningTask] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._client: Any = None

    async def open(self) -> None:
        try:
            self._client = self._new_client()
            async with asyncio.timeout(2 * _CONNECT_S):
                await self._client
                self.threads = await self._client.nthreads()
            self._client.subscribe_topic(self._topic, self._on_task_news)
            self._client.subscribe_topic("all", self._on_cluster_news)
        except Exception as error:
            await self.close()
            cause = printable(str(error.__cause__ or error)) or "it did not answer"
            advice = "shares our CA" if self._settings.ca else "does not need tls://"
            self.failure = (
                f"cannot reach the scheduler at {self._address} ({cause}); "
                f"check that it is running and {advice}"
            )
        else:
            self.failure = ""
            self._watcher = asyncio.create_task(self._watch())

    async def close(self) -> None:
        if self._watcher is not None:
            self._watcher.cancel()
        client, self._client = self._client, None
        if client is not None:
            with contextlib.suppress(Exception):
                # Or the scheduler logs a failure to tell us that we have left.
                client.unsubscribe_topic("all")
            with contextlib.suppress(Exception):
                await client.close(timeout=2)

    async def play(
        self,
        order: Order,
        workers: Collection[str] | None,
        on_loss: Callable[[str], None],
        draining: asyncio.Event,
    ) -> tuple[str, Report | str] | None:
        """What `worker.task_for` gives, or None if it was given up unplayed, being not its fault.

        Dask chooses among `workers`, and runs the task again when a worker is lost. `on_loss` is
        told the id of each that had begun it.
        """
        if self.failure:
            raise SedmaError(self.failure)
        key = f"sedma-{secrets.token_hex(16)}"
        self._flights[key] = flight = _RunningTask(
            on_loss, asyncio.get_running_loop().create_future()
        )
        helpers = [
            asyncio.create_task(self._fly(key, flight, order, workers)),
            asyncio.create_task(self._heed_draining(key, flight, draining)),
        ]
        try:
            await asyncio.wait([flight.outcome])
            return None if flight.outcome.cancelled() else flight.outcome.result()
        finally:
            del self._flights[key]
            flight.leave_worker(is_loss=False)
            for helper in helpers:
                helper.cancel()

    def _new_client(self) -> Any:
        settings = self._settings
        dask: Any = distributed  # Its constructors have no types.
        security = dask.Security(require_encryption=False)
        if settings.ca is not None:
            security = dask.Security(
                require_encryption=True,
                tls_ca_file=str(settings.ca),
                tls_client_cert=str(settings.certificate),
                tls_client_key=str(settings.key),
            )
        return dask.Client(
            self._address,
            name="sedma",
            security=security,
            timeout=_CONNECT_S,
            asynchronous=True,
            set_as_default=False,
            direct_to_workers=False,
        )

    async def _fly(
        self, key: str, flight: _RunningTask, order: Order, workers: Collection[str] | None
    ) -> None:
        try:
            future = self._client.submit(
                worker.task_for(order, key, self._topic),
                key=key,
                retries=RETRIES,
                workers=workers and list(workers),
                allow_other_workers=bool(workers),
            )
            try:
                outcome = await future
            finally:
                future.release()  # Dask cancels a task that nobody wants.
            if not flight.outcome.done():
                flight.outcome.set_result(outcome)
        except distributed.KilledWorker as error:
            # Dask counts every death near a task, and up to a limit that is not ours to set.
            flight.leave_worker(is_loss=flight.worker == error.last_worker.address)
            flight.outcome.cancel()
        except Exception as error:
            if self._client is None or self._client.status != "running" or _is_cancelled(error):
                self._fail("the connection was lost")
            flight.fail(RuntimeError(str(error)))

    async def _heed_draining(self, key: str, flight: _RunningTask, draining: asyncio.Event) -> None:
        await draining.wait()
        while flight.worker:
            with contextlib.suppress(Exception):
                await self._client.run(worker.drain, key, workers=[flight.worker])
            await asyncio.sleep(_POLL_S)
        flight.outcome.cancel()

    def _on_task_news(self, event: tuple[float, dict[str, str]]) -> None:
        news = event[1]
        if (flight := self._flights.get(news["key"])) is None:
            return
        if news["action"] == "began":
            flight.worker, flight.life = news["worker"], news["life"]
        else:
            flight.errands.append(asyncio.create_task(self._send(flight, news)))

    def _on_cluster_news(self, event: tuple[float, Any]) -> None:
        news = event[1]
        if isinstance(news, dict) and news.get("action") == "remove-worker":
            self.threads.pop(news["worker"], None)
            for flight in self._flights.values():
                if flight.worker == news["worker"]:
                    flight.leave_worker(is_loss=not news["expected"])

    async def _send(self, flight: _RunningTask, wish: dict[str, str]) -> None:
        send = partial(self._client.run, worker.receive, wish["name"], workers=[wish["worker"]])
        try:
            # A worker can ask for nothing but what is in this folder.
            with (self._archives / Path(wish["hash"]).name).open("rb") as file:
                while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
                    await send(chunk)
            await send(None)
            log.debug("a bot's files were sent", worker=wish["worker"], hash=wish["hash"])
        except Exception as error:
            await asyncio.sleep(_POLL_S)  # If the worker has died, the news will cancel this.
            flight.fail(UndeliveredError(wish["worker"], str(error)))

    async def _watch(self) -> None:
        was_stuck = False
        while not self.failure:
            is_stuck = bool(self._flights) and not self.threads
            if is_stuck and not was_stuck:
                log.warning(
                    "the cluster has no workers, so play waits for one",
                    start=f"dask worker {self._address}"
                    if not self._settings.local_workers
                    else "",
                )
            was_stuck = is_stuck
            await asyncio.sleep(_POLL_S)
            await self._count_threads()

    async def _count_threads(self) -> None:
        if self._client.status != "running":
            self._fail("the connection was lost")
            return
        asking = asyncio.ensure_future(self._client.nthreads())
        try:
            # Counted, not timed: a pause of this process is not the scheduler's silence.
            for _ in range(_SILENCE_POLLS):
                if (await asyncio.wait([asking], timeout=_POLL_S))[0]:
                    self.threads = asking.result()
                    return
            self._fail("it has stopped answering")
        except Exception:
            self._fail("the connection was lost")
        finally:
            asking.cancel()

    def _fail(self, cause: str) -> None:
        self.failure = self.failure or f"lost the scheduler at {self._address}: {cause}"
        for flight in self._flights.values():
            flight.fail(SedmaError(self.failure))


def _is_cancelled(error: Exception) -> bool:
    return isinstance(error, distributed.client.FutureCancelledError)
