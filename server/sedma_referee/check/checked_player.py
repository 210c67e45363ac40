"""The bot under check: its process and its stream. Whatever goes wrong is raised as a `Failure`."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path

import grpc

from sedma.v1.play_pb2 import Action, Hello, PlayRequest

from ..arena import MAX_TABLES, Arena, Bot
from ..arena.connection import Connection, Refusal, Violation
from ..arena.sandbox_slots import stop_in_slot
from ..arena.slots import Share
from ..launch.output import OutputLog
from ..launch.processes import CannotExecuteError, Process
from ..text import describe_status, format_duration
from . import advice
from .advice import Failure
from .children import children_of, survivors

RECONNECT_S = 10.0
EXIT_S = 5.0
_LAST_WORDS_S = 2.0


class CheckedPlayer:
    hello_limit_s: float | None = None

    def __init__(self, arena: Arena, bot: Bot, log_file: Path, startup_s: float) -> None:
        self.output = OutputLog(log_file)
        """What the latest process wrote. The file has that of the earlier ones too."""
        self._earlier_bytes = 0
        self.hello: Hello | None = None
        self.has_dialled = False
        """Whether the latest process opened a stream. It is known once that process has failed."""
        self._arena, self._bot, self._startup_s = arena, bot, startup_s
        self._clock = arena.clock
        self._share = Share(is_practice=True)
        self._changed = asyncio.Event()
        self._process: Process | None = None
        self._connection: Connection | None = None
        self._token = ""
        self._awaits_hello = False
        self._has_hung_up = False
        self._trouble: Failure | None = None
        self._pending: set[int] = set()
        self._answered: set[int] = set()
        self._answers: dict[int, tuple[Action, float]] = {}

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def max_tables(self) -> int:
        return max(1, min(self.hello.max_tables if self.hello else 0, MAX_TABLES))

    @property
    def written_bytes(self) -> int:
        return self._earlier_bytes + self.output.total_bytes

    async def start(self) -> float:
        """Start a process and wait for its hello. Returns how many seconds that took."""
        self._expect_stream("")
        self._trouble = None
        self._earlier_bytes = self.written_bytes
        self.output = OutputLog(self.output.path)
        began = self._clock.hold()
        try:
            async with self._slot():
                began = self._clock.now()
                self._process = self._arena.start(self._bot, self._token, self.output)
                self._watcher = asyncio.create_task(self._watch(self._process))
                slot_s = min(self._bot.starting_slot_s, self._startup_s)
                await self._until(self._is_connected, slot_s)
            if not await self._until(
                self._is_connected, began + self._startup_s - self._clock.now()
            ):
                limit = format_duration(self._startup_s)
                raise Failure(f"did not connect and say hello within {limit}")
            return self._clock.now() - began
        except CannotExecuteError as error:
            raise Failure(f"could not be executed ({error})") from None
        finally:
            self._clock.release()
            self.has_dialled = not self._arena.revoke_token(self._token)
            self._pause()

    def tell(self, notices: bytes) -> None:
        if notices and self._connection is not None:
            self._connection.send(notices)

    async def ask(
        self, frame: bytes, allowed_us: Mapping[int, int]
    ) -> dict[int, tuple[Action, int]]:
        """Send turns. Returns each one's action and how long it took, by id."""
        async with self._slot():
            self._pending, self._answers = set(allowed_us), {}
            sent_at = self._clock.hold()
            try:
                self.tell(frame)
                limit_s = max(allowed_us.values()) / 1e6
                # Waiting a little longer tells a slow bot from a silent one.
                await self._until(lambda: not self._pending, limit_s + _LAST_WORDS_S)
            except Failure as failure:
                failure.turn_id = failure.turn_id or min(self._pending or allowed_us)
                raise
            finally:
                self._clock.release()
        answers = {
            turn_id: (action, int((came_at - sent_at) * 1e6))
            for turn_id, (action, came_at) in self._answers.items()
        }
        _check_times(answers, allowed_us)
        return answers

    async def cut(self) -> float:
        """Break the stream as a network would, and wait for another. Returns the seconds."""
        assert self.hello is not None
        instance = self.hello.instance
        async with self._slot():
            self._hang_up(Refusal(grpc.StatusCode.UNAVAILABLE, "sedma check cut the connection"))
            self._expect_stream(self._token)
            began = self._clock.hold()
            try:
                if not await self._until(self._is_connected, RECONNECT_S):
                    raise Failure(f"did not connect again within {RECONNECT_S:g} s")
                seconds = self._clock.now() - began
            except Failure as failure:
                raise Failure(failure.clause) from None
            finally:
                self._clock.release()
        if self.hello.instance != instance:
            raise Failure("came back with another instance, so it would be taken for a second bot")
        return seconds

    async def dismiss(self) -> None:
        """Say goodbye, and see that the bot goes with all that it started."""
        process = self._process
        assert process is not None
        # Nothing outlives a sandbox.
        is_trusted = self._bot.mode.is_trusted
        children = await asyncio.to_thread(children_of, process.popen.pid) if is_trusted else []
        async with self._slot():
            await self._raise_any_trouble()
            self._hang_up(None)
            if not await self._clock.wait(process.exited, EXIT_S):
                raise Failure(f"was still running {EXIT_S:g} s after the referee's goodbye")
        _raise_any_limit(process)
        if process.ending() != describe_status(0):
            await self._clock.wait(process.drained, _LAST_WORDS_S)
            raise Failure(f"{process.ending()} after the referee's goodbye")
        if left := await asyncio.to_thread(survivors, children, _LAST_WORDS_S):
            raise Failure(f"exited, but left running: {', '.join(left)}", advice.CHILDREN)

    async def stop(self) -> None:
        self._awaits_hello = False
        self._arena.revoke_token(self._token)
        process, self._process = self._process, None
        self._hang_up(None)
        if process is not None:
            self._watcher.cancel()
            await stop_in_slot(self._arena, self._share, process, 0)
        self.output.close()

    def greet(self, connection: Connection) -> CheckedPlayer:
        if not self._awaits_hello:
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "this process is no longer wanted")
        self._awaits_hello = False
        self._connection, self.hello = connection, connection.hello
        connection.welcome(self._arena.epoch, self._bot.name, self.max_tables)
        self._changed.set()
        return self

    def lose(self, connection: Connection, violation: Violation | None) -> None:
        if connection is self._connection or self._awaits_hello:
            self._has_hung_up = True
            if violation is not None and self._trouble is None:
                self._trouble = Failure(violation.details, advice.BAD_FRAME)
            self._changed.set()

    def receive(self, request: PlayRequest) -> None:
        now = self._clock.now()
        for action in request.actions:
            if action.turn_id in self._pending:
                self._pending.remove(action.turn_id)
                self._answered.add(action.turn_id)
                self._answers[action.turn_id] = action, now
            elif self._trouble is None:
                self._trouble = self._stray(action.turn_id)
        self._changed.set()
        if self._connection is not None and (self._trouble or not request.actions):
            self._connection.count_unsolicited(len(request.actions) or 1)

    def _stray(self, turn_id: int) -> Failure:
        if turn_id in self._answered:
            return Failure(f"answered turn {turn_id} twice", advice.TWICE, turn_id)
        return Failure(f"answered turn {turn_id}, which was never sent", advice.WRONG_ID)

    def _expect_stream(self, token: str) -> None:
        self._token = self._arena.issue_token(self, token)
        self._awaits_hello, self._has_hung_up = True, False

    def _is_connected(self) -> bool:
        return self._connection is not None

    def _hang_up(self, reason: Refusal | None) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close(reason)

    def _pause(self) -> None:
        if self._process is not None:
            self._process.pause()

    @contextlib.asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        """The bot runs only in a slot, for which tournaments come first."""
        async with self._arena.slots.held(self._share):
            if self._process is not None:
                self._process.resume()
            try:
                yield
            finally:
                self._pause()

    async def _watch(self, process: Process) -> None:
        await process.exited.wait()
        if self._connection is not None:
            # Answers that it sent before it died still count.
            await asyncio.sleep(_LAST_WORDS_S)
        self._has_hung_up = True
        self._changed.set()

    async def _until(self, is_done: Callable[[], bool], seconds: float) -> bool:
        """Says whether the condition came true in time, on the fair clock."""
        is_late = False

        def ring() -> None:
            nonlocal is_late
            is_late = True
            self._changed.set()

        self._clock.set_alarm(ring, seconds)
        try:
            while not (is_done() or is_late or self._has_hung_up or self._trouble):
                self._changed.clear()
                await self._changed.wait()
        finally:
            self._clock.clear_alarm(ring)
        if self._trouble or not is_done():
            await self._raise_any_trouble()
        return is_done()

    async def _raise_any_trouble(self) -> None:
        process = self._process
        if self._trouble is not None:
            raise self._trouble
        if not self._has_hung_up or process is None:
            return
        has_exited = await self._clock.wait(process.exited, _LAST_WORDS_S)
        if has_exited:
            await self._clock.wait(process.drained, _LAST_WORDS_S)
        _raise_any_limit(process)
        raise Failure(process.ending()) if has_exited else Failure("closed its stream", advice.STAY)


def _raise_any_limit(process: Process) -> None:
    if limit := process.exceeded_limit():
        raise Failure(limit, advice.OVER_LIMIT)


def _check_times(answers: Mapping[int, tuple[Action, int]], allowed_us: Mapping[int, int]) -> None:
    for turn_id, allowed in allowed_us.items():
        limit = format_duration(allowed / 1e6)
        if turn_id not in answers:
            if answers:
                clause = f"answered only {len(answers)} of the {len(allowed_us)} turns of a frame"
                raise Failure(clause, turn_id=turn_id)
            fix = advice.TOO_MANY_TABLES if len(allowed_us) > 1 else advice.SILENT
            raise Failure(f"did not answer within {limit}", fix, turn_id)
        if (used_us := answers[turn_id][1]) > allowed:
            fix = advice.TOO_MANY_TABLES if len(allowed_us) > 1 else advice.TOO_SLOW
            clause = f"answered after {format_duration(used_us / 1e6)}, but had {limit}"
            raise Failure(clause, fix, turn_id)
