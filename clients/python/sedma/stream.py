"""The bot's end of the Play stream: hello, frames, and reconnecting."""

from __future__ import annotations

import asyncio
import os
import sys
import time
from functools import partial

import grpc

from .bots import MAX_NOTE_CHARACTERS, Bot, Resign
from .call import exchange_frames
from .channel import Endpoint, connection_advice
from .game import STOP
from .turn import NO_NOTE, Turn
from .v1 import play_pb2, play_pb2_grpc
from .watchdog import Watchdog

FIRST_RETRY_S = 0.1
LONGEST_RETRY_S = 2.0
# The wait for a welcome is shortest after a lost stream, when clocks may be running. It doubles
# with each failure, so that a slow network still gets through.
FIRST_WELCOME_MS, SHORTEST_WELCOME_MS, LONGEST_WELCOME_MS = 5000, 2000, 10_000
MAX_REASON_CHARACTERS = 500
FINAL_STATUSES = (
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.FAILED_PRECONDITION,
)


def play(bot: Bot, max_tables: int, name: str, version: str) -> None:
    """Play until the referee says goodbye or refuses this bot."""
    address, token = (os.environ.get(key, "").strip() for key in ("SEDMA_ADDRESS", "SEDMA_TOKEN"))
    if not address or not token:
        sys.exit(
            "sedma: SEDMA_ADDRESS and SEDMA_TOKEN are not both set. To play on this machine, run: "
            f'sedma match "python {sys.argv[0]}" greedy'
        )
    if not (token.isascii() and token.isprintable()):
        sys.exit("sedma: SEDMA_TOKEN has characters that no token has; copy it again")
    try:
        endpoint = Endpoint.parse(address, os.environ.get("SEDMA_CA_FILE"))
    except OSError as error:
        sys.exit(f"sedma: cannot read SEDMA_CA_FILE: {error}")
    hello = play_pb2.Hello(
        name=name,
        version=version,
        max_tables=max_tables,
        instance=os.urandom(12).hex(),
        tournament=os.environ.get("SEDMA_TOURNAMENT", "").strip(),
        heartbeats=True,
    )
    try:
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            refusal = runner.run(_Player(bot, hello, endpoint, token).play())
    except KeyboardInterrupt:
        sys.exit(130)
    if refusal:
        sys.exit(f"sedma: the referee at {address} refused this bot: {refusal}")


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


def _jittered(delay: float) -> float:
    """Bots that lost the same server should not all come back at the same moment."""
    from random import SystemRandom

    return delay * SystemRandom().uniform(0.8, 1.0)


class _Player:
    def __init__(self, bot: Bot, hello: play_pb2.Hello, endpoint: Endpoint, token: str) -> None:
        self._bot = bot
        self._hello = hello
        self._endpoint = endpoint
        self._metadata = (("authorization", f"Bearer {token}"),)
        self._epoch = 0
        self._welcomed = False
        self._last_answers = play_pb2.PlayRequest()
        self._kept_actions: dict[int, play_pb2.Action] = {}

    async def play(self) -> str:
        """Return why the referee refused the bot, or an empty string after a goodbye."""
        delay, welcome_wait_ms, reported = FIRST_RETRY_S, FIRST_WELCOME_MS, ""
        while True:
            self._welcomed = False
            began = time.monotonic()
            code, details = await self._one_stream(welcome_wait_ms)
            if code is grpc.StatusCode.OK:
                return ""
            if code in FINAL_STATUSES:
                return details or code.name
            welcome_wait_ms = min(welcome_wait_ms * 2, LONGEST_WELCOME_MS)
            if self._welcomed and time.monotonic() - began > delay:
                delay, welcome_wait_ms, reported = FIRST_RETRY_S, SHORTEST_WELCOME_MS, ""
            if details != reported:
                reported = details
                # A server that has welcomed this bot once is not one that it dials wrongly.
                advice = "" if self._epoch else connection_advice(details)
                _say(f"no connection to {self._endpoint.target}{advice} ({details}); trying again")
            await asyncio.sleep(_jittered(delay))
            delay = min(delay * 2, LONGEST_RETRY_S)

    async def _one_stream(self, welcome_wait_ms: int) -> tuple[grpc.StatusCode, str]:
        try:
            async with self._endpoint.aio_channel() as channel, asyncio.timeout(None) as timeout:
                watchdog = Watchdog(lambda: timeout.reschedule(0))
                # A launched bot cannot reconnect, so it must outwait a suspended referee.
                watchdog.set_limit(0 if self._endpoint.is_unix else welcome_wait_ms)
                call = play_pb2_grpc.RefereeServiceStub(channel).Play(metadata=self._metadata)
                try:
                    return await exchange_frames(call, self._hello, partial(self._reply, watchdog))
                finally:
                    watchdog.set_limit(0)
        except TimeoutError:
            return grpc.StatusCode.UNAVAILABLE, "the link is silent"

    def _reply(
        self, watchdog: Watchdog, frame: play_pb2.PlayResponse
    ) -> play_pb2.PlayRequest | None:
        watchdog.silence_ms = 0
        if not self._welcomed or frame.HasField("silence_limit_ms"):
            watchdog.set_limit(frame.silence_limit_ms)
        if not self._welcomed:
            self._enter(frame.welcome)
        for notice in frame.notices[:]:
            if notice.HasField("fault") and notice.fault.explanation:
                _say(f"forfeited a match ({notice.fault.kind}): {notice.fault.explanation}")
            self._bot.hear(notice)
        messages = frame.turns[:]
        if not messages:
            return play_pb2.PlayRequest(pong=frame.ping) if frame.ping else None
        reply = play_pb2.PlayRequest(pong=frame.ping)
        if kept := self._kept_actions:
            reply.actions.extend(kept[message.id] for message in messages if message.id in kept)
            messages = [message for message in messages if message.id not in kept]
            self._kept_actions = {}
        add = reply.actions.add
        turns = list(map(Turn, messages))
        for turn, answer in zip(turns, self._bot.answer(turns), strict=True):
            action = add()
            action.turn_id = turn.message.id
            if turn.note is not NO_NOTE and turn.note is not None:
                action.note = _cut(turn.note, MAX_NOTE_CHARACTERS)
            if answer is STOP:
                action.stop = True
            elif isinstance(answer, Resign):
                action.resign = _cut(answer.reason, MAX_REASON_CHARACTERS)
            elif answer is not None:
                action.card = answer  # type: ignore[assignment]
        self._last_answers = reply
        return reply

    def _enter(self, welcome: play_pb2.Welcome) -> None:
        self._welcomed = True
        if welcome.epoch != self._epoch:
            self._epoch = welcome.epoch
            self._last_answers = play_pb2.PlayRequest()
            self._bot.forget()
        # These may have been lost with the last link. If so, their turns come again.
        self._kept_actions = {action.turn_id: action for action in self._last_answers.actions}
        if not self._endpoint.is_unix:
            _say(f"connected to {self._endpoint.target} as {welcome.entrant}")


def _cut(text: object, characters: int) -> str:
    """Make text that protobuf accepts out of whatever the bot gave."""
    return str(text)[:characters].encode(errors="replace").decode()


def _say(news: str) -> None:
    print(f"sedma: {news}", file=sys.stderr, flush=True)
