"""One connection to a Dask scheduler: it submits tasks, and follows the workers."""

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
from distributed.comm.addressing import get_address_host

from ..errors import SedmaError
from ..logs import log
from ..text import printable
from . import worker
from .errors import UnfitWorkerError
from .losses import Loss
from .messages import Order, PartReport
from .settings import ClusterSettings

RETRIES = 2
"""How often a task is tried again if its referee's process fails while its worker lives."""
_CONNECT_S = 10
_SILENCE_POLLS = 30
_POLL_S = 1.0
_CHUNK_BYTES = 4 << 20


@dataclass
class _RunningTask:
    on_loss: Callable[[Loss], None]
    outcome: asyncio.Future[tuple[str, PartReport | str]]
    worker: str = ""
    """The address of the worker that has begun the task. Waiting in its queue does not count."""
    worker_id: str = ""
    """This identifies the worker, since an address may be used again."""
    transfers: list[asyncio.Task[None]] = field(default_factory=list)

    def fail(self, error: Exception) -> None:
        if not self.outcome.done():
            self.outcome.set_exception(error)

    def lose_worker(self, workers: Collection[str]) -> None:
        host = get_address_host(self.worker)
        neighbours = frozenset(each for each in workers if get_address_host(each) == host)
        self.on_loss(Loss(self.worker_id, self.worker, neighbours - {self.worker}))

    def leave_worker(self) -> None:
        self.worker = ""
        while self.transfers:
            self.transfers.pop().cancel()


class SchedulerClient:
    """`archives` holds the bots' files, by hash. It is unusable while it has a `failure`."""

    def __init__(self, settings: ClusterSettings, address: str, archives: Path) -> None:
        # Dask's own log lines repeat, with tracebacks, what is raised here in a sentence.
        # Several of its loggers have a level and a handler of their own.
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] in ("distributed", "tornado"):
                logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self.threads: dict[str, int] = {}
        """The number of threads of each worker, by its address."""
        self.failure = f"not yet connected to the scheduler at {address}"
        self._settings, self._address, self._archives = settings, address, archives
        self._topic = f"sedma-{secrets.token_hex(8)}"
        self._tasks: dict[str, _RunningTask] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._client: Any = None

    async def open(self) -> None:
        try:
            self._client = self._new_client()
            async with asyncio.timeout(2 * _CONNECT_S):
                await self._client
                self.threads = await self._client.nthreads()
            self._client.subscribe_topic(self._topic, self._on_task_event)
            self._client.subscribe_topic("all", self._on_cluster_event)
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
        on_loss: Callable[[Loss], None],
        draining: asyncio.Event,
    ) -> tuple[str, PartReport | str] | None:
        """Return what `worker.task_for` gives, or None if the task was given up unplayed.

        Dask chooses among `workers`, and runs the task again when a worker is lost. `on_loss` is
        told of each that had begun it.
        """
        if self.failure:
            raise SedmaError(self.failure)
        key = f"sedma-{secrets.token_hex(16)}"
        self._tasks[key] = task = _RunningTask(on_loss, asyncio.get_running_loop().create_future())
        helpers = [
            asyncio.create_task(self._submit(key, task, order, workers)),
            asyncio.create_task(self._forward_draining(key, task, draining)),
        ]
        try:
            await asyncio.wait([task.outcome])
            return None if task.outcome.cancelled() else task.outcome.result()
        finally:
            del self._tasks[key]
            task.leave_worker()
            for helper in helpers:
                helper.cancel()

    @property
    def busy_threads(self) -> int:
        return sum(bool(task.worker) for task in self._tasks.values())

    async def clear_workers(self) -> None:
        """Have each worker that answers remove the bots' files that it keeps."""
        with contextlib.suppress(Exception):
            async with asyncio.timeout(_CONNECT_S):
                await self._client.run(worker.clear, on_error="ignore")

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

    async def _submit(
        self, key: str, task: _RunningTask, order: Order, workers: Collection[str] | None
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
            if not task.outcome.done():
                task.outcome.set_result(outcome)
        except distributed.KilledWorker as error:
            # Dask counts every death near a task, and up to a limit that is not ours to set.
            if task.worker == error.last_worker.address:
                task.lose_worker(self.threads)
            task.leave_worker()
            task.outcome.cancel()
        except Exception as error:
            is_cancelled = isinstance(error, distributed.client.FutureCancelledError)
            if self._client is None or self._client.status != "running" or is_cancelled:
                self._fail("the connection was lost")
            task.fail(RuntimeError(str(error)))

    async def _forward_draining(
        self, key: str, task: _RunningTask, draining: asyncio.Event
    ) -> None:
        await draining.wait()
        while task.worker:
            with contextlib.suppress(Exception):
                await self._client.run(worker.drain, key, workers=[task.worker])
            await asyncio.sleep(_POLL_S)
        task.outcome.cancel()

    def _on_task_event(self, event: tuple[float, dict[str, str]]) -> None:
        message = event[1]
        if (task := self._tasks.get(message["key"])) is None:
            return
        if message["action"] == "began":
            task.worker, task.worker_id = message["worker"], message["worker_id"]
        else:
            task.transfers.append(asyncio.create_task(self._send(task, message)))

    def _on_cluster_event(self, event: tuple[float, Any]) -> None:
        message = event[1]
        if isinstance(message, dict) and message.get("action") == "remove-worker":
            self.threads.pop(message["worker"], None)
            for task in self._tasks.values():
                if task.worker == message["worker"]:
                    if not message["expected"]:
                        task.lose_worker(self.threads)
                    task.leave_worker()

    async def _send(self, task: _RunningTask, request: dict[str, str]) -> None:
        send = partial(
            self._client.run, worker.receive, request["name"], workers=[request["worker"]]
        )
        try:
            # A worker can ask for nothing but what is in this folder.
            with (self._archives / Path(request["hash"]).name).open("rb") as file:
                while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
                    await send(chunk)
            await send(None)
            log.debug("a bot's files were sent", worker=request["worker"], hash=request["hash"])
        except Exception as error:
            await asyncio.sleep(_POLL_S)  # If the worker has died, its removal will cancel this.
            cause = f"a bot's files could not be sent to it ({error})"
            task.fail(UnfitWorkerError(request["worker"], cause))

    async def _watch(self) -> None:
        was_stuck = False
        while not self.failure:
            is_stuck = bool(self._tasks) and not self.threads
            if is_stuck and not was_stuck:
                start = "" if self._settings.local_workers else f"dask worker {self._address}"
                log.warning("the cluster has no workers, so play waits for one", start=start)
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
        self.threads = {}
        for task in self._tasks.values():
            task.fail(SedmaError(self.failure))
