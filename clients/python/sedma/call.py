"""Runs one call of Play, and finds the status with which the referee really ended it."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from typing import TypeAlias

import grpc

from .v1.play_pb2 import Hello, PlayRequest, PlayResponse

_Call: TypeAlias = "grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]"
_Status: TypeAlias = tuple[grpc.StatusCode, str]

# When a write meets the end of the stream, grpc.aio gives the call a status with these details,
# just before the true one or just after it (grpc/grpc#36066). The later replaces the earlier.
_MADE_UP = "Internal error from Core"
_POLLS, _POLL_S = 1000, 0.002


async def exchange_frames(
    call: _Call, hello: Hello, reply: Callable[[PlayResponse], PlayRequest | None]
) -> _Status:
    """Say hello and reply to each frame. Returns the code and details that ended the stream."""
    first: list[_Status | None] = []
    call.add_done_callback(lambda _: first.append(_status_now(call)))
    await _write(call, PlayRequest(hello=hello))
    # Reading goes on after a failed write, since the true status comes only after the last frame.
    with contextlib.suppress(grpc.aio.AioRpcError):
        async for frame in call:
            if (answer := reply(frame)) is not None:
                await _write(call, answer)
    status = next(filter(None, first), None) or await _status(call)
    for _ in range(_POLLS):
        if status[1] != _MADE_UP:
            break
        await asyncio.sleep(_POLL_S)
        status = await _status(call)
    return status


async def _write(call: _Call, frame: PlayRequest) -> None:
    # A write fails in one of these ways once the stream has ended; the status says why.
    with contextlib.suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
        await call.write(frame)


async def _status(call: _Call) -> _Status:
    return await call.code(), await call.details()


def _status_now(call: _Call) -> _Status | None:
    """Read a finished call's status without awaiting, before gRPC can replace it."""
    try:
        _status(call).send(None)
    except StopIteration as finished:
        status: _Status = finished.value
        return status
    return None
