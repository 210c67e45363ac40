"""Tournaments under a real director and store, whose matches are played in this process."""

import asyncio
import random
from pathlib import Path

from sedma import Rules, Turn
from sedma_referee.arena import Arena, Bot, Result
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.bots.program import Program
from sedma_referee.director import local_tournaments, rulings
from sedma_referee.director.director import Director
from sedma_referee.director.tournament import Tournament
from sedma_referee.events.event import Entry, Event
from sedma_referee.events.mode import Mode
from sedma_referee.house import greedy
from sedma_referee.house import random as random_bot
from sedma_referee.store.origins import CommandOrigin
from sedma_referee.store.tournaments import Kind
from sedma_referee.table import Fault, FaultKind, Table
from tests.table.playing import turn_of

_BOTS = {"greedy": greedy.choose, "random": random_bot.choose}


def new_event(stages, bots, players=2, target=1, **fields):
    """`bots` has each name's way of playing: greedy, random or resigns. A number is that many."""
    if isinstance(bots, int):
        bots = {f"bot{n}": "random" if n % 2 else "greedy" for n in range(bots)}
    entries = tuple(Entry(name, Mode.LAUNCHED, source) for name, source in bots.items())
    return Event("Cup", tuple(stages), entries, Rules(players, target), **{"seed": "1"} | fields)


def play_match(job, number, leg, ways):
    seats = [bot.name for bot in job.seats(leg)]
    table = Table(job.rules, job.clock, job.secret, job.label(number), range(1, len(seats) + 1))
    record = table.record
    record.id, record.tournament = job.match_id(number, leg), job.tournament
    record.other_leg = job.match_id(number, 1 - leg) if job.duplicate else ""
    record.pairing = job.pairing
    record.seats.extend(seats)
    while table.winner is None:
        way = ways[seats[table.match.deal.seat]]
        if way == "resigns":
            table.forfeit(Fault(FaultKind.RESIGN, "It gave up."), 100)
        else:
            table.play(_BOTS[way](Turn(turn_of(table))), 100)
    return Result(record, leg, table.think_us_by_seat)


class InProcessCluster:
    """With `disorder` as a seed, a job's labels finish in a shuffled order.

    `before_label(job, number)` is awaited before each label is played.
    """

    def __init__(self, ways, concurrency=4, disorder=None, before_label=None):
        self.ways, self.concurrency = ways, concurrency
        self._chance = None if disorder is None else random.Random(disorder)
        self._before_label = before_label

    async def play(self, job, commit, draining):
        for start in range(0, len(job.numbers), 16):
            numbers = list(job.numbers[start : start + 16])
            if self._chance:
                self._chance.shuffle(numbers)
            commits = []
            try:
                for number in numbers:
                    if self._before_label:
                        await self._before_label(job, number)
                    legs = [play_match(job, number, leg, self.ways) for leg in job.legs(number)]
                    commits.append(asyncio.create_task(commit(number, legs)))
                    await asyncio.sleep(0)
                await asyncio.gather(*commits)
            finally:
                for task in commits:
                    task.cancel()
            if draining.is_set():
                return


class Organiser:
    """One stored tournament. Change `ways` to make an entrant play otherwise from now on."""

    def __init__(self, database, event):
        self.database = database
        self.ways = {entry.name: entry.source for entry in event.entries}
        with database.writing() as connection:
            secret = local_tournaments.new_secret(event)
            files = {name: {} for name in event.names}
            origin = CommandOrigin(base="", file="", seeded=True, sandbox=None, files=files)
            self.id = local_tournaments.create(connection, Kind.RUN, event, origin, secret).id
            rulings.change_state(connection, self.id, "start")

    @property
    def tournament(self):
        with self.database.reading() as connection:
            return Tournament.load(connection, self.id)

    @property
    def records(self):
        return list(self.tournament.records(self.database))

    @property
    def order(self):
        return [line.name for line in self.tournament.standings]

    def rule(self, ruling, *details):
        with self.database.writing() as connection:
            ruling(connection, self.id, *details)

    def play(self, **options):
        async def cast(_):
            program = Program("builtin", "unused", (), Path())
            return {name: Bot(name, Mode.LAUNCHED, program) for name in self.ways}

        async def direct():
            async with asyncio.timeout(100), Arena(1) as arena:
                cluster = InProcessCluster(self.ways, **options)
                await Director(self.database, arena, self.tournament, cast, cluster=cluster).run()

        run_loop(direct())
        return self.tournament
