"""How long matches are taking, for the time left."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..formats import Played

_GRACE_S = 10.0
"""How much later than expected a result may be, before the time left is no longer known."""


class Pace:
    """The time that a match takes, measured from the first result to leave out the start-up.

    Matches that were dealt together end together, so the pace is unknown until as much time has
    passed after the first result as before it.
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


@dataclass
class _PairingProgress:
    entrants: Sequence[str]
    matches: int
    matches_left: int
    began_s: float
    heard_s: float
    """This is when the pairing last gave a result, or else when it began."""
    pace: Pace
    match_s: float | None = None


class Forecast:
    """The time left, when some entrants are far slower than others.

    Quick pairings end first, so the overall pace says little about what is left. Each pairing is
    therefore expected to go at the pace of its slowest entrant, and an entrant's pace is that of
    its quickest pairing.
    """

    def __init__(self, began_s: float) -> None:
        self._overall = Pace(began_s)
        self._overall_s: float | None = None
        self._entrant_s: dict[str, float] = {}
        self._running: dict[int, _PairingProgress] = {}
        self._heard_s = began_s

    def begin(self, seq: int, played: Played, now_s: float) -> None:
        left = _matches_left(played)
        self._running[seq] = _PairingProgress(
            played.pairing.entrants, left, left, now_s, now_s, Pace(now_s)
        )

    def end(self, seq: int) -> None:
        self._running.pop(seq, None)

    def count(self, ended: dict[int, int], now_s: float) -> None:
        """Take note of how many matches of each pairing have just ended."""
        self._heard_s = now_s
        self._overall_s = self._overall.after(sum(ended.values()), now_s)
        for seq in ended.keys() & self._running.keys():
            each = self._running[seq]
            each.matches_left, each.heard_s = each.matches_left - ended[seq], now_s
            each.match_s = each.pace.after(ended[seq], now_s)
            if each.matches_left <= 0 < each.matches:
                _keep_least(self._entrant_s, each.entrants, (now_s - each.began_s) / each.matches)

    def match_seconds(
        self, waiting: Iterable[Played], matches_left: int, now_s: float
    ) -> float | None:
        """The time left for each match that is left, or None if there is no telling.

        Matches that are neither running nor in `waiting` are expected to go at the overall pace.
        """
        if not self._overall_s or (not self._running and now_s - self._heard_s > _GRACE_S):
            return None
        at_once = max(len(self._running), 1)
        usual_s = self._overall_s * at_once
        paces = self._entrant_paces()

        def expected(entrants: Sequence[str]) -> float:
            return max(paces.get(name, usual_s) for name in entrants)

        # The matches and the seconds that each pairing has left.
        work: list[tuple[int, float]] = []
        for each in self._running.values():
            match_s = each.match_s or expected(each.entrants)
            if each.match_s is None:
                due_s = each.began_s + match_s * each.matches
            else:
                due_s = each.heard_s + match_s * each.matches_left
            if now_s - due_s > _GRACE_S + (due_s - each.began_s) / 4:
                return None
            work.append((each.matches_left, max(due_s - now_s, 0)))
        for played in waiting:
            left = _matches_left(played)
            work.append((left, left * expected(played.pairing.entrants)))
        seconds = [pairing_s for _, pairing_s in work]
        others = max(matches_left - sum(matches for matches, _ in work), 0)
        total_s = max([sum(seconds) / at_once, *seconds]) + others * self._overall_s
        return max(total_s / max(matches_left, 1), self._overall_s)

    def _entrant_paces(self) -> dict[str, float]:
        """A slow entrant's first pairing counts long before it has ended."""
        paces = dict(self._entrant_s)
        for each in self._running.values():
            if each.match_s is not None:
                _keep_least(paces, each.entrants, each.match_s)
        return paces


def _keep_least(paces: dict[str, float], entrants: Sequence[str], match_s: float) -> None:
    for name in entrants:
        paces[name] = min(match_s, paces.get(name, match_s))


def _matches_left(played: Played) -> int:
    return played.pairing.matches - played.tally.matches
