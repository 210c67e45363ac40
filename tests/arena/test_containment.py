"""One fault does not breed others, and a failure of the referee is never a result."""

import asyncio
import errno
import subprocess
import time
from dataclasses import replace

import pytest

from sedma_referee.arena import Arena, player
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.errors import SedmaError
from sedma_referee.events.mode import Mode
from sedma_referee.launch.sandbox import Limits, Sandbox
from sedma_referee.table import Table
from tests.arena.pairings import (
    ONE_DEAL,
    TIGHT,
    bot,
    bot_text,
    diaries,
    faults,
    job,
    kinds,
    play,
    play_in,
)
from tests.support import PATIENCE_S, SEDMA, environment, json_lines


def test_a_crash_forfeits_only_the_turns_that_were_pending(tmp_path, full_frames):
    rogue = bot("exits_mid_match", tables=16, after=6, once=tmp_path / "once", diary=tmp_path)
    records = play(job(tmp_path, rogue, pairs=16, players=4))
    [crashed] = [diary for diary in diaries(tmp_path) if not diary.notices("match_ended")]
    lost = len(crashed.frames[-1].turns)
    assert 0 < lost < 16
    assert kinds(records) == {"crash": lost}
    assert len(diaries(tmp_path)) == 5


def test_a_crash_between_turns_forfeits_nothing_and_is_not_kept_quiet(tmp_path, warnings):
    rogue = bot("exits_when_idle", once=tmp_path / "once", diary=tmp_path)
    # No turn is sent until the opponent has connected, and it waits for the replacement.
    innocent = bot("slow_starter", "innocent", seconds=0, after=tmp_path, diaries=3)
    assert not faults(play(job(tmp_path, rogue, innocent)))
    [warning] = warnings()
    assert warning["event"].startswith("rogue exited with status 4 between turns")


def test_three_crashes_in_a_row_forfeit_the_rest(tmp_path, warnings):
    records = play(job(tmp_path, bot("exits_mid_match", diary=tmp_path), pairs=500))
    assert kinds(records) == {"crash": 1000}
    assert 4 <= len(diaries(tmp_path)) <= 6
    assert "failed 3 times with no match played out in between" in warnings()[-1]["event"]
    assert warnings()[-1]["output"].endswith("out of ideas")


def test_crashes_with_matches_played_out_between_them_are_forgiven(tmp_path):
    # A deal asks one seat for at most 32 moves, so each process plays one out before it exits.
    records = play(job(tmp_path, bot("exits_mid_match", after=33), pairs=10))
    assert 6 < kinds(records)["crash"] <= 10
    assert {fault.explanation for fault in faults(records)} == {"rogue exited with status 3."}


def test_three_hangs_in_a_row_forfeit_the_rest(tmp_path, quick_hang):
    records = play(job(tmp_path, bot("silent", diary=tmp_path), pairs=50, clock=TIGHT))
    assert kinds(records) == {"timeout": 100}
    assert all(len(diary.turns) <= 1 for diary in diaries(tmp_path))
    assert sum(fault.used_ms > 0 for fault in faults(records)) <= 6


def test_a_bot_that_timed_out_gets_nothing_new_until_it_answers(tmp_path, monkeypatch, full_frames):
    monkeypatch.setattr(player, "HANG_S", 60)
    rogue = bot("slow", seconds=5, tables=3, once=tmp_path / "once", diary=tmp_path)
    innocent = bot("punctual", "innocent", tables=3, diary=tmp_path)
    records = play(job(tmp_path, rogue, innocent, pairs=6, clock=TIGHT), concurrency=1)
    assert kinds(records) == {"timeout": 3}
    assert "in a frame of 3 turns" in faults(records)[0].explanation
    assert len(diaries(tmp_path)) == 4
    late = [each.reason for diary in diaries(tmp_path) for each in diary.notices("action_ignored")]
    assert late == ["The answer came after its time had run out."] * 3
    # Nor does anyone else think while it still does.
    spans = sorted(span for diary in diaries(tmp_path) for span in diary.thinking())
    [(start, end)] = [(start, end) for start, end in spans if end - start > 4]
    assert not [span for span in spans if start < span[0] < end]


def test_a_hung_process_is_replaced_and_the_rest_is_played(tmp_path, quick_hang):
    rogue = bot("slow", seconds=600, once=tmp_path / "once")
    assert kinds(play(job(tmp_path, rogue, pairs=4, clock=TIGHT))) == {"timeout": 1}


def test_a_slow_bot_holds_up_only_its_own_pairing(tmp_path):
    slow_records, quick_records = [], []

    async def main():
        async with Arena(2) as arena:
            slow = job(tmp_path, bot("slow", seconds=2, diary=tmp_path), pairs=50)
            crawling = asyncio.create_task(play_in(arena, slow, slow_records))
            while not any(tmp_path.glob("*.diary")):
                await asyncio.sleep(0.05)
            await play_in(arena, job(tmp_path, bot("punctual"), pairs=5), quick_records)
            crawling.cancel()
            await asyncio.wait([crawling])

    run_loop(main())
    assert len(quick_records) == 10
    assert not slow_records


def fails(job, error, match):
    """The records that were committed before the job raised."""
    records = []

    async def main():
        async with Arena(2) as arena:
            with pytest.raises(error, match=match):
                await play_in(arena, job, records)

    run_loop(main())
    return records


def test_a_machine_that_cannot_start_a_process_is_not_the_bots_fault(tmp_path, monkeypatch):
    def popen(command, **settings):
        if "exits_at_start" in command[1]:
            raise OSError(errno.EMFILE, "Too many open files")
        return real(command, **settings)

    real = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", popen)
    assert not fails(job(tmp_path, bot("exits_at_start")), SedmaError, "cannot start another bot")


@pytest.mark.parametrize("method", ["turn", "play"])
def test_a_bug_in_the_referee_is_not_a_result(tmp_path, monkeypatch, warnings, method):
    monkeypatch.setattr(Table, method, lambda *_: 1 / 0)
    assert not fails(job(tmp_path, bot("punctual")), SedmaError, "the referee failed: ZeroDivision")
    assert not warnings()


def test_an_error_of_the_system_in_the_referee_is_not_a_result(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Table, "play", fail)
    assert not fails(job(tmp_path, bot("punctual")), SedmaError, "the referee failed: OSError")


def test_a_log_on_a_full_disk_costs_nobody_a_match(tmp_path):
    bots = bot_text("illegal_card"), bot_text("punctual", "innocent")
    flags = (*ONE_DEAL, "--matches", 4, "--log-level", "debug", "--records", "all.jsonl")
    command = [*SEDMA, "match", *bots, *map(str, flags)]
    with open("/dev/full", "w") as full:
        subprocess.run(
            command, cwd=tmp_path, env=environment(), stderr=full, timeout=PATIENCE_S, check=True
        )
    records = json_lines((tmp_path / "all.jsonl").read_text())
    blamed = [(r["seats"][fault["seat"]], fault["kind"]) for r in records for fault in r["faults"]]
    assert blamed == [("rogue", "illegal_move")] * 4


def test_a_launched_bot_is_never_pinged_since_it_may_be_paused(tmp_path):
    records = play(job(tmp_path, bot("counts_pings", diary=tmp_path), pairs=3))
    assert not faults(records)
    kinds_of_frame = {kind for diary in diaries(tmp_path) for kind in diary.all("http2")}
    assert "data" in kinds_of_frame
    assert "ping" not in kinds_of_frame


def test_a_bot_that_dies_while_the_referee_stops_has_not_crashed(tmp_path):
    records = []

    async def main():
        async with Arena(2) as arena:
            arena.is_stopping = True
            await play_in(arena, job(tmp_path, bot("exits_mid_match")), records)

    with pytest.raises(SedmaError, match="the referee is stopping"):
        run_loop(main())
    assert not records


def test_where_bots_are_untrusted_a_huge_frame_is_not_taken_in(tmp_path):
    # The bots here are launched ones, so only the presence of a sandbox counts.
    records = play(job(tmp_path, bot("oversized_frame", megabytes=5)), sandbox=Sandbox(Limits()))
    assert kinds(records) == {"crash": 2}


def test_an_untrusted_bot_keeps_its_slot_for_as_long_as_it_starts(tmp_path, monkeypatch):
    started_at = []

    def start(arena, bot, token, output):
        started_at.append(time.monotonic())
        return arena.launcher.start(bot.program, {}, output)

    monkeypatch.setattr(Arena, "start", start)
    absent = [replace(bot("never_connects", name), mode=Mode.HOSTED) for name in ("ann", "bob")]
    play(job(tmp_path, *absent, startup_ms=1700), concurrency=1)
    assert started_at[1] - started_at[0] >= 1.7
