"""Stores filled without any bot: a few real matches are copied, with winners drawn by strength."""

import random
from functools import cache

from sedma import Rules
from sedma.v1.records_pb2 import MatchRecord
from sedma_referee.director.locks import only_process
from sedma_referee.director.results import new_match
from sedma_referee.director.tournament import Tournament
from sedma_referee.events.event import Entry, Event
from sedma_referee.events.mode import Mode
from sedma_referee.formats import Pairing, Upload, pairing_key
from sedma_referee.ratings import MatchOutcome, expected_score
from sedma_referee.records.outcomes import think_us_by_seat
from sedma_referee.store import ladders, matches, pairings, tournaments
from sedma_referee.store.origins import CommandOrigin
from sedma_referee.store.tournaments import Kind, State
from sedma_referee.table import Fault, FaultKind
from tests.table.playing import CLOCK, SECRET, new_table, play_on

ORIGIN = CommandOrigin(base="", file="", seeded=True, sandbox=None, files={})

FORFEIT_SHARE = 0.01


@cache
def samples(rules):
    """Matches by whether they were forfeited, and then by the side that won."""
    found = {}
    for seed in range(100):
        table = play_on(
            new_table(rules, label=f"sample-{seed}"), seed, 9 + seed if seed % 2 else None
        )
        if table.winner is None:
            table.forfeit(Fault(FaultKind.TIMEOUT, "No answer came in time."), 1_200_000)
        match = new_match(table.record, 0, think_us_by_seat(table.record))
        found.setdefault((table.record.forfeit, table.winner), match)
        if len(found) == 4:
            return found
    raise AssertionError("some kind of match never came up")


class Filler:
    """Plays a tournament as its director would, one step at a time. Earlier names are stronger."""

    def __init__(self, database, name, stages, names, rules=None, mode=Mode.LAUNCHED):
        self.database, self.chance, self.rules = (
            database,
            random.Random(0),
            rules or Rules(target=3),
        )
        self.elo = {each: -500 * place / len(names) for place, each in enumerate(names)}
        entries = tuple(Entry(each, mode, "random") for each in names)
        event = Event(name, tuple(stages), entries, self.rules, CLOCK).to_json()
        with database.writing() as connection:
            self.row = tournaments.create(
                connection,
                name,
                name=name,
                kind=Kind.RUN,
                event=event,
                secret=SECRET,
                origin=ORIGIN,
            )
        self.set_state(State.RUNNING)

    def set_state(self, state):
        with self.database.writing() as connection:
            tournaments.set_state(connection, tournaments.get(connection, self.row.id), state)

    def held(self):
        """Hold the lock that a command would, without which the pages soon say it is paused."""
        return only_process(self.database.folder, self.row.id, "it is held already")

    def rule(self, ruling, *details):
        with self.database.writing() as connection:
            ruling(connection, self.row.id, *details)

    def play_all(self):
        while self.play_planned():
            pass
        self.set_state(State.FINISHED)

    def play_planned(self, most=None):
        """Play pairings whose entrants are known now. Says whether there were any."""
        with self.database.writing() as connection:
            now = Tournament.load(connection, self.row.id)
            if new := [each for each in now.plan.pairings if each.key not in now.current]:
                pairings.add(connection, now.row, new)
            stored = Tournament.load(connection, self.row.id).current
            due = [p for p in now.plan.pairings if stored[p.key].played.tally.matches < p.matches]
            for pairing in due[:most]:
                self.play(connection, stored[pairing.key], pairing.matches)
        return bool(new or due)

    def play_ladder(self, count):
        with self.database.writing() as connection:
            now = Tournament.load(connection, self.row.id)
            size, first = now.event.stages[0].matches, now.ladder.last_round + 1
            met = (tuple(self.chance.sample(list(self.elo), 2)) for _ in range(count))
            new = [
                Pairing(pairing_key(0, n, 1), 0, n, two, size) for n, two in enumerate(met, first)
            ]
            pairings.add(connection, now.row, new, digests=now.ladder.current)
            for row in pairings.changed_since(connection, now.row.seq, now.row.revision):
                self.play(connection, row, size)
            ladders.settle(connection, now.row)

    def upload(self, name, digest, elo):
        self.elo[name] = elo
        with self.database.writing() as connection:
            now = Tournament.load(connection, self.row.id)
            upload = Upload(now.ladder.last_round + 1, name, digest)
            ladders.add_uploads(connection, now.row, [upload])

    def play(self, connection, row, up_to):
        numbers = range(row.played.tally.matches // 2, up_to // 2)
        for start in range(0, len(numbers), 500):
            labels = {
                number: [self._match(row, number, leg) for leg in (0, 1)]
                for number in numbers[start : start + 500]
            }
            matches.add(connection, row.seq, labels, closes=up_to > row.pairing.matches)
        tournaments.update(connection, self.row.seq, pace_s=0.5)

    def _match(self, row, number, leg):
        pairing, names = row.pairing, row.pairing.entrants
        seats = tuple(names[(seat + leg) % len(names)] for seat in range(self.rules.players))
        winner = int(self.chance.random() > expected_score(self.elo[seats[0]] - self.elo[seats[1]]))
        sample = samples(self.rules)[self.chance.random() < FORFEIT_SHARE, winner]
        record, was = MatchRecord(), sample.outcome
        record.CopyFrom(sample.record)
        stem = f"{self.row.id}.{row.prefix}.{number}"
        record.id, record.other_leg = stem + "ab"[leg], stem + "ba"[leg]
        record.tournament, record.pairing, record.seats[:] = self.row.id, pairing.key, seats
        outcome = MatchOutcome(seats, winner, was.score, was.offender, was.fault, was.think)
        return sample._replace(record=record, leg=leg, outcome=outcome)
