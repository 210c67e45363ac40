"""All that is special about running a ladder: entrants join, and the free ones are paired."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field, replace
from time import monotonic

from ..arena import Bot, Job
from ..events.event import Entry
from ..formats import LadderResults, Meeting, Pairing, Played, Upload, next_ladder_pairing
from ..ratings import Rating, Tally
from ..store import Connection, ladders, pairings, tournaments
from ..store.pairings import PairingRow
from ..store.tournaments import TournamentRow
from .log_folders import remove_old_logs
from .matchmaker import Matchmaker, ReadyPairing
from .pairing_picker import Lineup, weight
from .tournament import Tournament

LEAVE_MS = 5000
"""A ladder's pairing waits no longer than this for a bot that has gone."""
LONGEST_REST_S = 600
LONGEST_REMOTE_REST_S = 30
_MEETINGS_FOR_EACH_PAIRING = 200
"""Ratings are fitted afresh only so often that a pairing pays for this many meetings."""


@dataclass
class LadderMatchmaker(Matchmaker):
    """Each meeting of two bots tells less than the last, so they rest ever longer in between."""

    _last_met: dict[frozenset[str], float] = field(default_factory=dict)
    _tried: tuple[object, ...] = ()
    _ratings: Mapping[str, Rating] = field(default_factory=dict)
    _rated_at: tuple[int, int] | None = None

    async def prepare(self, tournament: Tournament) -> None:
        await self.database.write(end_early, tournament.row, list(tournament.pairings))

    async def ready_pairings(
        self, tournament: Tournament, running: Mapping[int, Lineup], room: int
    ) -> AsyncIterator[ReadyPairing]:
        bots, names = await self.bots_for(tournament), set(tournament.event.names)
        present = [bot for bot in bots.values() if self.picker.is_present(bot)]
        if joining := [bot for bot in present if bot.name not in names]:
            await self.database.write(_join, tournament, joining)
        assert tournament.ladder
        results = tournament.ladder
        digests = {b.name: b.program.digest for b in present if b.program and b.mode.is_hosted}
        if changed := sorted(digests.items() - results.current.items()):
            uploads = [Upload(results.last_round + 1, name, digest) for name, digest in changed]
            await self.database.write(ladders.add_uploads, tournament.row, uploads)
            results, self._tried = replace(results, current={**results.current, **digests}), ()
            self._ratings = {n: r for n, r in self._ratings.items() if n not in dict(changed)}
        busy = {bot.name for lineup in running.values() for bot in lineup}
        free = {bot.name: bot for bot in present if bot.name not in busy}
        situation = (set(free), busy, monotonic() // 2)
        if len(free) < 2 or situation == self._tried:
            return
        room_left = room - sum(map(weight, running.values()))
        new = await asyncio.to_thread(self._choose, tournament, results, free, busy, room_left)
        self._tried = () if new else situation
        if new:
            for row in await self.database.write(store_pairings, tournament, new, digests):
                yield ReadyPairing(row, tuple(bots[n] for n in row.pairing.entrants), (), room)

    def adapt(self, job: Job) -> Job:
        return replace(job, no_show_ms=min(job.no_show_ms, LEAVE_MS), may_leave=True)

    async def after_play(self, tournament: Tournament, row: PairingRow) -> None:
        await self.database.write(end_early, tournament.row, [row.seq])
        entrants = row.pairing.entrants
        await asyncio.to_thread(remove_old_logs, self.database, tournament.row, entrants)

    def _choose(
        self,
        tournament: Tournament,
        results: LadderResults,
        free: dict[str, Bot],
        busy: set[str],
        room: float,
    ) -> list[Pairing]:
        stage, new = tournament.event.stages[0], []
        ratings = self._recent_ratings(results, tournament.row.rulings)
        while pairing := next_ladder_pairing(
            stage, results, list(free), busy=busy, ratings=ratings
        ):
            two = frozenset(pairing.entrants)
            need = weight(tuple(free[name] for name in pairing.entrants))
            rest_s = rest_seconds(results.pairings_between(*two), is_local=need == 1)
            if need > max(room, 0) or monotonic() < self._last_met.get(two, -rest_s) + rest_s:
                # A remote bot costs no room, and may yet be paired with another.
                del free[min(pairing.entrants[::-1], key=lambda name: not free[name].program)]
                continue
            new.append(pairing)
            digests = [results.version_of(name).digest for name in pairing.entrants]
            played = Played(pairing, Tally(pairing.entrants))
            results = results.adding([Meeting.of(played, digests)])
            self._last_met[two], room = monotonic(), room - need
            for name in two:
                del free[name]
        return new

    def _recent_ratings(self, results: LadderResults, rulings: int) -> Mapping[str, Rating]:
        lasting = len(results.meetings) // _MEETINGS_FOR_EACH_PAIRING
        rated = self._rated_at
        if not rated or rated[0] != rulings or results.last_round >= rated[1] + lasting:
            self._ratings, self._rated_at = results.ratings, (rulings, results.last_round)
        return self._ratings


def rest_seconds(meetings: int, *, is_local: bool) -> float:
    """Bots that the host runs never leave, and would otherwise keep its cores busy for ever."""
    if is_local:
        return min(meetings**2, LONGEST_REST_S)
    return min(meetings / 10, LONGEST_REMOTE_REST_S)


def store_pairings(
    connection: Connection, ladder: Tournament, new: list[Pairing], digests: Mapping[str, str]
) -> list[PairingRow]:
    revision = pairings.add(connection, ladder.row, new, own_secrets=True, digests=digests)
    return pairings.changed_since(connection, ladder.row.seq, revision - 1)


def end_early(connection: Connection, ladder: TournamentRow, ended: list[int]) -> None:
    """Let these pairings stand as far as they were played, and add them to the ladder's sums."""
    for seq in ended:
        row = pairings.get(connection, seq)
        if not (row.played.complete or row.void_reason):
            pairings.update(connection, row, matches=row.played.tally.matches)
    ladders.settle(connection, ladder)


def _join(connection: Connection, tournament: Tournament, bots: Collection[Bot]) -> None:
    entries = [Entry(bot.name, bot.mode, bot.account or bot.name) for bot in bots]
    event = replace(tournament.event, entries=(*tournament.event.entries, *entries))
    tournaments.update(connection, tournament.row.seq, event=event.to_json())
