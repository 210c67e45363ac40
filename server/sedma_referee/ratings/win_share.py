"""The share of its matches that an entrant won."""

from collections.abc import Iterable
from typing import NamedTuple

from .difference import elo_difference
from .elo import expected_score
from .tally import Tally


class WinShare(NamedTuple):
    """The share is in percent, and `low` and `high` are the ends of its 95% interval."""

    matches: int
    wins: int
    percent: float
    low: float
    high: float


def win_share(name: str, tallies: Iterable[Tally]) -> WinShare | None:
    """Sum up tallies that all have the entrant. Return None if it has neither won nor lost."""
    wins, losses, pairs = 0, 0, [0, 0, 0]
    for tally in tallies:
        place = tally.entrants.index(name)
        wins, losses = wins + tally.totals[place].wins, losses + tally.totals[place].losses
        own = tally.pairs[::-1] if place % 2 else tally.pairs
        pairs = [earlier + more for earlier, more in zip(pairs, own, strict=True)]
    if not (matches := wins + losses):
        return None
    # The legs of a pair share their luck, so the pair is the unit wherever all matches have one.
    lead = elo_difference(pairs if 2 * sum(pairs) == matches else (losses, wins))
    percent = 100 * wins / matches
    low, high = 100 * expected_score(lead.low), 100 * expected_score(lead.high)
    return WinShare(matches, wins, percent, min(low, percent), max(high, percent))
