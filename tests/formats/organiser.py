"""A tournament played in memory, stored the way the formats ask to be."""

from random import Random

from sedma_referee.formats import Played, Stages
from sedma_referee.ratings import MatchOutcome, Tally


def field(count):
    return [f"bot{seed:02}" for seed in range(1, count + 1)]


def won_by(name, seats, **details):
    """A match that the side of `name` won by 10 to 5."""
    side = seats.index(name) % 2
    return MatchOutcome(seats, side, (5, 10) if side else (10, 5), **details)


def legs(entrants):
    """The seats of a pair's two legs."""
    return entrants, entrants[1:] + entrants[:1]


# A judge gives the winners of the two legs of a pairing's pair number `number`.


def better_seed(pairing, number):
    return [min(pairing.entrants)] * 2


def worse_seed(pairing, number):
    return [max(pairing.entrants)] * 2


def identical(pairing, number):
    return pairing.entrants[:2]


def coin(pairing, number):
    return Random(f"{pairing.key} {number}").choices(pairing.entrants, k=2)


class Organiser:
    def __init__(self, stages, count, judge=coin):
        self.stages, self.entrants, self.judge = stages, field(count), judge
        self.stored, self.disqualified = {}, {}

    @property
    def state(self):
        return self.stages, self.entrants, list(self.stored.values()), self.disqualified

    def plan(self):
        return Stages(*self.state).plan()

    def lines(self):
        return {line.name: line for line in Stages(*self.state).standings()}

    def order(self):
        return list(self.lines())

    def seated(self, key):
        return self.stored[key].pairing.entrants

    def due(self):
        """Store the plan, and return the keys of its pairings that have matches left."""
        planned = self.plan().pairings
        for pairing in planned:
            old = self.stored.get(pairing.key)
            same = old and old.pairing.entrants == pairing.entrants
            self.stored[pairing.key] = Played(
                pairing, old.tally if same else Tally(pairing.entrants)
            )
        return [pairing.key for pairing in planned if not self.stored[pairing.key].complete]

    def play_pair(self, key, judge=None):
        pairing, tally = self.stored[key].pairing, self.stored[key].tally
        winners = (judge or self.judge)(pairing, tally.matches // 2)
        tally.add(list(map(won_by, winners, legs(pairing.entrants))))

    def play(self, key, judge=None):
        while not self.stored[key].complete:
            self.play_pair(key, judge)

    def play_round(self):
        due = self.due()
        for key in due:
            self.play(key)
        return due

    def finish(self):
        for _ in range(200):
            if not self.play_round():
                assert self.plan().finished
                return self
        raise AssertionError("the tournament does not end")

    def disqualify(self, name):
        self.disqualified[name] = self.plan().stage

    def void(self, key):
        del self.stored[key]
