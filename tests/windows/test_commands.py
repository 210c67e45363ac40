"""The rest of what an author does on their own machine."""

import json
import signal

import pytest

from sedma_referee.bots.starters import new_project
from tests.cli.support import MATCH, PATIENT, SHORT, stored, timeless, write_event
from tests.support import json_lines, wait_until
from tests.support import sedma as sedma_on_linux
from tests.windows.support import SEDMA, Started, python, running, sedma
from tests.windows.test_playing import STDIO_BOT

# While the file `hold` is there, it stops answering at its 100th turn, and says so in `held`.
HELD_BOT = """
import json, os, sys, time
for count, line in enumerate(sys.stdin):
    if count == 100 and os.path.exists("hold"):
        open("held", "w").close()
        time.sleep(600)
    print((json.loads(line)["playable"] + ["stop"])[0], flush=True)
"""
SLOW_STARTER = """
import json, sys, time
time.sleep(12)
for line in sys.stdin:
    print((json.loads(line)["playable"] + ["stop"])[0], flush=True)
"""
CTRL_C_AT_A_BUSY_MOMENT = """
import contextlib, signal
from sedma_referee.arena.windows_loop import WindowsLoop
loop = WindowsLoop()
signal.signal(signal.SIGINT, lambda *_: print("heard"))
for size in (65536, 1):
    with contextlib.suppress(BlockingIOError):
        while True:
            loop._csock.send(bytes(size))
signal.raise_signal(signal.SIGINT)
loop.close()
"""


def test_the_python_starter_passes_its_check(folder):
    new_project("python", folder / "mybot")
    report = json.loads(sedma("check", ".", "--json", *PATIENT, cwd=folder / "mybot").stdout)
    assert report["passed"]


def test_a_run_resumes_after_ctrl_c_and_after_a_kill(folder):
    (folder / "ann.py").write_text(HELD_BOT)
    bots = {"ann": "stdio:python ann.py", "greedy": "greedy"}
    write_event(folder, 'name = "cup"\nseed = 1\nmatches = 40', bots)
    run = ("run", "--concurrency", 1, "--max-tables", 1, "cup.toml")

    (folder / "hold").touch()
    for number in (signal.SIGINT, signal.SIGKILL):
        (folder / "held").unlink(missing_ok=True)
        with Started(*SEDMA, *run, cwd=folder) as started:
            started.wait_for((folder / "held").exists)
            started.interpreter().send_signal(number)  # Wine makes SIGINT a Ctrl-C.
            started.process.wait()
        assert "Traceback" not in started.output
        wait_until(lambda: not running(), 30)
        assert 0 < stored(folder).matches < 40

    (folder / "hold").unlink()
    sedma(*run, "--records", "resumed.jsonl", cwd=folder)
    sedma_on_linux(*run, "--records", "whole.jsonl", "--data", "other", cwd=folder)
    resumed, whole = ((folder / name).read_text() for name in ("resumed.jsonl", "whole.jsonl"))
    assert len(timeless(resumed)) == 40
    assert timeless(resumed) == timeless(whole)
    table = sedma("standings", "--csv", cwd=folder).stdout
    assert "ann" in table and "\r\r" not in table


def test_ctrl_c_prints_no_warning_when_the_socket_that_wakes_the_loop_is_busy(folder):
    done = python("-c", CTRL_C_AT_A_BUSY_MOMENT, cwd=folder)
    assert (done.stdout.strip(), done.stderr) == ("heard", "")


def test_a_killed_referee_leaves_no_child_of_a_bot(folder):
    (folder / "eva.py").write_text(STDIO_BOT)
    match = ("match", "stdio:env DEPTH=1 python eva.py", "greedy", "--matches", 100_000, *SHORT)
    with Started(*SEDMA, *match, "--data", "killed", cwd=folder) as started:
        started.wait_for(lambda: any("time.sleep" in words[-1] for words in running().values()))
        started.interpreter().kill()
        wait_until(lambda: not running(), 30)


def test_a_stdio_program_starts_off_the_clock(folder):
    (folder / "slow.py").write_text(SLOW_STARTER)
    clock = ("--move-time", "3s", "--bank", "0s", "--startup-time", "10m")
    game = ("--players", 2, "--target", 1, "--matches", 2, "--records", "out")
    sedma("match", "stdio:python slow.py", "greedy", *game, *clock, cwd=folder)
    assert [record["faults"] for record in json_lines((folder / "out").read_text())] == [[], []]


def test_a_missing_library_is_named_as_the_cause(folder):
    bot = 'python -c "import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000135)"'
    assert "could not load a DLL" in sedma("check", bot, status=1, cwd=folder).stdout


@pytest.fixture
def run(folder):
    """Returns a command's JSON. The folder has a bot, and a match that it played."""
    new_project("python", folder / "mybot")
    sedma_on_linux("match", "mybot", "random", "--matches", 2, *SHORT, cwd=folder)
    return lambda *arguments: json.loads(sedma(*arguments, "--json", cwd=folder).stdout)


def test_replay_and_analyse(folder, run):
    assert "mybot" in sedma("replay", MATCH, cwd=folder).stdout
    assert all(entrant["moves"] for entrant in run("analyse")["entrants"])


def test_ask_and_diff(run):
    run("ask", "mybot", f"{MATCH}:0:2", "--save", "positions.toml", *PATIENT)
    assert run("ask", "mybot", "positions.toml", *PATIENT)["passed"]
    assert run("diff", "mybot", "random", "--from", MATCH, *PATIENT)["asked"] >= 32


def test_league(run):
    run("league", "add", "mybot", "--players", 2, "--target", 1, *PATIENT)
    run("league", "add", "greedy")
    assert run("league", "run", "--matches", 4, "--concurrency", 1)["matches"] >= 4


def test_publish_and_backup(folder, run):
    sedma("publish", "match-1", "-o", "site", cwd=folder)
    assert "mybot" in (folder / "site" / "index.html").read_text()
    sedma("backup", "copy", cwd=folder)
    assert run("standings", "--data", "copy")["tournament"]["matches"] == 2
