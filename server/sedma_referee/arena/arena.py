"""Where matches are played: one life of the referee's Play service."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import sys
from collections import Counter
from types import TracebackType
from typing import Any

import grpc

from ..errors import SedmaError
from ..grpc_server import SERVER_OPTIONS, bearer_token
from ..launch.output import OutputLog
from ..launch.processes import Launcher, Process
from ..launch.sandbox import Sandbox
from ..logs import log
from ..table.public import PublicTable
from ..table.table import LARGEST_NUMBER
from ..text import slug
from .clocks import FairClock
from .connection import Context, Refusal, TokenHolder, play_handler
from .job import Bot, Commit, Job
from .launched_player import LaunchedPlayer
from .lobby import Lobby
from .pairing import PairingRun
from .slots import FrameQueue, Share, Slots

# A bot that is paused between its turns cannot answer a ping, and would be dropped for that.
_NO_PINGS = (("grpc.http2.bdp_probe", 0), ("grpc.keepalive_time_ms", LARGEST_NUMBER))
# gRPC drops a longer frame without saying why, which would make it look like a crash.
_LONGEST_FRAME_SEEN = 256 << 20
# An untrusted bot must not be able to make the referee allocate that much.
_LONGEST_HOSTED_FRAME_SEEN = 4 << 20


class Ids:
    """Opaque ids that fit in 31 bits. They start again at 1 long after the last was of any use."""

    def __init__(self) -> None:
        self._next = 1

    def take(self, count: int) -> range:
        first = self._next if self._next + count <= LARGEST_NUMBER else 1
        self._next = first + count
        return range(first, self._next)


class Arena:
    """An async context. Launched bots reach it on a private socket that serves Play alone.

    `is_public` says that others may read the log, so that it must name no card. Hosted bots
    are started in `sandbox`.
    """

    def __init__(
        self, concurrency: int, *, sandbox: Sandbox | None = None, is_public: bool = False
    ) -> None:
        self.sandbox = sandbox
        self.is_public = is_public
        self.is_stopping = False
        """Set when the referee is told to stop. The same signal may be killing its bots."""
        self.epoch = secrets.randbelow(LARGEST_NUMBER) + 1
        self.clock = FairClock()
        self.slots = Slots(min(concurrency, sandbox.most_slots) if sandbox else concurrency)
        self._cores = contextlib.ExitStack()
        self.turn_ids, self.table_ids = Ids(), Ids()
        self.lobby = Lobby(self)
        self.decisions = 0
        """How many turns have been answered or ruled on."""
        self.matches_ended = 0
        self.faults: Counter[str] = Counter()
        self.pace_s: dict[str, float] = {}
        """How long each entrant took over its latest frame, or may take to start."""
        self._tokens: dict[str, TokenHolder] = {}
        self._runs: dict[PairingRun, asyncio.Task[Any] | None] = {}
        self._failure: BaseException | None = None

    @property
    def concurrency(self) -> int:
        return self.slots.count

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

    async def play(self, job: Job, commit: Commit, draining: asyncio.Event) -> None:
        """Play a job, or, once `draining` is set, as much of it as has been dealt.

        Cancelling abandons the matches in progress. So does a failure of the referee, which is
        raised: neither is ever a result.
        """
        run = PairingRun(self, job, commit, draining)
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

    async def try_start(self, job: Job) -> str:
        """Start the job's first bot, and end it after its hello. Says what went wrong, if any."""
        bot, share, settled = job.lineup[0], Share(), asyncio.Event()
        log_file = job.logs / f"{slug(bot.name, 'bot')}.log"
        frame_queue = FrameQueue(self.slots, share)
        player = LaunchedPlayer(
            self, job, bot, frame_queue, share, log_file, lambda _: settled.set()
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
        """Matches in progress. A duplicate leg is never one: it would show the other's cards."""
        jobs = [r for r in self._runs if r.job.tournament == tournament and not r.job.duplicate]
        return [match.public() for match in [m for run in jobs for m in run.matches][:most]]

    def match_count(self) -> int:
        return sum(len(run.matches) for run in self._runs)

    def issue_token(self, guest: TokenHolder, token: str = "") -> str:
        """A token that opens one stream. Give a used one to let it open another."""
        token = token or secrets.token_urlsafe(24)
        self._tokens[token] = guest
        return token

    def revoke_token(self, token: str) -> bool:
        """Says whether it was still unused."""
        return self._tokens.pop(token, None) is not None

    def start(self, bot: Bot, token: str, output: OutputLog) -> Process:
        assert bot.program is not None
        if not bot.mode.is_trusted:
            if self.sandbox is None:
                raise SedmaError(f"{bot.name} must run in a sandbox, and this referee has none")
            socket = self.launcher.scratch / "play"
            return self.sandbox.start(self.launcher, bot.program, socket, token, output)
        variables = {
            "SEDMA_ADDRESS": self.address,
            "SEDMA_TOKEN": token,
            "SEDMA_TURN_DIR": str(output.path.parent.absolute()),
        }
        return self.launcher.start(bot.program, variables, output)

    async def _admit(self, context: Context) -> TokenHolder:
        guest = self._tokens.pop(bearer_token(context), None)
        if guest is None:
            details = "the token is wrong or has been used: a launched bot's opens one stream"
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, details)
        return guest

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
