"""The slots that bound how many launched bots run at once."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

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

    def may_be_kept(self) -> bool:
        """Whether a holder may go on using its slot, because nobody else has a claim to it."""
        return self._free >= 0 and not self._queue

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
