"""One process of the bot under check. Whatever goes wrong is raised as a `Failure`."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import grpc

from sedma.v1.play_pb2 import Action

from ..arena import Arena, Bot
from ..arena.connection import Refusal
from ..arena.frame_queue import FrameQueue
from ..arena.launched_player import CLOSED_OUTPUT, CLOSED_STREAM, GOODBYE_S, LaunchedPlayer
from ..arena.slots import Share
from ..arena.timeouts import PendingTurn
from ..table import Fault, FaultKind
from ..text import describe_status
from . import advice
from .advice import Failure
from .children import children_of, survivors
from .games import BotSeat

RECONNECT_S = 10.0
EXIT_S = 5.0
_CHILDREN_EXIT_S = 2.0
_FIXES: dict[str, str] = {
    CLOSED_STREAM: advice.STAY,
    describe_status(0): advice.STAY,
    CLOSED_OUTPUT: advice.KEEP_OUTPUT,
    FaultKind.RESOURCE_LIMIT: advice.OVER_LIMIT,
    FaultKind.PROTOCOL_ERROR: advice.BAD_FRAME,
}


class CheckedPlayer(LaunchedPlayer):
    """The arena's player, which here stops at its first failure, even one that play forgives."""

    def __init__(self, arena: Arena, bot: Bot, log_file: Path, startup_s: float) -> None:
        self._news = asyncio.Event()
        frames = FrameQueue(arena.slots, Share(is_practice=True))
        super().__init__(arena, bot, frames, log_file, lambda _: self._news.set(), startup_s)
        self.has_dialled = False
        """Whether the process opened a stream. It is known once the process has failed."""
        self.alter_frame: Callable[[bytes], bytes] = bytes
        self.last_turn_id = 0
        self._failure: Failure | None = None
        self._frame_of_turn: dict[int, int] = {}
        self._frame_numbers = itertools.count()
        self._supervisor = asyncio.create_task(self.supervise())
        self._supervisor.add_done_callback(lambda _: self._news.set())
        self._goodbye = asyncio.Lock()

    @property
    def has_written_unasked(self) -> bool:
        return self._pipe is not None and self._pipe.has_written_unasked

    async def start(self) -> float:
        """Wait for the hello. Returns how many seconds the start took."""
        await self._until(lambda: self.has_started)
        return self.start_s

    async def ask(self, games: Sequence[BotSeat]) -> None:
        """Send each game's turn in one frame, and wait until each has an answer or a fault."""
        self.waiting += games
        self.frame_queue.wake()
        await self._until(lambda: not (self.waiting or self._pending))

    async def cut(self) -> float:
        """Break the stream as a network would, and wait for another. Returns the seconds."""
        self._raise_any_failure()
        assert self._process is not None and self.connection is not None
        async with self._running(self._process):
            old, self.connection = self.connection, None
            old.close(Refusal(grpc.StatusCode.UNAVAILABLE, "sedma check cut the connection"))
            self._expect_hello(self._token)
            began = self._clock.now()
            if not await self._clock.wait(self._settled, RECONNECT_S):
                raise Failure(f"did not connect again within {RECONNECT_S:g} s")
            seconds = self._clock.now() - began
        try:
            await self._until(lambda: not self._broken.is_set())
        except Failure as failure:
            raise Failure(failure.clause) from None
        if self.hello.instance != old.hello.instance:
            raise Failure("came back with another instance, so it would be taken for a second bot")
        return seconds

    async def say_goodbye(self) -> None:
        """End the stream, and see that the bot goes with all that it started."""
        await self._until(lambda: not self._broken.is_set())
        process = self._process
        assert process is not None and self.connection is not None
        # Nothing outlives a sandbox.
        pid = process.popen.pid
        children = [] if process.is_sandboxed else await asyncio.to_thread(children_of, pid)
        async with self._goodbye:
            async with self._running(process):
                connection, self.connection = self.connection, None
                connection.close()
                if self._program.is_stdio:
                    # Many programs end in an error when their input does, and that harms nobody.
                    if not await self._clock.wait(process.exited, GOODBYE_S):
                        return
                elif not await self._clock.wait(process.exited, EXIT_S):
                    raise Failure(f"was still running {EXIT_S:g} s after the referee's goodbye")
            if limit := process.exceeded_limit():
                raise Failure(limit, advice.OVER_LIMIT)
            if process.ending() != describe_status(0) and not self._program.is_stdio:
                raise Failure(f"{process.ending()} after the referee's goodbye")
            if left := await asyncio.to_thread(survivors, children, _CHILDREN_EXIT_S):
                raise Failure(f"exited, but left running: {', '.join(left)}", advice.CHILDREN)

    async def stop(self) -> None:
        if self.verdict is None:
            self._supervisor.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._supervisor

    def _frame_size(self, turns: list[PendingTurn]) -> int:
        return len(turns)  # The dealer has sized the frame.

    def _send_pending(self) -> None:
        self.last_turn_id = max(self._pending)
        self._frame_of_turn |= dict.fromkeys(self._pending, next(self._frame_numbers))
        super()._send_pending()

    def _frame(self) -> bytes:
        return self.alter_frame(super()._frame())

    def _end_frame(self, used_us: int) -> None:
        super()._end_frame(used_us)
        self._news.set()

    def _not_a_move(self, action: Action) -> Fault:
        fault = super()._not_a_move(action)
        if fault.kind is not FaultKind.PROTOCOL_ERROR:
            return fault
        sent = f"card {action.card}, which is no card" if action.card else "no card and no stop"
        return Fault(fault.kind, f"{self.name} answered with {sent}.")

    def _ignore(self, turn_ids: list[int]) -> None:
        for turn_id in set(turn_ids) - self._overdue:
            if (frame := self._frame_of_turn.get(turn_id)) is not None:
                self._fail(Failure(f"answered turn {turn_id} twice", advice.TWICE, frame))
            else:
                self._fail(
                    Failure(f"answered turn {turn_id}, which was never sent", advice.WRONG_ID)
                )
        super()._ignore(turn_ids)

    async def _diagnose(self) -> Fault:
        # The verdict ends the bot's children, which must first have had time to end by themselves.
        async with self._goodbye:
            return await super()._diagnose()

    def _rule(self, trouble: Fault) -> None:
        self.has_dialled = not self._arena.revoke_token(self._token)
        self.cause = trouble.explanation
        fix = _FIXES.get(trouble.explanation) or _FIXES.get(trouble.kind, "")
        self._fail(Failure(trouble.explanation, fix))
        self.give_up(trouble)

    def _fail(self, failure: Failure) -> None:
        self._failure = self._failure or failure
        self._news.set()

    def _raise_any_failure(self) -> None:
        if self._supervisor.done():
            self._supervisor.result()  # A failure of the host is raised as it is.
        if self._failure is not None:
            raise self._failure

    async def _until(self, is_done: Callable[[], bool]) -> None:
        self._raise_any_failure()
        while not is_done():
            self._news.clear()
            await self._news.wait()
            self._raise_any_failure()
