"""Who thinks when: waves of frames, and the slots that bound how many are out at once."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Protocol

MOST_PASSES = 8
"""How many slots in a row may go to tournaments while a practice or a check waits."""


@dataclass(eq=False)
class Share:
    """One pairing's part of the slots."""

    is_practice: bool = False
    held: int = 0


class Slots:
    """Bounds how many launched bots think, or start, at once.

    A sandbox has a group of cores for each slot, so a sandboxed bot that holds one runs alone.
    A free slot goes to the pairing that holds fewest, so a slow bot holds up only its own.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._free = count
        self._queue: dict[Callable[[], None], Share] = {}
        self._passes = 0

    @property
    def is_wanted(self) -> bool:
        return bool(self._queue)

    def request(self, share: Share, granted: Callable[[], None]) -> None:
        self._queue[granted] = share
        self._grant()

    def withdraw(self, granted: Callable[[], None]) -> bool:
        """Take back a request. Says whether it was still waiting."""
        return self._queue.pop(granted, None) is not None

    def seize(self, share: Share) -> None:
        """Take a slot at once, free or not, for a bot that is thinking already."""
        self._free -= 1
        share.held += 1

    def release(self, share: Share, again: Callable[[], None] | None = None) -> None:
        """Give a slot back. `again` joins the queue before it is decided who gets it."""
        self._free += 1
        share.held -= 1
        if again is not None:
            self._queue[again] = share
        self._grant()

    @contextlib.asynccontextmanager
    async def held(self, share: Share) -> AsyncIterator[None]:
        """Wait for a slot, and keep it for the block."""
        granted = asyncio.Event()
        self.request(share, granted.set)
        try:
            await granted.wait()
            yield
        finally:
            if not self.withdraw(granted.set):
                self.release(share)

    def _grant(self) -> None:
        queue = self._queue
        while self._free > 0 and queue:
            is_due = self._passes >= MOST_PASSES
            granted = min(
                queue, key=lambda each: (queue[each].is_practice != is_due, queue[each].held)
            )
            share = queue.pop(granted)
            if share.is_practice or is_due:
                self._passes = 0
            elif queue:
                self._passes += 1
            self._free -= 1
            share.held += 1
            granted()


class Sender(Protocol):
    def turns_ready(self) -> int: ...

    def send_frame(self) -> None: ...


class FrameQueue:
    """Keeps one frame out at a time among players that share tables.

    The next frame goes to the player with most turns waiting. That keeps frames large, which is
    what makes gRPC cheap, and leaves one bot thinking. A remote bot has a wave to itself and, since
    it thinks on its own machine, no slots.
    """

    def __init__(self, slots: Slots | None = None, share: Share | None = None) -> None:
        self.players: list[Sender] = []
        self._slots = slots
        self._share = share or Share()
        self._loop = asyncio.get_running_loop()
        self._is_busy = False

    def wake(self) -> None:
        """There may be turns to send. Those that come in the same moment go in the same frame."""
        if not self._is_busy:
            self._is_busy = True
            self._loop.call_soon(self._begin)

    def frame_done(self) -> None:
        """Every turn of the frame has been answered or ruled on."""
        self._is_busy = any(player.turns_ready() for player in self.players)
        if self._slots is not None:
            self._slots.release(self._share, self._send if self._is_busy else None)
        elif self._is_busy:
            self._send()

    def _begin(self) -> None:
        if self._slots is None:
            self._send()
        else:
            self._slots.request(self._share, self._send)

    def _send(self) -> None:
        player = max(self.players, key=lambda player: player.turns_ready())
        if player.turns_ready():
            player.send_frame()
        else:
            self.frame_done()
