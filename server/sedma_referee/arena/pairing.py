"""Playing one job: seating its matches as there is room, and handing on their results."""

from __future__ import annotations

import asyncio
import math
from collections import deque
from dataclasses import dataclass, field
from functools import partial

from sedma.v1.records_pb2 import BotRecord

from .. import __version__
from ..logs import log
from ..table import Fault, FaultKind, Table
from ..text import format_duration, slug, timestamp
from .frame_queue import FrameQueue
from .job import PRACTICE, Bot, Commit, Failures, Job, Result
from .launched_player import LaunchedPlayer
from .live_match import LiveMatch
from .lobby import Lobby
from .player import Player
from .resources import ArenaResources
from .slots import Share

_ADVICE_LABELS, _ADVICE_TURNS, _QUICK_S = 10, 200, 0.002
_SPARE_WINDOW = 8
_FORFEIT_WINDOW = 512
"""Matches that are forfeited undealt take no time, so many must share each commit."""


@dataclass(eq=False)
class _Leg:
    """One seating of the entrants, with a process of its own in each seat that is launched."""

    index: int
    bots: list[Bot]
    launched: dict[int, LaunchedPlayer] = field(default_factory=dict)
    backlog: deque[int] = field(default_factory=deque)
    tables: int = 0


@dataclass(eq=False)
class _Set:
    """Both seatings. `open` counts the labels that it has taken and that are not yet committed."""

    legs: list[_Leg]
    open: int = 0


class PairingRun:
    def __init__(
        self, arena: ArenaResources, lobby: Lobby, job: Job, commit: Commit, draining: asyncio.Event
    ) -> None:
        self.job = job
        self.matches: dict[LiveMatch, None] = {}
        self._arena, self._lobby = arena, lobby
        self._commit = commit
        self._draining = draining
        self._purpose = PRACTICE if job.is_practice else job.tournament
        self._numbers = deque(job.numbers)
        self._most_tables = min(job.max_tables, math.ceil(len(job.numbers) / job.sets))
        self._results: dict[int, list[Result]] = {}
        self._out = dict(job.failures.verdicts)
        """Entrants that forfeit the rest of the pairing, and why."""
        self._reported: set[tuple[str, str]] = set()
        self._changed = asyncio.Event()
        self._tasks = asyncio.TaskGroup()
        self._log = log.bind(tournament=job.tournament, pairing=job.pairing)
        remote = (bot for bot in job.lineup if not (bot.program or bot.mode.is_person))
        self._absences = {bot: partial(self._no_show, bot) for bot in remote}
        self._absent: set[Bot] = set()
        self._share = Share(job.is_practice)
        self._sets = [self._new_set(number) for number in range(job.sets)]
        self._launched = [p for s in self._sets for leg in s.legs for p in leg.launched.values()]
        for bot in job.no_shows:
            self._no_show(bot)

    async def play(self) -> None:
        for bot in self._absences:
            self._lobby.listen(bot.account, self._changed.set)
        try:
            async with self._tasks:
                helpers = [self._tasks.create_task(p.supervise()) for p in self._launched]
                helpers.append(self._tasks.create_task(self._heed_draining()))
                try:
                    await self._seat_matches()
                finally:
                    self.abandon()
                    for helper in helpers:
                        helper.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            for bot, alarm in self._absences.items():
                self._lobby.unlisten(bot.account, self._changed.set)
                self._arena.clock.clear_alarm(alarm)

    def failures(self) -> Failures:
        if self._out:
            return Failures(verdicts=dict(self._out))
        strikes = dict(self.job.failures.strikes)
        for leg in (leg for each in self._sets for leg in each.legs):
            strikes |= {(leg.index, seat): player.strikes for seat, player in leg.launched.items()}
        return Failures({place: count for place, count in strikes.items() if count})

    def abandon(self) -> None:
        while self.matches:
            self.matches.popitem()[0].abandon("The referee stopped this pairing.")

    def _new_set(self, number: int) -> _Set:
        legs = [_Leg(index, self.job.seats(index)) for index in (0, 1)]
        # A single match has one seating, and the other needs no processes.
        for leg in legs:
            if not any(leg.index in self.job.legs(label) for label in self.job.numbers):
                continue
            frame_queue = FrameQueue(self._arena.slots, self._share)
            for seat, bot in enumerate(leg.bots):
                if bot.program is not None and not (self.job.no_shows or self._out):
                    log_file = self.job.logs / log_name(self.job, bot, seat, number)
                    leg.launched[seat] = LaunchedPlayer(
                        self._arena,
                        bot,
                        frame_queue,
                        log_file,
                        self._on_process,
                        self.job.startup_s,
                        self.job.max_tables,
                    )
                    leg.launched[seat].strikes = self.job.failures.strikes.get((leg.index, seat), 0)
        return _Set(legs)

    async def _heed_draining(self) -> None:
        await self._draining.wait()
        self._take_no_more()

    def _take_no_more(self) -> None:
        """Let what has been dealt be played out, second legs included, and begin nothing else."""
        self._numbers.clear()
        for each in self._sets:
            undealt = {n for leg in each.legs for n in leg.backlog if n not in self._results}
            each.open -= len(undealt)
            for leg in each.legs:
                leg.backlog = deque(n for n in leg.backlog if n not in undealt)
        self._changed.set()

    async def _seat_matches(self) -> None:
        while self._numbers or any(each.open for each in self._sets):
            self._changed.clear()
            self._mind_absences()
            if all(player.has_started or player.verdict for player in self._launched):
                for each in self._sets:
                    self._fill(each)
            await self._changed.wait()

    def _fill(self, each: _Set) -> None:
        # The window keeps one leg from outrunning the other, and both from outrunning the disk.
        spare = _FORFEIT_WINDOW if self._out else _SPARE_WINDOW
        window = 2 * max(map(self._capacity, each.legs)) + spare
        while True:
            for leg in each.legs:
                while leg.backlog and self._begin(each, leg, leg.backlog[0]):
                    leg.backlog.popleft()
            has_room = any(
                not leg.backlog and leg.tables < self._capacity(leg) for leg in each.legs
            )
            if not (has_room and self._numbers and each.open < window):
                return
            number = self._numbers.popleft()
            each.open += 1
            for index in self.job.legs(number):
                each.legs[index].backlog.append(number)

    def _capacity(self, leg: _Leg) -> int:
        return min([self._most_tables, *(player.max_tables for player in leg.launched.values())])

    def _begin(self, each: _Set, leg: _Leg, number: int) -> bool:
        """Start a match, or forfeit it if an entrant is out. Says no if there is no room yet."""
        if self._out:
            # When both sides are out, each loses the leg in which it would have led.
            seat = next(seat for seat, bot in enumerate(leg.bots) if bot.name in self._out)
            table = self._new_table(leg, number, [BotRecord(mode=bot.mode) for bot in leg.bots])
            table.forfeit_undealt(seat, self._out[leg.bots[seat].name])
            self._hand_on(each, leg, number, table)
            return True
        players = self._find_players(leg) if leg.tables < self._capacity(leg) else None
        if players is None:
            return False
        table = self._new_table(leg, number, [player.about for player in players])
        match = LiveMatch(table, players, partial(self._on_result, each, leg, number))
        leg.tables += 1
        self.matches[match] = None
        match.pass_turn()
        return True

    def _find_players(self, leg: _Leg) -> list[Player] | None:
        remote = {}
        for bot in self._absences:
            if (player := self._lobby.free_player(bot.account, self._purpose)) is None:
                return None
            remote[bot] = player
        for player in remote.values():
            player.tables += 1
        return [
            leg.launched.get(seat) or remote.get(bot) or self._lobby.people[bot.name]
            for seat, bot in enumerate(leg.bots)
        ]

    def _new_table(self, leg: _Leg, number: int, bots: list[BotRecord]) -> Table:
        job = self.job
        ids = self._arena.table_ids.take(len(bots))
        table = Table(job.rules, job.clock, job.secret, job.label(number), ids)
        record = table.record
        record.id = job.match_id(number, leg.index)
        record.other_leg = job.match_id(number, 1 - leg.index) if job.duplicate else ""
        record.tournament, record.pairing = job.tournament, job.pairing
        record.seats.extend(bot.name for bot in leg.bots)
        record.bots.extend(bots)
        record.referee_version = __version__
        record.started_at = timestamp()
        self._results.setdefault(number, [])
        return table

    def _on_result(self, each: _Set, leg: _Leg, number: int, match: LiveMatch) -> None:
        leg.tables -= 1
        del self.matches[match]
        record = match.table.record
        for fault in record.faults:
            self._report(match.players[fault.seat], fault.kind, fault.explanation, record.id)
        self._advise_more_tables(leg)
        self._hand_on(each, leg, number, match.table)

    def _advise_more_tables(self, leg: _Leg) -> None:
        """Say once that a bot's single table, and nobody's thinking, is what makes play slow."""
        players, job = leg.launched.values(), self.job
        if self._arena.is_public or job.max_tables == 1 or len(self._numbers) < _ADVICE_LABELS:
            return
        if all(bot.program and not bot.program.is_stdio for bot in job.lineup) and all(
            each.pace.turns > _ADVICE_TURNS and each.pace.usual_s < _QUICK_S for each in players
        ):
            for name in sorted(
                {p.name for p in players if p.max_tables == 1} - self._arena.advised
            ):
                self._arena.advised.add(name)
                log.warning(
                    f"{name} is quick, but plays one table at a time, and that is what makes this "
                    "slow. If it keeps nothing between turns, or keeps it for each table apart, "
                    "claim more: in Python, sedma.run(choose, max_tables=64)."
                )

    def _hand_on(self, each: _Set, leg: _Leg, number: int, table: Table) -> None:
        table.record.ended_at = timestamp()
        self._arena.matches_ended += 1
        self._arena.faults.update(fault.kind for fault in table.record.faults)
        results = self._results[number]
        results.append(Result(table.record, leg.index, table.think_us_by_seat))
        if len(results) == len(self.job.legs(number)):
            del self._results[number]
            results.sort(key=lambda result: result.leg)
            storing = self._store(each, number, results)
            try:
                self._tasks.create_task(storing)
            except RuntimeError:  # The job has been cancelled, and this label will be played again.
                storing.close()
        self._changed.set()

    async def _store(self, each: _Set, number: int, results: list[Result]) -> None:
        await self._commit(number, results)
        each.open -= 1
        self._changed.set()

    def _on_process(self, player: LaunchedPlayer) -> None:
        if player.is_being_replaced:
            news = "a bot's process is being replaced"
            self._log.info(news, entrant=player.name, cause=player.cause)
        if player.verdict is not None and player.name not in self._out:
            self._out[player.name] = player.verdict
            self._log.warning(player.verdict.explanation, entrant=player.name, **player.output())
            self._reported.add((player.name, player.verdict.kind))
            for twin in self._launched:
                if twin.name == player.name:
                    twin.give_up(player.verdict)
        elif (fault := player.unrecorded) and (player.name, fault.kind) not in self._reported:
            self._reported.add((player.name, fault.kind))
            self._log.warning(fault.explanation, entrant=player.name, **player.output())
        self._changed.set()

    def _report(self, player: Player, kind: str, explanation: str, match_id: str) -> None:
        """Warn of each bot's first fault of each kind. The standings count the rest."""
        is_first = (player.name, kind) not in self._reported
        self._reported.add((player.name, kind))
        bound = self._log.bind(entrant=player.name, match=match_id, fault=kind)
        if self._arena.is_public:
            # The explanation may name a card of a match that is not yet committed.
            bound.info("a match was forfeited")
        elif is_first:
            bound.warning(explanation, **player.output())
        else:
            bound.info(explanation)

    def _mind_absences(self) -> None:
        for bot, alarm in self._absences.items():
            if self._lobby.is_online(bot.account, self._purpose):
                self._absent.discard(bot)
                self._arena.clock.clear_alarm(alarm)
            elif bot not in self._absent:
                self._absent.add(bot)
                self._arena.clock.set_alarm(alarm, self.job.no_show_ms / 1000)

    def _no_show(self, bot: Bot) -> None:
        if bot.name in self._out:
            return
        if self.job.may_leave:
            self._take_no_more()
            return
        limit = format_duration(self.job.no_show_ms / 1000)
        story = f"{bot.name} was not connected for {limit}, and forfeits the rest of the pairing."
        self._out[bot.name] = Fault(FaultKind.NO_SHOW, story)
        self._log.warning(story, entrant=bot.name)
        self._changed.set()


def log_name(job: Job, bot: Bot, seat: int, set_number: int) -> str:
    """A log's place in its pairing's folder. The number tells apart names that simplify alike."""
    folder = f"{job.lineup.index(bot) + 1}-{slug(bot.name, 'bot')}"
    return f"{folder}/seat{seat}{f'-{set_number + 1}' if set_number else ''}.log"
