"""Running a ladder: entrants join it, and those who are free are paired."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from time import monotonic

from ..arena import Bot
from ..events.event import Entry
from ..events.mode import Mode
from ..formats import Pairing, Played, next_ladder_pairing, pairing_key
from ..ratings import Tally, fit_ratings
from ..store import Connection, Database, pairings, tournaments
from .pairing_picker import Lineup, weight
from .tournament import Tournament

LEAVE_MS = 5000
"""A ladder's pairing waits no longer than this for a bot that has gone."""
LONGEST_REST_S = 600
LONGEST_REMOTE_REST_S = 30


class Ladder:
    """Each meeting of two bots tells less than the last, so they rest ever longer in between."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_met: dict[frozenset[str], float] = {}
        self._tried: tuple[object, ...] = ()

    async def pair(
        self,
        tournament: Tournament,
        present: Mapping[str, Bot],
        running: Collection[Lineup],
        room: float,
    ) -> None:
        """Store the newcomers, and new pairings for as many of those present as there is room."""
        names = set(tournament.event.names)
        if joining := [bot for bot in present.values() if bot.name not in names]:
            await self._database.write(_join, tournament, joining)
        busy = {bot.name for lineup in running for bot in lineup}
        free = {name: bot for name, bot in present.items() if name not in busy}
        situation = (set(free), busy, monotonic() // 2)
        if len(free) < 2 or situation == self._tried:
            return
        room -= sum(map(weight, running))
        new = await asyncio.to_thread(self._choose, tournament, free, busy, room)
        self._tried = () if new else situation
        if new:
            await self._database.write(pairings.add, tournament.row, new, own_secrets=True)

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


def _join(connection: Connection, tournament: Tournament, bots: Collection[Bot]) -> None:
    entries = [
        Entry(bot.name, Mode.HOSTED if bot.program else Mode.REMOTE, bot.account or bot.name)
        for bot in bots
    ]
    event = replace(tournament.event, entries=(*tournament.event.entries, *entries))
    tournaments.update(connection, tournament.row.seq, event=event.to_json())
