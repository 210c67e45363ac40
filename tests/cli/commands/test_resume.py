import os
import random
import re
import resource
import signal
import subprocess
import time

import psutil
import pytest

from tests.cli.support import held, started, stored, timeless, wait_for_matches, write_event
from tests.support import SEDMA, environment, json_lines, sedma, wait_until

pytestmark = pytest.mark.xdist_group("resume")

EVENT = """seed = 7
matches = 200
[[stages]]
format = "swiss"
rounds = 2
advance = 2
[[stages]]
format = "knockout"
"""
BOTS = {"ann": held("greedy"), "bob": held("random"), "cyd": held("greedy")}
RUN = ("run", "cup.toml", "--concurrency", 1)
SLOWLY = (*RUN, "--max-tables", 1)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_event(folder, EVENT, BOTS)
    sedma("run", "cup.toml", "--records", "all.jsonl", cwd=folder)
    return timeless((folder / "all.jsonl").read_text())


@pytest.fixture(autouse=True)
def event(tmp_path):
    write_event(tmp_path, EVENT, BOTS)


def resumed(folder):
    sedma(*RUN, "--records", "all.jsonl", cwd=folder)
    return timeless((folder / "all.jsonl").read_text())


@pytest.mark.timeout(900)
def test_a_run_killed_at_twenty_moments_ends_with_the_same_records(tmp_path, here, undisturbed):
    chance, seen = random.Random(20), 0
    for step in range(20):
        # Every other kill comes while it starts: the first, perhaps while the store is being made.
        is_playing, moment = step % 2, step * 25 + chance.randrange(25)
        with started(tmp_path, *RUN, "--max-tables", 2, hold_at=moment + 20) as process:
            reported = wait_for_matches(process, tmp_path, moment) if is_playing else seen
            time.sleep(chance.random() * (0.05 if is_playing else 1))  # Any point will do.
        assert process.returncode == -signal.SIGKILL
        seen = getattr(stored(tmp_path), "matches", 0)
        assert reported <= seen < len(undisturbed)
        assert seen % 2 == 0
    assert here("standings").stdout.startswith(f"cup (cup): paused, {seen} of ")
    assert resumed(tmp_path) == undisturbed


def test_one_process_plays_and_ctrl_c_stops_it_without_loss_or_leak(tmp_path, here, undisturbed):
    with started(tmp_path, *SLOWLY, hold_at=10) as process:
        wait_for_matches(process, tmp_path, 2)
        secret = stored(tmp_path).row.secret.hex()
        second = here(*RUN, status=2)
        assert "(cup): running" in here("standings").stdout.splitlines()[0]
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 1
    assert second.stderr == "sedma: another process is playing cup now\n"
    wait_until(lambda: not any(map(is_alive, children)))
    log = (tmp_path / "out.log").read_text()
    assert log.endswith("Finished matches are stored; to go on, run the same command again\n")
    assert f"Commitment: {undisturbed[0]['shuffle']['commitment']}" in log
    assert stored(tmp_path).row.state == "paused"
    export, table = here("export").stdout, here("standings").stdout
    first = json_lines(export)[0]["id"]
    others = [here(*words).stdout for words in (["standings", "--json"], ["replay", first])]
    assert secret not in "".join([log, export, table, *others])
    refused = here("match", "greedy", "random", "--from", first, status=2)
    assert "secret until cup has ended" in refused.stderr
    assert resumed(tmp_path) == undisturbed


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_full_disk_is_one_line_and_loses_nothing(tmp_path, undisturbed):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_200_000, 1_200_000))

    full = subprocess.run(
        [*SEDMA, *map(str, SLOWLY)],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
        preexec_fn=limit_files,
    )
    (line,) = re.sub(r"(?m)^\d+ of \d+ matches.*\n", "", full.stderr).splitlines()
    assert full.returncode == 1
    assert line.startswith(f"sedma: cannot write to sedma-data{os.sep}sedma.db: ")
    assert "the disk may be full" in line
    assert 0 < stored(tmp_path).matches < len(undisturbed)
    assert resumed(tmp_path) == undisturbed
