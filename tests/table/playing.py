"""Matches of random moves at a real table, for the tests of tables and of records."""

import itertools
import random

from sedma import Clock, Rules
from sedma.v1.play_pb2 import PlayResponse
from sedma_referee.rules import secret_from_seed
from sedma_referee.table import Table

SECRET = secret_from_seed("tests")
CLOCK = Clock(move_time_ms=100, bank_ms=1000, increment_ms=0, margin_ms=20)
TABLE_IDS = (7, 300, 70_000, 2**31 - 1)
ALL_OPTIONS = [
    Rules(players, 3, turning, sevens)
    for players, turning, sevens in itertools.product(
        (2, 4), ("always", "when_beaten"), ("equal", "supreme")
    )
]


def new_table(rules=None, clock=CLOCK, label="label", secret=SECRET, decks=None):
    rules = rules or Rules(target=3)
    table = Table(rules, clock, secret, label, TABLE_IDS[: rules.players], decks)
    table.record.id = label
    table.record.seats.extend(["ann", "bob"] * (rules.players // 2))
    return table


def turn_of(table, turn_id=1):
    (turn,) = PlayResponse.FromString(table.turn(turn_id)).turns
    return turn


def random_moves(table, seed=0, most=None):
    """A legal move for each turn, to be played before the next is taken. Long tricks are common."""
    chance = random.Random(seed)
    for _ in itertools.count() if most is None else range(most):
        if table.winner is not None:
            return
        deal = table.match.deal
        yield chance.choice(deal.legal_moves() + deal.playable())


def play_on(table, seed=0, most=None):
    chance = random.Random(seed)
    for move in random_moves(table, seed, most):
        table.play(move, chance.randrange(130_000))
    return table
