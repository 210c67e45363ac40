"""All that is special about running a ladder: entrants join, and the free ones are paired."""

from __future__ import annotations

import asyncio
import contextlib
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic

from ..arena import Bot, Job
from ..events.event import Entry
from ..formats import Pairing, Played, next_ladder_pairing, pairing_key
from ..ratings import Tally, fit_ratings
from ..store import Connection, pairings, tournaments
from ..store.pairings import PairingRow
from .matchmaker import Matchmaker, ReadyPairing
from .pairing_picker import Lineup, weight
from .tournament import Tournament

LEAVE_MS = 5000
"""A ladder's pairing waits no longer than this for a bot that has gone."""
LONGEST_REST_S = 600
LONGEST_REMOTE_REST_S = 30
KEPT_LOGS = 20


@dataclass
class LadderMatchmaker(Matchmaker):
    """Each meeting of two bots tells less than the last, so they rest ever longer in between."""

    _last_met: dict[frozenset[str], float] = field(default_factory=dict)
    _tried: tuple[object, ...] = ()

    async def prepare(self, tournament: Tournament) -> None:
        for row in tournament.current.values():
            if not row.played.complete:
                await self.database.write(_end_early, row.seq)

    async def ready_pairings(
        self, tournament: Tournament, running: Mapping[int, Lineup], room: int
    ) -> AsyncIterator[ReadyPairing]:
        bots, names = await self.bots_for(tournament), set(tournament.event.names)
        present = [bot for bot in bots.values() if self.picker.is_present(bot)]
        if joining := [bot for bot in present if bot.name not in names]:
            await self.database.write(_join, tournament, joining)
        busy = {bot.name for lineup in running.values() for bot in lineup}
        free = {bot.name: bot for bot in present if bot.name not in busy}
        situation = (set(free), busy, monotonic() // 2)
        if len(free) < 2 or situation == self._tried:
            return
        room_left = room - sum(map(weight, running.values()))
        new = await asyncio.to_thread(self._choose, tournament, free, busy, room_left)
        self._tried = () if new else situation
        if new:
            for row in await self.database.write(_store, tournament, new):
                yield ReadyPairing(row, tuple(bots[n] for n in row.pairing.entrants), (), room)

    def adapt(self, job: Job) -> Job:
        return replace(job, no_show_ms=min(job.no_show_ms, LEAVE_MS), may_leave=True)

    async def after_play(self, tournament: Tournament, row: PairingRow) -> None:
        await self.database.write(_end_early, row.seq)
        data, entrants = self.database.folder, row.pairing.entrants
        await asyncio.to_thread(remove_old_logs, data, tournament, entrants)

    def _choose(
        self, tournament: Tournament, free: dict[str, Bot], busy: set[str], room: float
    ) -> list[Pairing]:
        stage, history, new = tournament.event.stages[0], list(tournament.history), []
        ratings = fit_ratings(tournament.counted_tallies)
        met = Counter(frozenset(played.pairing.entrants) for played in history)
        number = max((row.pairing.round for row in tournament.pairings.values()), default=0)
        while pairing := next_ladder_pairing(
            stage, history, list(free), tournament.disqualified, busy=busy, ratings=ratings
        ):
            two = frozenset(pairing.entrants)
            need = weight(tuple(free[name] for name in pairing.entrants))
            rest_s = rest_seconds(met[two], is_local=need == 1)
            if need > max(room, 0) or monotonic() < self._last_met.get(two, -rest_s) + rest_s:
                # A remote bot costs no room, and may yet be paired with another.
                del free[min(pairing.entrants[::-1], key=lambda name: not free[name].program)]
                continue
            number += 1
            new.append(replace(pairing, key=pairing_key(0, number, 1), round=number))
            history.append(Played(new[-1], Tally(pairing.entrants)))
            self._last_met[two], room = monotonic(), room - need
            for name in two:
                del free[name]
        return new


def rest_seconds(meetings: int, *, is_local: bool) -> float:
    """Bots that the host runs never leave, and would otherwise keep its cores busy for ever."""
    if is_local:
        return min(meetings**2, LONGEST_REST_S)
    return min(meetings / 10, LONGEST_REMOTE_REST_S)


def remove_old_logs(data: Path, ladder: Tournament, entrants: Iterable[str]) -> None:
    """Keep only the logs of each entrant's latest pairings, or a ladder would fill the disk."""
    rows = [row for _, row in sorted(ladder.pairings.items())]
    for name in entrants:
        own = [row for row in rows if name in row.pairing.entrants]
        # Still older ones went after earlier pairings.
        for row in own[-2 * KEPT_LOGS : -KEPT_LOGS]:
            folder = ladder.log_folder(data, row)
            for logs in folder.glob(f"{row.pairing.entrants.index(name) + 1}-*"):
                shutil.rmtree(logs, ignore_errors=True)
            with contextlib.suppress(OSError):  # The opponent's may still be there.
                folder.rmdir()


def _store(connection: Connection, ladder: Tournament, new: list[Pairing]) -> list[PairingRow]:
    revision = pairings.add(connection, ladder.row, new, own_secrets=True)
    return pairings.changed_since(connection, ladder.row.seq, revision - 1)


def _end_early(connection: Connection, pairing: int) -> None:
    """Let a pairing stand as far as it was played."""
    row = pairings.get(connection, pairing)
    if not row.played.complete:
        pairings.update(connection, row, matches=row.played.tally.matches)


def _join(connection: Connection, tournament: Tournament, bots: Collection[Bot]) -> None:
    entries = [Entry(bot.name, bot.mode, bot.account or bot.name) for bot in bots]
    event = replace(tournament.event, entries=(*tournament.event.entries, *entries))
    tournaments.update(connection, tournament.row.seq, event=event.to_json())
