"""Which of the players at a set of tables is sent the next frame."""

from __future__ import annotations

import asyncio
from collections.abc import Sized
from typing import Protocol

from .slots import Share, Slots


class Sender(Protocol):
    @property
    def waiting(self) -> Sized: ...

    def turns_ready(self) -> int: ...

    def send_frame(self) -> None: ...


class FrameQueue:
    """Keeps one frame out at a time among players that share tables.

    The next frame goes to the player with most turns waiting. That keeps frames large, which is
    what makes gRPC cheap, and leaves one bot thinking. A remote bot has a queue to itself and,
    since it thinks on its own machine, no slots.
    """

    def __init__(self, slots: Slots | None = None, share: Share | None = None) -> None:
        self.players: list[Sender] = []
        self._slots = slots
        self.share = share or Share()
        self._loop = asyncio.get_running_loop()
        self._is_busy = False

    def wake(self) -> None:
        """Send a frame soon. Turns that come in the same moment go in the same frame."""
        if not self._is_busy:
            self._is_busy = True
            self._loop.call_soon(self._begin)

    def frame_done(self) -> None:
        """Every turn of the frame has been answered or ruled on."""
        player = self._next_player()
        self._is_busy = player is not None
        if player is not None and (self._slots is None or self._slots.may_be_kept()):
            player.send_frame()
        elif self._slots is not None:
            self._slots.release(self.share, self._send if self._is_busy else None)

    def _begin(self) -> None:
        if self._slots is None:
            self._send()
        else:
            self._slots.request(self.share, self._send)

    def _send(self) -> None:
        if (player := self._next_player()) is not None:
            player.send_frame()
        else:
            self.frame_done()

    def _next_player(self) -> Sender | None:
        best, most = None, 0
        for player in self.players:
            if player.waiting and (ready := player.turns_ready()) > most:
                best, most = player, ready
        return best
