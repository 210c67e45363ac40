"""All that is special about running a league: a run has a budget, and nobody rests or leaves."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, replace
from math import ceil, inf
from time import monotonic

from ..arena import Bot, Job
from ..formats import Pairing, next_league_pairing
from ..store.pairings import PairingRow
from .ladder import LadderMatchmaker, end_early, store_pairings
from .matchmaker import ReadyPairing
from .pairing_picker import Lineup
from .tournament import Tournament

_UNKNOWN_PAIR_S = 30.0
"""How long a pair of matches is taken to last, until a bot has been seen to play."""


@dataclass(frozen=True)
class Budget:
    """A run ends with whichever of these is used up first."""

    seconds: float = inf
    matches: int | None = None


@dataclass(kw_only=True)
class LeagueMatchmaker(LadderMatchmaker):
    budget: Budget
    _bots: Mapping[str, Bot] = field(default_factory=dict)
    _ends_at: float = inf
    _pairs: dict[str, int] = field(default_factory=dict)
    """How many pairs this run gives to each pairing that it has begun, by key."""
    _begun_at: dict[str, float] = field(default_factory=dict)
    _pair_s: dict[str, float] = field(default_factory=dict)
    """The shortest time that a pair has taken with each bot, start-up included."""

    async def prepare(self, tournament: Tournament) -> None:
        # An interrupted pairing goes on. Its short matches alone would be a biased sample.
        over = [seq for seq, row in tournament.pairings.items() if not _is_due(row, tournament)]
        await self.database.write(end_early, tournament.row, over)
        self._bots = await self.bots_for(tournament)
        self._ends_at = monotonic() + self.budget.seconds

    @property
    def is_out_of_time(self) -> bool:
        return monotonic() >= self._ends_at

    async def ready_pairings(
        self, tournament: Tournament, running: Mapping[int, Lineup], room: int
    ) -> AsyncIterator[ReadyPairing]:
        names = [name for name in self._bots if name not in tournament.disqualified]
        share = self._share(len(names) - 1) if len(names) > 1 else 0
        self.is_stuck = not (share or running)
        at_once = ceil(room / 2)  # The two legs of a pairing think at the same time.
        if share and len(running) < at_once:
            row = await self._next(tournament, names)
            left = (row.pairing.matches - row.played.tally.matches) // 2
            self._pairs[row.pairing.key] = int(min(share, left))
            self._begun_at[row.pairing.key] = monotonic()
            yield ReadyPairing(row, tuple(self._bots[n] for n in row.pairing.entrants), (), at_once)
            self.wake()

    def adapt(self, job: Job) -> Job:
        numbers = job.numbers[: self._pairs[job.pairing]]
        return replace(job, numbers=numbers, sets=min(job.sets, len(numbers)))

    async def after_play(self, tournament: Tournament, row: PairingRow) -> None:
        key = row.pairing.key
        pair_s = (monotonic() - self._begun_at.pop(key)) / max(self._pairs[key], 1)
        for name in row.pairing.entrants:
            self._pair_s[name] = min(pair_s, self._pair_s.get(name, inf))
        await super().after_play(tournament, row)

    def _fitted(self, pairing: Pairing) -> Pairing:
        """Shorten it to the time left, since all its matches may be dealt, and played, at once."""
        pair_s = sum(self._pair_s.get(name, _UNKNOWN_PAIR_S / 2) for name in pairing.entrants)
        pairs = min(pairing.matches / 2, (self._ends_at - monotonic()) / max(pair_s, 0.001))
        return replace(pairing, matches=2 * max(int(pairs), 1))

    def _share(self, opponents: int) -> float:
        """Return the most pairs for one more pairing, so that a short run is not spent on one."""
        if self.budget.matches is None:
            return inf
        pairs = self.budget.matches // 2
        return min(pairs - sum(self._pairs.values()), ceil(pairs / opponents))

    async def _next(self, tournament: Tournament, names: list[str]) -> PairingRow:
        for key, row in tournament.current.items():
            is_here = self._bots.keys() >= set(row.pairing.entrants)
            if key not in self._pairs and is_here and _is_due(row, tournament):
                return row
        results = tournament.ladder
        assert results
        ratings = await asyncio.to_thread(lambda: results.ratings)
        pairing = next_league_pairing(tournament.event.stages[0], results, names, ratings)
        [row] = await self.database.write(store_pairings, tournament, [self._fitted(pairing)], {})
        return row


def _is_due(row: PairingRow, league: Tournament) -> bool:
    return not (row.played.complete or row.is_ruled_out(league.row))
