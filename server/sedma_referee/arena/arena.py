"""The arena, in which pairings are played for as long as the referee runs."""

from __future__ import annotations

import asyncio
import contextlib
import sys
from types import TracebackType
from typing import Any

import grpc

from ..errors import SedmaError
from ..grpc_server import SERVER_OPTIONS
from ..launch.processes import Launcher
from ..launch.sandbox import Sandbox
from ..logs import log
from ..table.public import PublicTable
from ..table.table import LARGEST_NUMBER
from ..text import slug
from .frame_queue import FrameQueue
from .job import Commit, Failures, Job
from .launched_player import LaunchedPlayer
from .lobby import Lobby
from .pairing import PairingRun
from .resources import ArenaResources
from .stream_connection import play_handler

# A bot that is paused between its turns cannot answer a ping, and would be dropped for that.
_NO_PINGS = (("grpc.http2.bdp_probe", 0), ("grpc.keepalive_time_ms", LARGEST_NUMBER))
# gRPC drops a longer frame without saying why, which would make it look like a crash.
_LONGEST_FRAME_SEEN = 256 << 20
# An untrusted bot must not be able to make the referee allocate that much.
_LONGEST_HOSTED_FRAME_SEEN = 4 << 20


class Arena(ArenaResources):
    """An async context that plays pairings. Launched bots reach it on a private socket."""

    def __init__(
        self, concurrency: int, *, sandbox: Sandbox | None = None, is_public: bool = False
    ) -> None:
        super().__init__(concurrency, sandbox, is_public)
        self.lobby = Lobby(self)
        self._cores = contextlib.ExitStack()
        self._runs: dict[PairingRun, asyncio.Task[Any] | None] = {}
        self._failure: BaseException | None = None

    async def __aenter__(self) -> Arena:
        asyncio.get_running_loop().set_exception_handler(self._on_failure)
        self.launcher = Launcher()
        longest = _LONGEST_HOSTED_FRAME_SEEN if self.sandbox else _LONGEST_FRAME_SEEN
        options = (*SERVER_OPTIONS, *_NO_PINGS, ("grpc.max_receive_message_length", longest))
        self._server = grpc.aio.server(
            handlers=[play_handler(self._admit, self.clock)], options=options
        )
        if sys.platform == "win32":
            self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        else:
            self.address = f"unix://{self.launcher.scratch}/play"
            self._server.add_insecure_port(self.address)
        await self._server.start()
        if self.sandbox is not None:
            self._cores.enter_context(self.sandbox.slots(self.slots.count))
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.lobby.close()
        try:
            await self._server.stop(None)
        finally:
            self.launcher.close()
            self._cores.close()

    async def play(self, job: Job, commit: Commit, draining: asyncio.Event) -> Failures:
        """Play a job, or, once `draining` is set, as much of it as has been dealt.

        Cancelling abandons the matches in progress. So does a failure of the referee, which is
        raised: neither is ever a result.
        """
        run = PairingRun(self, self.lobby, job, commit, draining)
        self._runs[run] = asyncio.current_task()
        failure_before = self._failure
        try:
            await run.play()
        except asyncio.CancelledError:
            if self._failure is not failure_before:
                raise SedmaError(f"the referee failed: {self._failure!r}") from self._failure
            raise
        finally:
            del self._runs[run]
        return run.failures()

    async def try_start(self, job: Job) -> str:
        """Start the job's first bot, and end it after its hello. Says what went wrong, if any."""
        bot, settled = job.lineup[0], asyncio.Event()
        log_file = job.logs / f"{slug(bot.name, 'bot')}.log"
        player = LaunchedPlayer(
            self, bot, FrameQueue(self.slots), log_file, lambda _: settled.set(), job.startup_s
        )
        supervisor = asyncio.create_task(player.supervise())
        supervisor.add_done_callback(lambda _: settled.set())
        try:
            await settled.wait()
        finally:
            supervisor.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await supervisor
        if player.has_started or player.verdict is None:
            return ""
        output = player.output()
        lines = player.cause, player.hint(), f"command: {output['command']}", output["output"]
        return "\n".join(filter(None, lines))

    def public_tables(self, tournament: str, most: int) -> list[PublicTable]:
        """Return matches in progress, but none whose decks another match shares."""
        own = (run for run in self._runs if run.job.tournament == tournament)
        runs = (run for run in own if not (run.job.duplicate or run.job.same_decks))
        return [match.public() for match in [m for run in runs for m in run.matches][:most]]

    def match_count(self) -> int:
        return sum(len(run.matches) for run in self._runs)

    def _on_failure(self, _loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """A callback of the referee's raised, so a turn may be lost: no bot must pay for that."""
        error = context.get("exception")
        # These concern a page's socket or a task, or are gRPC's own, and touch no turn.
        is_harmless = isinstance(error, BlockingIOError | grpc.aio.BaseError | None)
        if is_harmless or not context.keys().isdisjoint(("future", "transport", "socket")):
            log.debug(context["message"], error=repr(error))
            return
        self._failure = error
        for run, task in self._runs.items():
            run.abandon()
            if task is not None:
                task.cancel()
        log.error(context["message"], exc_info=error)
