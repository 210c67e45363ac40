"""Frames follow a bot's pace. The time is made up, so that no test depends on the machine's."""

import random

import pytest

from sedma import Clock
from tests.arena.pairings import bot, job, play
from tests.arena.test_made_up_time import seated

SHORT = Clock(move_time_ms=50, margin_ms=10, bank_ms=0)
TABLES = 64


def play_out(loop, thinking_s, clock=SHORT):
    """Ann thinks about each turn for as long as `thinking_s` says. Returns her frames' sizes."""
    ann, bob, records = seated(loop, TABLES, TABLES, clock=clock, target=1)
    sizes = []
    while not all(record.score for record in records):
        for seat in (ann, bob):
            if seat.frames and (turns := seat.frames.pop(0).turns):
                loop.run(sum(map(thinking_s, turns)) if seat is ann else 0)
                sizes += [len(turns)] * (seat is ann)
                seat.answer(*turns)
        loop.run()
    assert [fault for record in records for fault in record.faults] == []
    return sizes


def test_a_bot_that_claims_many_tables_gets_only_as_many_turns_as_fit(loop):
    sizes = play_out(loop, lambda _: 0.005)
    assert sizes[0] == 1
    assert 2 <= max(sizes) <= 3


def test_a_quick_bot_comes_to_get_large_frames(loop):
    assert max(play_out(loop, lambda _: 0.00002)) > TABLES / 2


def test_a_bot_that_needs_most_of_its_time_gets_one_turn(loop):
    assert set(play_out(loop, lambda _: 0.045)) == {1}


@pytest.mark.parametrize(
    "is_slow",
    [
        lambda turn: not turn.stock_size and len(turn.hand) == 2,
        lambda turn: turn.may_stop,
        lambda turn: random.Random(turn.seed).random() < 0.05,
    ],
    ids=["at the end of a deal", "when it may turn", "now and then"],
)
def test_slow_turns_are_not_sent_together(loop, is_slow):
    play_out(loop, lambda turn: 0.035 if is_slow(turn) else 0.0001)


def test_frames_leave_the_bank_alone(loop):
    assert max(play_out(loop, lambda _: 0.01, Clock(100, 60_000, margin_ms=0))) <= 2


def test_with_no_clock_nothing_is_held_back(loop):
    assert play_out(loop, lambda _: 0.01, Clock(unlimited=True))[0] == TABLES


@pytest.mark.parametrize(("tables", "advised"), [(1, ["rogue"]), (8, [])])
def test_a_quick_bot_with_one_table_is_told_once(tmp_path, monkeypatch, warnings, tables, advised):
    monkeypatch.setattr("sedma_referee.arena.pairing._QUICK_S", 60)
    play(job(tmp_path, bot("punctual", tables=tables), pairs=40))
    assert [each["event"].split()[0] for each in warnings()] == advised
    assert all("max_tables=64" in each["event"] for each in warnings())


def test_a_single_match_starts_only_the_processes_that_play_it(tmp_path):
    pair = [bot("punctual", name, diary=tmp_path) for name in ("ann", "bob")]
    play(job(tmp_path, *pair, duplicate=False))
    assert len(list(tmp_path.glob("*.diary"))) == 2
