"""Clocks on made-up time, forfeits and seeds."""

import gc
from dataclasses import replace

import pytest

from sedma import STOP, Clock, Rules
from sedma.v1.play_pb2 import PlayResponse
from sedma_referee.rules import DECK, IllegalMoveError, commitment, secret_from_seed
from sedma_referee.table import Fault, FaultKind, Table
from tests.table.playing import CLOCK, SECRET, new_table, play_on, random_moves, turn_of

TWO = Rules(players=2, target=3)


def after_thinking(clock, *times_ms):
    """The table when seat 0 is to move again, having taken these times over its moves."""
    table, times = new_table(TWO, clock), list(times_ms)
    for move in random_moves(table):
        is_mine = table.match.deal.seat == 0
        if is_mine and not times:
            return table
        table.play(move, times.pop(0) * 1000 if is_mine else 0)
    raise AssertionError("the match ended too soon")


@pytest.mark.parametrize(
    ("increment_ms", "times_ms", "bank_ms"),
    [
        (0, [], 1000),
        (0, [0, 100], 1000),
        (0, [120], 1000),
        (0, [121], 999),
        (0, [420, 50, 220], 600),
        (0, [1120], 0),
        (0, [1125], 0),
        (30, [0, 0], 1060),
        (30, [320], 830),
        (30, [1125], 30),
        (0, [130] * 25, 750),
    ],
)
def test_the_bank_pays_beyond_move_time_and_margin(increment_ms, times_ms, bank_ms):
    table = after_thinking(replace(CLOCK, increment_ms=increment_ms), *times_ms)
    assert turn_of(table).time_left_ms == 100 + bank_ms
    assert table.allowed_us() == (100 + 20 + bank_ms) * 1000


def test_each_seat_has_a_bank_of_its_own():
    table = new_table()
    for move in random_moves(table, most=4):
        assert turn_of(table).time_left_ms == 1100
        table.play(move, 620_000 if table.match.deal.seat == 0 else 0)
    assert (turn_of(table).seat, turn_of(table).time_left_ms) == (0, 600)


def test_no_clock():
    table = after_thinking(Clock(unlimited=True), 2_000_000)
    assert table.allowed_us() is None
    assert turn_of(table).time_left_ms == 2**31 - 1
    assert table.turn_again(1, 5000) == PlayResponse(turns=[turn_of(table)]).SerializeToString()


def test_a_huge_bank_is_not_taken_for_no_clock():
    table = after_thinking(Clock(increment_ms=86_400_000), *[0] * 26)
    assert turn_of(table).time_left_ms == 2**31 - 2


@pytest.mark.parametrize(("used_ms", "left_ms"), [(300, 800), (1110, 0)])
def test_a_turn_sent_again_has_the_time_that_is_left(used_ms, left_ms):
    table = new_table()
    expected = turn_of(table, 9)
    expected.time_left_ms = left_ms
    assert PlayResponse.FromString(table.turn_again(9, used_ms)).turns[:] == [expected]


def test_an_illegal_move_changes_nothing():
    table = play_on(new_table(), most=2)
    before = table.turn(1), table.allowed_us()
    for move in (STOP, table.match.deal.stock[0]):
        with pytest.raises(IllegalMoveError):
            table.play(move, 900_000)
    assert (table.turn(1), table.allowed_us()) == before
    assert sum(map(len, table.think_us_by_seat)) == 2


def test_a_forfeit_keeps_the_moves_and_scores_nothing():
    table = play_on(new_table(Rules(), replace(CLOCK, move_time_ms=200)), most=60)
    deal = table.match.deal
    table.forfeit(Fault(FaultKind.TIMEOUT, "too slow"), 1_230_600)
    record = table.record
    first, last = record.deals
    (fault,) = record.faults
    assert (record.forfeit, record.winner) == (True, 1 - deal.seat % 2)
    assert record.score == first.game_points
    assert last.moves.split() == [str(move) for move in deal.moves]
    assert (last.leader, last.points, last.game_points) == (1, [0, 0], [0, 0])
    assert (fault.seat, fault.deal, fault.move) == (deal.seat, 1, len(deal.moves))
    assert (fault.kind, fault.used_ms, fault.allowed_ms) == ("timeout", 1231, 1220)


def test_a_match_that_never_began_shows_no_deck():
    table = new_table()
    table.forfeit_undealt(3, Fault(FaultKind.NO_SHOW, "absent"))
    record = table.record
    assert (record.deals[:], record.score, record.winner) == ([], [0, 0], 0)


def test_the_record_has_the_commitment_and_not_the_secret():
    shuffle = play_on(new_table()).record.shuffle
    assert (shuffle.label, shuffle.commitment, shuffle.secret) == ("label", commitment(SECRET), "")


def test_a_finished_table_is_freed_without_the_cycle_collector():
    def tables():
        return sum(type(each) is Table for each in gc.get_objects())

    gc.disable()
    try:
        before = tables()
        play_on(new_table())
        assert tables() == before
    finally:
        gc.enable()


def seeds(table, seed=0):
    found = {}
    for move in random_moves(table, seed):
        turn = turn_of(table)
        found[turn.seat, turn.deal, len(table.match.deal.moves)] = turn.seed
        table.play(move, 0)
    return found


def test_seeds_differ_by_secret_label_seat_deal_and_move():
    tables = [new_table(), new_table(label="other"), new_table(secret=secret_from_seed("other"))]
    every = [seed for table in tables for seed in seeds(table).values()]
    assert len(set(every)) == len(every)
    assert 2**30 < max(every) < 2**31
    both = seeds(new_table(), 1) | seeds(new_table(), 2)
    assert len(set(both.values())) == len(both) > len({place[1:] for place in both})


def test_seeds_depend_on_nothing_else():
    ours = seeds(new_table())
    rules = Rules(players=2, target=5, turning="when_beaten", sevens="supreme")
    theirs = seeds(new_table(rules, Clock(unlimited=True), decks=lambda _: DECK), seed=1)
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 10
    assert all(ours[place] == theirs[place] for place in shared)
