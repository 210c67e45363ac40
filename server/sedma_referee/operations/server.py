"""Putting a server's parts together, and taking them apart in order. Its caller adds the faces."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sedma import Clock

from ..director.locks import only_process
from ..files import replacing
from ..launch.sandbox import Limits, SandboxError
from ..logs import log
from ..store import Database
from ..submissions.check_queue import CheckTimes
from .access import Access, admin_token
from .addresses import TrustedProxies
from .dispatcher import Dispatcher
from .entrants import EntrantOperations
from .erasure import ErasureOperations
from .event_loop import on_stop_signal
from .host import Host, tested_sandbox
from .metrics import Metrics
from .participants import Participants
from .play import PlayOperations
from .restore import hold_if_restored
from .results import ResultOperations
from .retention import Pruner, Retention
from .runner import TournamentRunner
from .server_files import ADMIN_TOKEN_FILE, SERVER_FILE, SERVER_LOCK
from .submissions import SubmissionOperations
from .tournaments import TournamentOperations
from .wiring import operations_by_rpc


@dataclass(frozen=True)
class Server:
    host: Host
    dispatcher: Dispatcher
    entrants: EntrantOperations
    play: PlayOperations
    metrics: Metrics
    scratch: Path
    retention: Retention
    _runner: TournamentRunner
    _submissions: SubmissionOperations
    _signals: asyncio.Semaphore

    async def run(
        self,
        address: str,
        on_ready: Callable[[], None],
        on_stop: Callable[[], Awaitable[None]],
        drain_s: float,
    ) -> None:
        """Check uploads and play until a signal comes. Commands on this machine dial `address`.

        Close the faces only afterwards, so that matches are given up before bots are sent away.
        """
        path, runner, signals = self.host.data / SERVER_FILE, self._runner, self._signals
        async with self._submissions, contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(runner.close)
            await runner.resume()
            database, builds = self.dispatcher.reader.database, self._submissions.build_queue
            pruning = asyncio.create_task(Pruner(database, builds, self.retention).keep_pruning())
            stack.callback(pruning.cancel)
            with replacing(path) as draft:
                draft.write_text(json.dumps({"address": address}), encoding="ascii")
            stack.callback(path.unlink, missing_ok=True)
            on_ready()

            await signals.acquire()
            log.info("stopping, once the matches in progress have ended")
            await on_stop()
            waits = [asyncio.ensure_future(each) for each in (runner.drain(), signals.acquire())]
            await asyncio.wait(waits, timeout=drain_s, return_when=asyncio.FIRST_COMPLETED)
            for wait in waits:
                wait.cancel()


@contextlib.asynccontextmanager
async def open_server(
    host: Host,
    limits: Limits,
    check_clock: Clock,
    check_startup_ms: int,
    *,
    is_private: bool,
    proxies: TrustedProxies,
    retention: Retention,
) -> AsyncIterator[Server]:
    data, signals = host.data, asyncio.Semaphore(0)
    on_stop_signal(signals.release)
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(only_process(data, SERVER_LOCK, f"another server is running on {data}"))
        database = stack.enter_context(Database(data, create=True))
        await hold_if_restored(database)
        try:
            host, refusal = replace(host, sandbox=tested_sandbox(limits, data)), ""
        except SandboxError as error:
            refusal = str(error)
            log.warning(f"submissions will be refused: {refusal}")
        if host.sandbox and host.cluster and (workers := host.cluster.local_workers):
            stack.enter_context(host.sandbox.beside_workers(host.concurrency, workers))
        arena, cluster = await stack.enter_async_context(host.open(is_public=True))

        def begin_to_stop() -> None:
            arena.is_stopping = True
            signals.release()

        on_stop_signal(begin_to_stop)
        access = Access(admin_token(data / ADMIN_TOKEN_FILE), is_private=is_private)
        reader, entrants = ResultOperations(database), EntrantOperations(database, access, arena)
        check_times = CheckTimes(check_clock, check_startup_ms)
        submissions = SubmissionOperations(reader, arena, limits, check_times, refusal)
        participants = Participants(database, submissions)
        runner = TournamentRunner(database, arena, participants.bots_for, reader.troubles, cluster)
        tournaments = TournamentOperations(reader, runner, participants)
        erasure = ErasureOperations(database, runner, entrants, submissions)
        operations = operations_by_rpc(reader, tournaments, entrants, submissions, erasure)
        dispatcher = Dispatcher(access, reader, operations, proxies)
        await entrants.load()
        await erasure.resume()
        play, metrics, scratch = PlayOperations(arena), Metrics(runner), arena.launcher.scratch
        yield Server(
            host,
            dispatcher,
            entrants,
            play,
            metrics,
            scratch,
            retention,
            runner,
            submissions,
            signals,
        )
