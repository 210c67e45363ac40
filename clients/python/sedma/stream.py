"""The bot's end of the Play stream: hello, frames, and reconnecting."""

from __future__ import annotations

import asyncio
import os
import random
import sys
import time

import grpc

from .bots import Bot, Resign
from .call import exchange_frames
from .channel import Endpoint, connection_advice
from .game import STOP
from .turn import Turn
from .v1 import play_pb2, play_pb2_grpc

FIRST_RETRY_S = 0.1
LONGEST_RETRY_S = 2.0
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


class _Player:
    def __init__(self, bot: Bot, hello: play_pb2.Hello, endpoint: Endpoint, token: str) -> None:
        self._bot = bot
        self._hello = hello
        self._endpoint = endpoint
        self._metadata = (("authorization", f"Bearer {token}"),)
        self._epoch = 0
        self._welcomed = False

    async def play(self) -> str:
        """Returns the referee's reason for refusing the bot, or nothing after a goodbye."""
        delay, reported = FIRST_RETRY_S, ""
        while True:
            self._welcomed = False
            began = time.monotonic()
            code, details = await self._one_stream()
            if code is grpc.StatusCode.OK:
                return ""
            if code in FINAL_STATUSES:
                return details or code.name
            if self._welcomed and time.monotonic() - began > delay:
                delay, reported = FIRST_RETRY_S, ""
            if details != reported:
                reported = details
                # A server that has welcomed this bot once is not one that it dials wrongly.
                advice = "" if self._epoch else connection_advice(details)
                _say(f"no connection to {self._endpoint.target}{advice} ({details}); trying again")
            await asyncio.sleep(delay * random.SystemRandom().uniform(0.8, 1.0))
            delay = min(delay * 2, LONGEST_RETRY_S)

    async def _one_stream(self) -> tuple[grpc.StatusCode, str]:
        async with self._endpoint.aio_channel() as channel:
            stub = play_pb2_grpc.RefereeServiceStub(channel)
            return await exchange_frames(
                stub.Play(metadata=self._metadata), self._hello, self._reply
            )

    def _reply(self, frame: play_pb2.PlayResponse) -> play_pb2.PlayRequest | None:
        if not self._welcomed:
            self._welcomed = True
            if frame.welcome.epoch != self._epoch:
                self._epoch = frame.welcome.epoch
                self._bot.forget()
            if not self._endpoint.target.startswith("unix:"):
                _say(f"connected to {self._endpoint.target} as {frame.welcome.entrant}")
        for notice in frame.notices[:]:
            if notice.HasField("fault") and notice.fault.explanation:
                _say(f"forfeited a match ({notice.fault.kind}): {notice.fault.explanation}")
            self._bot.hear(notice)
        messages = frame.turns[:]
        if not messages and not frame.ping:
            return None
        reply = play_pb2.PlayRequest(pong=frame.ping)
        add = reply.actions.add
        answers = self._bot.answer(list(map(Turn, messages)))
        for message, answer in zip(messages, answers, strict=True):
            action = add()
            action.turn_id = message.id
            if answer is STOP:
                action.stop = True
            elif isinstance(answer, Resign):
                action.resign = (
                    str(answer.reason)[:MAX_REASON_CHARACTERS].encode(errors="replace").decode()
                )
            elif answer is not None:
                action.card = answer  # type: ignore[assignment]
        return reply


def _say(news: str) -> None:
    print(f"sedma: {news}", file=sys.stderr, flush=True)
