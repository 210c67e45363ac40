"""The referee's end of one Play stream: one reader, one writer, and the limits on both."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from functools import cache
from time import monotonic
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from sedma.v1.play_pb2 import DESCRIPTOR, Hello, PlayRequest, PlayResponse, Welcome

from .. import __version__
from ..logs import log
from .clocks import FairClock
from .connection import (
    MAX_HELLO_CHARACTERS,
    MAX_TABLES,
    Connection,
    Receiver,
    Refusal,
    TokenHolder,
    Violation,
)
from .timeouts import FrameTimer

MAX_FRAME_BYTES = 1 << 20
MAX_ACTIONS = 4 * MAX_TABLES
MAX_OUTBOX_BYTES = 4 << 20
UNSOLICITED_PER_SECOND = 100
UNSOLICITED_BURST = 500
_FLUSH_S = 1.0

Context = grpc.aio.ServicerContext[bytes, bytes]


class StreamConnection(Connection):
    def __init__(self, holder: TokenHolder, clock: FairClock) -> None:
        self.hello = Hello()
        self.sent_at = monotonic()
        self._holder = holder
        self._clock = clock
        self._outbox: deque[tuple[bytes, FrameTimer | None]] = deque()
        self._outbox_bytes = 0
        self._first_timer: FrameTimer | None = None
        self._has_mail = asyncio.Event()
        self._closed = asyncio.Event()
        self._status = (grpc.StatusCode.OK, "")
        self._allowance = float(UNSOLICITED_BURST)
        self._allowance_at = monotonic()

    def send(self, frame: bytes, timer: FrameTimer | None = None) -> None:
        """Hand a serialised PlayResponse to the writer.

        `timer` starts again as the write begins, unless the frame must wait for the bot to read.
        """
        if self._closed.is_set():
            return
        if not self._outbox_bytes:
            self._first_timer = timer
        if timer is not None:
            # Repeating each real answer is harmless, so as many more stray ones are tolerated.
            self._allowance = min(
                self._allowance + 2 * timer.turns, UNSOLICITED_BURST + MAX_ACTIONS
            )
        self.sent_at = monotonic()
        self._outbox.append((frame, timer))
        self._outbox_bytes += len(frame)
        self._has_mail.set()
        if self._outbox_bytes > MAX_OUTBOX_BYTES:
            # Not at once: the caller is in the middle of a frame.
            unread = Violation("does not read its stream", grpc.StatusCode.RESOURCE_EXHAUSTED)
            asyncio.get_running_loop().call_soon(self.close, unread)

    def welcome(self, epoch: int, entrant: str, max_tables: int, also: bytes = b"") -> None:
        welcome = Welcome(
            epoch=epoch,
            entrant=entrant,
            max_tables=max_tables,
            max_frame_bytes=MAX_FRAME_BYTES,
            max_unsolicited_per_second=UNSOLICITED_PER_SECOND,
            referee_version=__version__,
        )
        self.send(PlayResponse(welcome=welcome).SerializeToString() + also)

    def close(self, reason: Refusal | None = None) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        self._has_mail.set()
        self._clock.clear_alarm(self._no_hello)
        violation = reason if isinstance(reason, Violation) else None
        if reason is not None:
            self._status = (reason.code, f"the bot {reason}" if violation else reason.details)
        self._holder.lose(self, violation)

    def count_unsolicited(self, amount: int) -> None:
        now = monotonic()
        if self._allowance < UNSOLICITED_BURST:
            earned = (now - self._allowance_at) * UNSOLICITED_PER_SECOND
            self._allowance = min(self._allowance + earned, UNSOLICITED_BURST)
        self._allowance_at = now
        self._allowance -= amount
        if self._allowance < 0:
            raise Violation(
                f"sent more than {UNSOLICITED_PER_SECOND} frames or actions a second "
                "that answer no pending turn",
                grpc.StatusCode.RESOURCE_EXHAUSTED,
            )

    async def serve(self, context: Context) -> None:
        # Neither runs in the handler's own task: a write to a peer that never reads would keep the
        # handler from returning, and a read must never be timed out.
        reader = asyncio.create_task(self._read(context))
        writer = asyncio.create_task(self._write(context))
        if self._holder.hello_limit_s is not None:
            self._clock.set_alarm(self._no_hello, self._holder.hello_limit_s)
        try:
            await self._closed.wait()
            await asyncio.wait([writer], timeout=_FLUSH_S)
            context.set_code(self._status[0])
            context.set_details(self._status[1])
        finally:
            reader.cancel()
            writer.cancel()
            self.close()

    async def _read(self, context: Context) -> None:
        receiver: Receiver | None = None
        try:
            while isinstance(data := await context.read(), bytes) and not self._closed.is_set():
                request = _parse(data)
                if receiver is None:
                    receiver = self._greet(request)
                    if not request.actions:
                        continue
                elif request.HasField("hello"):
                    raise Violation("said hello twice")
                receiver.receive(request)
        except Refusal as refusal:
            self.close(refusal)
        except grpc.aio.BaseError:
            pass
        except Exception as error:
            # The referee's own failure must never be taken for the end of the bot's stream.
            asyncio.get_running_loop().call_exception_handler(
                {"message": "a frame could not be handled", "exception": error}
            )
            self.close(Refusal(grpc.StatusCode.UNAVAILABLE, "the referee failed; connect again"))
        self.close()

    async def _write(self, context: Context) -> None:
        try:
            while self._outbox or not self._closed.is_set():
                if self._outbox:
                    frame, timer = self._outbox.popleft()
                    if self._first_timer is not None:
                        self._first_timer.start()
                        self._first_timer = None
                    await context.write(frame)
                    self._outbox_bytes -= len(frame)
                    if timer is not None and not any(later for _, later in self._outbox):
                        timer.frame_left()
                else:
                    self._has_mail.clear()
                    await self._has_mail.wait()
        except (grpc.aio.BaseError, grpc.aio.InternalError) as error:
            # The peer is gone. The reader ends the stream, after any answers that came first.
            log.debug("a frame could not be written", error=str(error))

    def _greet(self, request: PlayRequest) -> Receiver:
        if not request.HasField("hello"):
            raise Violation("sent a first frame with no hello")
        for field in ("name", "version", "instance", "tournament"):
            if len(getattr(request.hello, field)) > MAX_HELLO_CHARACTERS:
                raise Violation(
                    f"sent a hello whose {field} is longer than {MAX_HELLO_CHARACTERS} characters"
                )
        self._clock.clear_alarm(self._no_hello)
        self.hello = request.hello
        return self._holder.greet(self)

    def _no_hello(self) -> None:
        details = f"no hello came within {self._holder.hello_limit_s:g} s"
        self.close(Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, details))


def _parse(data: bytes) -> PlayRequest:
    if len(data) > MAX_FRAME_BYTES:
        raise Violation(f"sent a frame of {len(data):,} bytes; the limit is {MAX_FRAME_BYTES:,}")
    try:
        request = PlayRequest.FromString(data)
    except DecodeError:
        request = _parse_with_broken_notes(data)
    if len(request.actions) > MAX_ACTIONS:
        raise Violation(f"sent more than {MAX_ACTIONS:,} actions in one frame")
    return request


def _parse_with_broken_notes(data: bytes) -> PlayRequest:
    """Protobuf refuses a whole frame for a note that is not UTF-8, as one cut by bytes may be."""
    try:
        request = _request_with_notes_as_bytes().FromString(data)
        for action in request.actions[:MAX_ACTIONS]:
            action.note = action.note.decode(errors="replace").encode()
        return PlayRequest.FromString(request.SerializeToString())
    except DecodeError:
        raise Violation(f"sent {len(data):,} bytes that are not a PlayRequest") from None


@cache
def _request_with_notes_as_bytes() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    contract = descriptor_pb2.FileDescriptorProto.FromString(DESCRIPTOR.serialized_pb)
    (action,) = (each for each in contract.message_type if each.name == "Action")
    (note,) = (each for each in action.field if each.name == "note")
    note.type = note.TYPE_BYTES
    pool = descriptor_pool.DescriptorPool()
    pool.Add(contract)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("sedma.v1.PlayRequest"))


def play_handler(
    admit: Callable[[Context], Awaitable[TokenHolder]], clock: FairClock
) -> grpc.GenericRpcHandler:
    """Serves Play. Frames stay bytes, so that garbage is ruled on and not just dropped by gRPC."""

    async def play(_requests: object, context: Context) -> None:
        try:
            holder = await admit(context)
        except Refusal as refusal:
            await context.abort(refusal.code, refusal.details)
        await StreamConnection(holder, clock).serve(context)

    return grpc.method_handlers_generic_handler(
        "sedma.v1.RefereeService", {"Play": grpc.stream_stream_rpc_method_handler(play)}
    )
