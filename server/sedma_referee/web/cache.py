"""Work that all who look at a tournament share, so that a crowd costs little more than one."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic, thread_time
from typing import Any, NamedTuple, TypeVar

from ..director.tournament import Tournament
from ..store.tournaments import State, TournamentRow

_FRESH_S = 1.0
_SHARE_OF_A_CORE = 0.05
_MOST = 64

_T = TypeVar("_T")


class _Entry(NamedTuple):
    row: TournamentRow
    fresh_until: float
    value: Any


class PageCache:
    """It knows nothing of callers: ask it only about a tournament that the caller may see."""

    def __init__(self) -> None:
        self._kept: dict[object, _Entry] = {}

    def recent(self, make: Callable[..., _T], tournament: Tournament, *more: object) -> _T:
        """`make(tournament, *more)`. During play it may lag: the costlier it is, the longer."""
        row, key = tournament.row, (make, tournament.id, more)
        kept = self._kept.get(key)
        if kept is None or not _will_do(kept, row):
            began = thread_time()
            value = make(tournament, *more)
            fresh_s = max(_FRESH_S, (thread_time() - began) / _SHARE_OF_A_CORE)
            if len(self._kept) >= _MOST:
                self._kept.clear()
            kept = self._kept[key] = _Entry(row, monotonic() + fresh_s, value)
        made: _T = kept.value
        return made


def _will_do(kept: _Entry, row: TournamentRow) -> bool:
    is_only_play = row.state == State.RUNNING and kept.row.rulings == row.rulings
    return kept.row.revision == row.revision or (is_only_play and monotonic() < kept.fresh_until)
