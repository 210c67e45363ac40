"""Clocks and concurrency, with real processes."""

import contextlib
import itertools
import time

import psutil
import pytest

from sedma import Clock
from tests.arena.pairings import ONE_DEAL, bot, bot_text, diaries, faults, job, kinds, play
from tests.support import PATIENCE_S, SEDMA, background, json_lines, sedma, wait_until


def test_the_bank_pays_for_what_goes_beyond_move_time_and_margin(tmp_path):
    clock = Clock(move_time_ms=200, margin_ms=300, bank_ms=60_000, increment_ms=40)
    rogue = bot("slow", seconds=2, times=1, diary=tmp_path)
    records = play(job(tmp_path, rogue, pairs=2, clock=clock))
    assert not faults(records)
    [leader] = [diary for diary in diaries(tmp_path) if diary.turns[0].seat == 0]
    first, second, *later = leader.turns
    used_us = records[0].deals[0].think_us[0]
    assert used_us > 500_000
    assert first.time_left_ms == 60_200
    assert second.time_left_ms == 200 + (60_000_000 - (used_us - 500_000)) // 1000 + 40
    assert next(turn for turn in later if turn.table != first.table).time_left_ms == 60_200


def test_a_bot_times_out_when_its_bank_is_spent(tmp_path):
    clock = Clock(move_time_ms=0, margin_ms=100, bank_ms=4000)
    records = play(job(tmp_path, bot("slow", seconds=1.5), clock=clock))
    assert kinds(records) == {"timeout": 2}
    for fault in faults(records):
        assert fault.move > 0
        assert 100 <= fault.allowed_ms <= fault.used_ms < 4000


def test_no_clock_lifts_every_limit(tmp_path):
    rogue = bot_text("slow", seconds=0.5, times=1, diary=tmp_path)
    limits = ("--move-time", "1ms", "--bank", "0s", "--margin", "0s", "--startup-time", "1ms")
    flags = (*ONE_DEAL, "--matches", 2, *limits, "--no-clock", "--json")
    done = sedma("match", rogue, bot_text("punctual", "innocent"), *flags, cwd=tmp_path)
    assert [row["forfeits"] for row in json_lines(done.stdout)[0]["standings"]] == [0, 0]
    assert {turn.time_left_ms for diary in diaries(tmp_path) for turn in diary.turns} == {2**31 - 1}


def freeze(referee, whole_tree, seconds):
    frozen = [referee]
    try:
        referee.suspend()
        frozen += referee.children(recursive=True) if whole_tree else []
        for process in frozen:
            process.suspend()
        time.sleep(seconds)
    finally:
        for process in frozen:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()


@pytest.mark.parametrize("whole_tree", [False, True], ids=["referee", "whole tree"])
def test_a_frozen_referee_times_nobody_out(tmp_path, whole_tree):
    def is_playing():
        return any(path.stat().st_size > 500 for path in tmp_path.glob("*.diary"))

    bots = [
        bot_text("slow_starter", "ann", seconds=0.5),
        bot_text("slow", "bob", seconds=0.05, diary=tmp_path),
    ]
    # The margin is for a loaded machine's own delays, and is still far less than the freeze.
    clock = ("--move-time", "200ms", "--bank", "0s", "--margin", "1s", "--startup-time", "7s")
    flags = (*ONE_DEAL, "--matches", 12, "--concurrency", 2, "--records", "all.jsonl")
    log = tmp_path / "log"
    with background([*SEDMA, "match", *bots, *clock, *flags], cwd=tmp_path, log=log) as process:
        referee = psutil.Process(process.pid)
        wait_until(lambda: len(referee.children()) > 1)
        freeze(referee, whole_tree, 7.5)
        wait_until(lambda: is_playing() or process.poll() is not None)
        assert is_playing(), log.read_text()
        freeze(referee, whole_tree, 3)
        thawed_at = time.time()
        assert process.wait(PATIENCE_S) == 0, log.read_text()
    assert any(start > thawed_at for diary in diaries(tmp_path) for start, _ in diary.thinking())
    records = json_lines((tmp_path / "all.jsonl").read_text())
    assert [record["faults"] for record in records] == [[]] * 12


@pytest.mark.parametrize("concurrency", [1, 2])
def test_concurrency_is_how_many_bots_think_at_once(tmp_path, concurrency):
    options = {"company": concurrency, "tables": 2, "diary": tmp_path}
    pair = [bot("waits_for_company", name, **options) for name in ("ann", "bob")]
    play(job(tmp_path, *pair, pairs=4, sets=concurrency), concurrency)
    spans = [span for diary in diaries(tmp_path) for span in diary.thinking()]
    steps = sorted(step for start, end in spans for step in ((start, 1), (end, -1)))
    assert max(itertools.accumulate(step for _, step in steps)) == concurrency


def test_a_seed_fixes_decks_moves_and_results_however_the_work_is_spread(tmp_path):
    def played(*flags):
        same = ("--players", 2, "--target", 3, "--matches", 40, "--seed", 7, "--move-time", "60s")
        sedma("match", "greedy", "random", *same, *flags, "--records", "all.jsonl", cwd=tmp_path)
        records = json_lines((tmp_path / "all.jsonl").read_text())
        assert len(records) == 40
        return sorted(
            (r["seats"], [(d["deck"], d["moves"]) for d in r["deals"]], r["score"], r["winner"])
            for r in records
        )

    alone = played("--concurrency", 1, "--max-tables", 1)
    assert played("--concurrency", 2) == alone
    assert played("--concurrency", 4, "--max-tables", 3) == alone
