"""Sharing out the cores: which waiting pairings begin now, and with how many processes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from time import monotonic

from ..arena import Arena, Bot
from ..store.pairings import PairingRow
from .tournament import Tournament

Lineup = tuple[Bot, ...]

_LOOK_AHEAD = 4000
_MOST_PER_REMOTE_BOT = 4
_LONGEST_STEP_S = 2.0
RECONNECTING_S = 5.0
"""After a restart or a stall, kits need a few tries to come back, however short `no_show` is."""


def weight(lineup: Lineup) -> float:
    """Return the share of a core that a pairing needs. Against a remote bot, ours mostly wait."""
    local = [bot.program is not None for bot in lineup]
    return 1.0 if all(local) else 0.25 if any(local) else 0.0


def label_count(matches: int, duplicate: bool) -> int:
    return matches // 2 if duplicate else matches


def process_sets(concurrency: int, pairings_at_once: int, labels: int) -> int:
    """Return how many sets of processes each pairing needs for that many bots to be thinking."""
    return max(1, min(math.ceil(concurrency / (2 * pairings_at_once)), labels))


def first_processes(tournament: Tournament, concurrency: int) -> int:
    """Return how many processes a director first starts for a tournament of launched bots."""
    played = {(p.pairing.key, p.pairing.entrants): p.tally.matches for p in tournament.history}
    left = (p.matches - played.get((p.key, p.entrants), 0) for p in tournament.plan.pairings)
    event, first = tournament.event, [matches for matches in left if matches > 0][:concurrency]
    sets = (process_sets(concurrency, len(first), label_count(n, event.duplicate)) for n in first)
    return sum(sets) * 2 * event.rules.players


class PairingPicker:
    def __init__(self, arena: Arena, purpose: str, no_show_s: float, *, is_resumed: bool) -> None:
        self._arena = arena
        self._purpose = purpose
        self._no_show_s = no_show_s
        self._awaited: dict[tuple[int, str], float] = {}
        """For how long each pairing has waited for each entrant who is not connected."""
        self._looked_at = monotonic()
        self._patient_until = self._looked_at + RECONNECTING_S * is_resumed

    def is_present(self, bot: Bot) -> bool:
        if bot.program is not None or bot.mode.is_person:
            return True
        return self._arena.lobby.is_online(bot.account, self._purpose)

    def pick(
        self,
        waiting: Collection[PairingRow],
        bots: Mapping[str, Bot],
        running: Iterable[Lineup],
        room: float,
    ) -> Iterator[tuple[PairingRow, Lineup]]:
        """Yield the pairings to begin, each with those of its bots that did not show up."""
        absent = {name for name, bot in bots.items() if not self.is_present(bot)}
        rows = list(islice(waiting, _LOOK_AHEAD))
        self._count_absences(rows, absent)
        busy: Counter[str] = Counter()
        for lineup in running:
            busy.update(bot.name for bot in lineup)
            room -= weight(lineup)

        def delay(row: PairingRow) -> float:
            # A slow bot is given a second pairing last, so that it holds up only its own.
            pace_s = self._arena.pace_s
            return sum(busy[name] * pace_s.get(name, 1.0) for name in row.pairing.entrants)

        ready = {row.seq: row for row in rows if absent.isdisjoint(row.pairing.entrants)}
        for idle_only in (True, False):
            for row in sorted(ready.values(), key=delay):
                lineup = tuple(bots[name] for name in row.pairing.entrants)
                engaged = [bot for bot in lineup if busy[bot.name]]
                if weight(lineup) > max(room, 0) or (engaged and idle_only):
                    continue
                if all(self._can_take_more(bot, busy[bot.name]) for bot in engaged):
                    busy.update(row.pairing.entrants)
                    room -= weight(lineup)
                    yield ready.pop(row.seq), ()
        if not ready and self._looked_at >= self._patient_until:
            # Last, so that a late bot has had all the time that there was.
            for row in rows:
                missing = [name for name in row.pairing.entrants if name in absent]
                waited = [self._awaited[row.seq, name] for name in missing]
                if missing and min(waited) >= self._no_show_s:
                    yield row, tuple(bots[name] for name in missing)

    def _can_take_more(self, bot: Bot, pairings: int) -> bool:
        return bot.program is not None or (
            pairings < _MOST_PER_REMOTE_BOT
            and self._arena.lobby.free_player(bot.account, self._purpose) is not None
        )

    def _count_absences(self, rows: Iterable[PairingRow], absent: set[str]) -> None:
        # A longer step means that the server was not running, which is no bot's fault.
        before, self._looked_at = self._looked_at, monotonic()
        step = min(self._looked_at - before, _LONGEST_STEP_S)
        if self._looked_at - before > _LONGEST_STEP_S:
            self._patient_until = self._looked_at + RECONNECTING_S
        self._awaited = {
            (row.seq, name): self._awaited.get((row.seq, name), -step) + step
            for row in rows
            for name in row.pairing.entrants
            if name in absent
        }
