"""How long matches are taking, for the time left."""

from __future__ import annotations


class Pace:
    """Measured from the first result, since the wait for that is start-up and unfinished matches.

    Matches that were dealt together end together, so it says nothing until it has watched for as
    long again.
    """

    def __init__(self, began_s: float) -> None:
        self._began_s = began_s
        self._first_s: float | None = None
        self._matches = 0

    def after(self, matches: int, now_s: float) -> float | None:
        """The seconds that a match takes, given that this many more have just ended."""
        if self._first_s is None:
            self._first_s = now_s
            return None
        self._matches += matches
        watched_s = now_s - self._first_s
        return watched_s / self._matches if watched_s >= self._first_s - self._began_s else None
