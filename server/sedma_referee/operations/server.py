"""`sedma serve`: putting a server's parts together, and taking them apart in order."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import socket
import sys
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

from ..arena import Arena
from ..cluster import ClusterSettings, open_cluster
from ..director.locks import only_process
from ..files import replacing
from ..launch.sandbox import Limits, Sandbox, SandboxError
from ..logs import log
from ..operations import Access, Dispatcher, ResultOperations
from ..operations.access import admin_token
from ..operations.entrants import EntrantOperations
from ..operations.event_loop import on_stop_signal, run_referee
from ..operations.metrics import Metrics
from ..operations.participants import Participants
from ..operations.play import PlayOperations
from ..operations.runner import TournamentRunner
from ..operations.submissions import SubmissionOperations
from ..operations.tournaments import TournamentOperations
from ..operations.wiring import operations_by_rpc
from ..rpc import RpcServer, Tls
from ..store import Database
from ..submissions import CheckTimes
from ..web import Site, serve_pages
from .addresses import Address
from .connection import ADMIN_TOKEN_FILE, SERVER_FILE, SERVER_LOCK
from .flags import concurrency_from
from .output.terminal import command_line, show

_LONGEST_SOCKET_PATH = 100


def _begin_to_stop(arena: Arena, signals: asyncio.Semaphore) -> None:
    arena.is_stopping = True
    signals.release()


@dataclass(frozen=True)
class Server:
    data: Path
    listen: Address
    web: Address | None
    tls: Tls | None
    is_private: bool
    drain_s: float
    concurrency: int | None
    limits: Limits
    check_times: CheckTimes
    cluster: ClusterSettings | None

    def run(self) -> None:
        busy = f"another server is running on {self.data}"
        with (
            only_process(self.data, SERVER_LOCK, busy),
            Database(self.data, create=True) as database,
        ):
            run_referee(self._serve(database))

    async def _serve(self, database: Database) -> None:
        signals = asyncio.Semaphore(0)
        on_stop_signal(signals.release)
        async with contextlib.AsyncExitStack() as stack:
            enter = stack.enter_async_context
            sandbox, refusal = self._sandbox()
            concurrency = concurrency_from(self.concurrency, sandbox.limits if sandbox else None)
            if sandbox and self.cluster and self.cluster.local_workers:
                stack.enter_context(sandbox.beside_workers(concurrency, self.cluster.local_workers))
            cluster = await enter(open_cluster(self.cluster, sandbox))
            arena = await enter(Arena(concurrency, sandbox=sandbox, is_public=True))
            on_stop_signal(partial(_begin_to_stop, arena, signals))
            access = Access(admin_token(self.data / ADMIN_TOKEN_FILE), is_private=self.is_private)
            reader, roster = ResultOperations(database), EntrantOperations(database, access, arena)
            submissions = SubmissionOperations(
                reader, arena, self.limits, self.check_times, refusal
            )
            participants = Participants(database, submissions)
            host = TournamentRunner(
                database, arena, participants.bots_for, reader.troubles, cluster
            )
            tournaments = TournamentOperations(reader, host, participants)
            operations = operations_by_rpc(reader, tournaments, roster, submissions)
            dispatcher, play = Dispatcher(access, reader, operations), PlayOperations(arena)
            await roster.load()

            rpc = RpcServer(dispatcher, play)
            listen = replace(self.listen, port=rpc.listen(str(self.listen.exact), self.tls))
            nearby = self._listen_nearby(rpc, arena)
            await rpc.start()
            stack.push_async_callback(rpc.stop)
            site = Site(self._public(listen), play.live_tables, Metrics(host).text)
            web = astuple(self.web) if self.web else None
            tls = astuple(self.tls) if self.tls else None
            pages = await enter(serve_pages(dispatcher, site, web, tls))
            await enter(submissions)
            # Matches are given up before bots are sent away, so that leaving costs them nothing.
            stack.push_async_callback(host.close)
            await host.resume()
            stack.enter_context(self._findable(nearby))
            self._greet(listen, pages)

            await signals.acquire()
            log.info("stopping, once the matches in progress have ended")
            await rpc.announce_drain()
            waits = [asyncio.ensure_future(each) for each in (host.drain(), signals.acquire())]
            await asyncio.wait(waits, timeout=self.drain_s, return_when=asyncio.FIRST_COMPLETED)
            for wait in waits:
                wait.cancel()

    def _sandbox(self) -> tuple[Sandbox | None, str]:
        """One that has been seen to work, or else why uploads are refused."""
        try:
            sandbox = Sandbox(self.limits, hidden=[self.data])
            sandbox.self_test()
        except SandboxError as error:
            log.warning(f"submissions will be refused: {error}")
            return None, str(error)
        return sandbox, ""

    def _listen_nearby(self, rpc: RpcServer, arena: Arena) -> str:
        """A way in for commands on this machine, which needs no certificate and no port."""
        if sys.platform == "win32":
            return f"127.0.0.1:{rpc.listen('127.0.0.1:0')}"
        # The same after a restart, so that a command that is waiting finds the server again.
        path = self.data.resolve() / "locks" / "api"
        if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH:
            path = arena.launcher.scratch / "api"
        rpc.listen(f"unix://{quote(str(path))}")
        return f"unix://{quote(str(path))}"

    @contextlib.contextmanager
    def _findable(self, address: str) -> Iterator[None]:
        path = self.data / SERVER_FILE
        with replacing(path) as draft:
            draft.write_text(json.dumps({"address": address}), encoding="ascii")
        try:
            yield
        finally:
            path.unlink(missing_ok=True)

    def _public(self, listen: Address) -> str:
        """What others set SEDMA_ADDRESS to."""
        named = replace(listen, host=socket.gethostname()) if listen.is_everywhere else listen
        return f"{'https://' if self.tls else ''}{named}"

    def _greet(self, listen: Address, pages: str) -> None:
        show(f"Listening on {listen}. The admin's token is in {self.data / ADMIN_TOKEN_FILE}.")
        show(f"Pages: {pages}")
        show("To connect a first bot, in another terminal:")
        show(f"  {command_line(self.data, 'entrants', 'add', 'ann')}")
        show("  sedma new python mybot")
        show(f"  SEDMA_ADDRESS={self._public(listen)} SEDMA_TOKEN=… sedma practice mybot")
        if self.tls:
            show("If you made the certificate yourself, a bot also needs it as SEDMA_CA_FILE.")
