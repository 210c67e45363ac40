"""Limits on clients that do not read their replies."""

import asyncio
from collections import Counter
from collections.abc import Awaitable
from typing import Any

import grpc

from ..errors import BusyError, UnreadStreamError
from ..operations.addresses import UNLIMITED
from ..operations.dispatcher import MAX_CALLS, MAX_CALLS_BY_ADDRESS

READ_LIMIT_S = 60


async def in_time(sending: Awaitable[None]) -> None:
    try:
        async with asyncio.timeout(READ_LIMIT_S):
            await sending
    except TimeoutError:
        raise UnreadStreamError(
            f"the stream was not read for {READ_LIMIT_S} s, and has been dropped; open it again"
        ) from None


class UnfinishedCalls:
    """gRPC keeps a call's last reply until it is read, and gives a server no way to discard it."""

    def __init__(self) -> None:
        self._calls: Counter[tuple[str, str]] = Counter()

    def add(self, context: grpc.aio.ServicerContext[Any, Any], token: str, address: str) -> None:
        if not token and address == UNLIMITED:
            return
        key = (token, "" if token else address)
        if self._calls[key] >= 2 * (MAX_CALLS if token else MAX_CALLS_BY_ADDRESS):
            raise BusyError(
                f"{self._calls[key]} calls are open or unread; read or cancel them, and try again"
            )

        def remove(_: object) -> None:
            self._calls[key] -= 1
            if not self._calls[key]:
                del self._calls[key]

        self._calls[key] += 1
        context.add_done_callback(remove)  # type: ignore[arg-type]  # The stub is not a protocol.
