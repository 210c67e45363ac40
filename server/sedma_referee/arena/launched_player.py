"""A bot process that the referee started for one seat of one pairing, and its replacements."""

from __future__ import annotations

import asyncio
import contextlib
import math
import shlex
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import grpc

from sedma.v1.play_pb2 import Action

from ..bots.hints import start_hint
from ..errors import SedmaError
from ..events.event import STARTUP_MS
from ..launch import lines
from ..launch.output import OutputLog
from ..launch.processes import CannotExecuteError, Process, wait_briefly
from ..table import Fault, FaultKind
from ..text import format_duration
from .connection import MAX_TABLES, Connection, Refusal, Violation
from .frame_queue import FrameQueue
from .job import Bot
from .pipe_connection import PipeConnection
from .player import Player
from .resources import ArenaResources
from .sandbox_slots import stop_in_slot
from .timeouts import PendingTurn

MAX_STRIKES = 3
YIELDING_FRAME_TURNS = 16
COULD_NOT_START = "could not start"
"""What follows the bot's name in the explanation of such a forfeit. An SPRT looks for it."""
GOODBYE_S = 1.0
"""How long a bot has to exit by itself when its pairing is over."""
CLOSED_STREAM, CLOSED_OUTPUT = "closed its stream", "closed its standard output"
_LAST_WORDS_S = 1.0
_SAME_SIGNAL_S = 0.1


class LaunchedPlayer(Player):
    """It calls `changed` when a process has said hello, and when one has failed."""

    hello_limit_s: float | None = None

    def __init__(
        self,
        arena: ArenaResources,
        bot: Bot,
        frame_queue: FrameQueue,
        log_file: Path,
        changed: Callable[[LaunchedPlayer], None],
        startup_s: float | None,
        most_tables: int = MAX_TABLES,
    ) -> None:
        super().__init__(arena, bot.name, bot.mode, frame_queue)
        assert bot.program is not None
        self.about.digest = bot.program.digest
        self.has_started = False
        self.start_s = self._started_at = 0.0
        self.log = OutputLog(log_file)
        self.verdict: Fault | None = None
        """Why it forfeits the rest of the pairing, once it does."""
        self.strikes = 0
        """How many of its processes have failed since a match was last played out."""
        self.cause = ""
        """How its latest process failed, as a clause."""
        self.unrecorded: Fault | None = None
        """Its latest failure that forfeited no match, and so shows in no record."""
        self._bot, self._program = bot, bot.program
        self._startup_s, self._most_tables = startup_s, most_tables
        self._share = frame_queue.share
        self._token = ""
        self._changed = changed
        self._process: Process | None = None
        self._pipe: PipeConnection | None = None
        self._limit_seen: tuple[float, str | None] = 0.0, None
        """Looked for once in a frame, which its time of sending names."""
        self._awaits_hello = False
        self._takes_turns = False
        self._has_overtime_slot = False
        self._trouble: Fault | None = None
        self._trouble_us = 0
        self._owed: Fault | None = None
        """A limit that it went over while no turn was pending. Its next turns pay for that."""
        self._settled = asyncio.Event()
        self._broken = asyncio.Event()
        self._hung_up = asyncio.Event()

    @property
    def is_being_replaced(self) -> bool:
        return bool(self.cause) and self._broken.is_set() and self.verdict is None

    async def supervise(self) -> None:
        """Keep a process running until this is cancelled or the bot has failed for good."""
        try:
            while self.verdict is None:
                await self._run_one_process()
        finally:
            self.log.close()

    def give_up(self, verdict: Fault) -> None:
        """Forfeit each match as its turn comes, and start no other process."""
        if self.verdict is None:
            self.verdict = verdict
            self._settled.set()
            self.frame_queue.wake()

    def turns_ready(self) -> int:
        if self.verdict is not None:
            return len(self.waiting)
        return super().turns_ready() if self._takes_turns else 0

    def send_frame(self) -> None:
        fault, self._owed = self.verdict or self._owed, None
        if fault is None and self._process is not None:
            self._process.resume()
            super().send_frame()
            return
        assert fault is not None
        waiting, self.waiting = self.waiting, []
        for match in waiting:
            match.forfeit(fault)
        self.frame_queue.frame_done()

    def match_over(self, is_forfeit: bool) -> None:
        if not is_forfeit:
            self.strikes = 0

    def output(self) -> dict[str, str]:
        # A bot that has had turns may have printed the cards of a match that is not yet committed.
        is_secret = self._arena.is_public and self.has_started
        if self._process is not None and not is_secret:
            self._process.catch_up()
        return {
            "command": shlex.join(self._program.command),
            "log": str(self.log.path) if self.log.total_bytes else "",
            "output": "" if is_secret else self.log.last_lines(),
        }

    def hint(self) -> str:
        """Advice for a bot that could not start. It is recorded, so never quotes a hosted bot."""
        said = "" if self._bot.mode.is_hosted else self.output()["output"]
        return start_hint(self._program, self.cause, said)

    def greet(self, connection: Connection) -> Player:
        if not self._awaits_hello:
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "this process is no longer wanted")
        self._awaits_hello = False
        self._clock.clear_alarm(self._too_slow_to_start)
        self._arena.pace_s[self.name] = 0.0
        self.start_s = self._clock.now() - self._started_at
        self._takes_turns = not self._broken.is_set()
        self._welcome(connection, self._most_tables)
        self._settled.set()
        return self

    def lose(self, connection: Connection, violation: Violation | None) -> None:
        if connection is self.connection or self._awaits_hello:
            self._hung_up.set()
            self._break(Fault(FaultKind.PROTOCOL_ERROR, violation.details) if violation else None)

    def _frame_size(self, turns: list[PendingTurn]) -> int:
        # A large frame stalls a referee that is behind, and remote bots would be refunded that.
        if self._arena.on_short_clocks and self._clock.has_stalled_lately:
            del turns[YIELDING_FRAME_TURNS:]
        return super()._frame_size(turns)

    def _send_pending(self) -> None:
        if self._pipe is None:
            super()._send_pending()
        else:
            [(turn_id, match)] = self._pending.items()
            self._pipe.ask(match.table.turn_fields(turn_id))
            self.notices.clear()

    def _end_frame(self, used_us: int) -> None:
        if self._overdue:
            # It is still thinking, and must not crowd a bot whose clock is running.
            self._has_overtime_slot = True
            self._arena.slots.seize(self._share)
        elif self._process is not None:
            self._process.pause()
        super()._end_frame(used_us)

    def _forget_overdue(self) -> None:
        # It was left running past the end of its frame, so that it could still answer.
        if self._process is not None and not self._pending:
            self._process.pause()
        super()._forget_overdue()
        if self._has_overtime_slot:
            self._has_overtime_slot = False
            self._arena.slots.release(self._share)

    def _not_a_move(self, action: Action) -> Fault:
        # A bot that is refused a file or a thread usually resigns before it is seen to be over.
        if self._process is not None and self._limit_seen[0] != self._timer.started_at:
            self._limit_seen = self._timer.started_at, self._process.at_hard_limit()
        if limit := self._limit_seen[1]:
            return Fault(FaultKind.RESOURCE_LIMIT, f"{self.name} {limit}.")
        return super()._not_a_move(action)

    def _hang(self) -> None:
        self._break(Fault(FaultKind.TIMEOUT, "stopped answering"))

    def _too_slow_to_start(self) -> None:
        limit = format_duration(self._startup_s or 0)
        awaited = "read its standard input" if self._pipe else "connect and say hello"
        self._break(Fault(FaultKind.NO_SHOW, f"did not {awaited} within {limit}"))

    def _break(self, trouble: Fault | None) -> None:
        """The process is of no more use. `trouble` has a clause for its explanation, if known."""
        if not self._broken.is_set():
            # The clock stops here: finding out what happened must not turn it into a timeout.
            self._clock.clear_alarm(self._check_clocks)
            self._trouble, self._trouble_us = trouble, self._used_us()
            self._takes_turns = False
            self._broken.set()
            self._settled.set()

    async def _run_one_process(self) -> None:
        watcher = None
        grace_s = 0.0
        try:
            # Starting is work too, and must not crowd a bot whose clock is running.
            async with self._arena.slots.held(self._share):
                if self.verdict is not None:
                    return
                watcher = self._start()
                try:
                    await wait_briefly(self._settled, self._bot.starting_slot_s)
                finally:
                    self._pause_if_idle()
            await self._settled.wait()
            if self.verdict is not None:
                return
            if self.connection is not None:
                self.has_started = True
                self._changed(self)
            await self._broken.wait()
            trouble = await self._diagnose()
            if trouble.kind is FaultKind.CRASH:
                await self._excuse_if_stopping()
            self._rule(trouble)
            self._changed(self)
        except asyncio.CancelledError:
            grace_s = GOODBYE_S if self.connection and not self._overdue else 0.0
            raise
        finally:
            self._arena.revoke_token(self._token)
            if watcher is not None:
                watcher.cancel()
            await self._dismiss(grace_s)

    def _pause_if_idle(self) -> None:
        """A frame, and the time after a timeout, have slots of their own."""
        if self._process is not None and not (self._pending or self._overdue):
            self._process.pause()

    @contextlib.asynccontextmanager
    async def _running(self, process: Process) -> AsyncIterator[None]:
        """Let a process that may be paused run for the block."""
        if not process.is_sandboxed or process.exited.is_set() or self._pending or self._overdue:
            yield
            return
        async with self._arena.slots.held(self._share):
            process.resume()
            try:
                yield
            finally:
                process.pause()

    def _expect_hello(self, token: str = "") -> None:
        self._token = self._arena.issue_token(self, token)
        self._awaits_hello = True
        self._settled.clear()

    def _start(self) -> asyncio.Task[None] | None:
        self._broken.clear()
        self._hung_up.clear()
        self._expect_hello()
        self._arena.pace_s[self.name] = self._startup_s or STARTUP_MS / 1000
        try:
            self._process = self._arena.start(self._bot, self._token, self.log)
        except CannotExecuteError as error:
            self._break(Fault(FaultKind.CRASH, f"could not be executed ({error})"))
            return None
        self._clock.set_alarm(self._too_slow_to_start, self._startup_s or math.inf)
        self._started_at = self._clock.now()
        if self._process.pipes is not None:
            name = lines.program_name(self._program.command)
            self._pipe = PipeConnection(self, self._process, self._process.pipes, name)
        return asyncio.create_task(self._watch(self._process))

    async def _watch(self, process: Process) -> None:
        await process.exited.wait()
        self._takes_turns = False
        if self.connection is not None:
            # Answers that it sent before it died still count.
            self._clock.clear_alarm(self._check_clocks)
            await self._clock.wait(self._hung_up, _LAST_WORDS_S)
        self._break(None)

    async def _diagnose(self) -> Fault:
        process, trouble = self._process, self._trouble
        if process is not None:
            if trouble is None:
                async with self._running(process):
                    if await self._clock.wait(process.exited, _LAST_WORDS_S):
                        await self._clock.wait(process.drained, _LAST_WORDS_S)
                        trouble = Fault(FaultKind.CRASH, process.ending())
            if limit := process.exceeded_limit():
                trouble = Fault(FaultKind.RESOURCE_LIMIT, limit)
        if trouble is None and self._pipe is not None:
            self._pipe.note(lines.OUTPUT_CLOSED)
        return trouble or Fault(FaultKind.CRASH, CLOSED_OUTPUT if self._pipe else CLOSED_STREAM)

    async def _excuse_if_stopping(self) -> None:
        """A shutdown signals every process, and may reach the bot a moment before the referee."""
        await asyncio.sleep(_SAME_SIGNAL_S)
        if self._arena.is_stopping:
            raise SedmaError("the referee is stopping")

    def _rule(self, trouble: Fault) -> None:
        kind, clause = trouble.kind, trouble.explanation
        self.cause = clause
        rest = "and forfeits the rest of the pairing"
        if self.connection is None:
            story = f"{self.name} {COULD_NOT_START}, {rest}: it {clause}."
            story = f"{story} {self.hint()}".strip()
        else:
            fault = Fault(kind, f"{self.name} {clause}.")
            if kind is FaultKind.RESOURCE_LIMIT and not self._pending:
                self._owed = fault
            elif not (self._pending or self._overdue):
                self.unrecorded = Fault(kind, f"{self.name} {clause} between turns.")
            self._forfeit_pending(fault, self._trouble_us)
            self.strikes += 1
            if self.strikes < MAX_STRIKES:
                return
            story = (
                f"{self.name} failed {MAX_STRIKES} times with no match played out in between, "
                f"{rest}: it {clause}."
            )
        self.give_up(Fault(kind, story))

    async def _dismiss(self, grace_s: float) -> None:
        self._awaits_hello = self._takes_turns = False
        self._clock.clear_alarm(self._too_slow_to_start)
        self._forget_overdue()
        process, self._process = self._process, None
        if process is not None:
            process.pause()
        self.flush()
        connection, self.connection = self.connection, None
        if connection is not None:
            connection.close()
        pipe, self._pipe = self._pipe, None
        if pipe is not None:
            pipe.close()
            grace_s *= pipe.has_had_turn
        if self._pending:
            # The pairing is being given up, and these matches with it.
            self._pending.clear()
            self._end_frame(0)
        if process is not None:
            await stop_in_slot(self._arena, self._share, process, grace_s)
