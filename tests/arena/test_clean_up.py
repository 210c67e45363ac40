"""No bot, and no child of a bot, outlives its pairing or the run."""

import signal

import psutil
import pytest

from sedma_referee.arena import Arena
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.launch.output import HEAD_BYTES, TAIL_BYTES, OutputLog
from tests.arena.pairings import ONE_DEAL, bot, bot_text, faults, is_alive, job, play, play_in
from tests.support import PATIENCE_S, SEDMA, background, json_lines, sedma, wait_until


def listed(pids):
    return [int(word) for word in pids.read_text().split()] if pids.exists() else []


def test_a_pairings_processes_end_with_it_while_the_referee_goes_on(tmp_path):
    pids, records = tmp_path / "pids", []

    async def main():
        async with Arena(2) as arena:
            await play_in(arena, job(tmp_path, bot("leaves_children", pids=pids)), records)
            wait_until(lambda: not any(map(is_alive, listed(pids))), 20)
            return arena.launcher.scratch

    assert not run_loop(main()).exists()
    assert len(listed(pids)) == 8
    assert len(records) == 2
    assert not faults(records)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_run(tmp_path, ending):
    pids, log = tmp_path / "pids", tmp_path / "log"
    # This opponent notices nothing, so it does not end by itself when its stream does.
    opponent = bot_text("slow", "bob", seconds=600 if ending else 0, diary=tmp_path)
    flags = (*ONE_DEAL, "--matches", 2, "--move-time", "700s", "--concurrency", 2)
    command = [*SEDMA, "match", bot_text("leaves_children", pids=pids), opponent, *flags]
    with background(command, cwd=tmp_path, log=log) as process:
        others = []
        if ending:
            wait_until(lambda: sum(p.read_text().count("\n") for p in tmp_path.glob("*.diary")) > 3)
            others = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
            assert len(others) == 11, "the warden, four bots and six children"
            process.send_signal(ending)
        assert process.wait(PATIENCE_S) == {None: 0, signal.SIGKILL: -9}.get(ending, 1)
    assert len(listed(pids)) == 8
    wait_until(lambda: not any(map(is_alive, listed(pids) + others)), 20)
    assert "Traceback" not in log.read_text()
    assert "warning" not in log.read_text()
    if ending == signal.SIGTERM:
        assert "interrupted" in log.read_text()
        assert not json_lines(sedma("export", cwd=tmp_path).stdout), "stopping is not a forfeit"


def test_a_log_does_not_grow_past_its_cap_over_many_runs(tmp_path):
    for _ in range(3):
        output = OutputLog(tmp_path / "bot.log")
        for _ in range(40):
            output.write(b"x" * 65_000 + b"\n")
        output.write(b"\xff last words\n")
        output.close()
        assert output.last_lines().endswith("\N{REPLACEMENT CHARACTER} last words")
    assert output.path.stat().st_size < HEAD_BYTES + TAIL_BYTES + 100


def test_an_odd_temporary_folder_is_not_used_for_the_socket(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "/tmp/a b#%")
    assert not faults(play(job(tmp_path, bot("punctual"))))
