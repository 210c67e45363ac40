"""The ways in which a cluster can fail to play a pairing."""

from ..errors import SedmaError
from ..text import printable

EVERY_BOT = ""


class HeldError(SedmaError):
    """The pairing cannot be played until the organiser has looked into it. It has no result."""


class UnfitWorkerError(Exception):
    """One worker cannot play this entrant's bot, or any bot. Another worker may be able to."""

    def __init__(self, worker: str, cause: str, entrant: str = EVERY_BOT) -> None:
        super().__init__(printable(f"the worker {worker} cannot play: {cause[:1000]}"))
        self.worker, self.entrant = worker, entrant
