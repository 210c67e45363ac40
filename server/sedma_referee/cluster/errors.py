"""Somewhere other than this referee's own arena to play pairings whose bots it runs."""

from __future__ import annotations

import asyncio
from typing import Protocol

from ..arena import Commit, Job
from ..errors import SedmaError


class HeldError(SedmaError):
    """The pairing cannot be played until the organiser has looked into it. It has no result."""


class Venue(Protocol):
    @property
    def concurrency(self) -> int:
        """How many pairings to hand it at once. It may change."""

    async def play(self, job: Job, commit: Commit, draining: asyncio.Event) -> None:
        """As `Arena.play`. It may raise `HeldError`."""
