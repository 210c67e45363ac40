"""What entrants are told beforehand and afterwards, and what the organiser is warned of."""

import json
import re
import urllib.request

import pytest

from tests.submissions.uploading import Entrant, archive, shell_bot
from tests.support import Server, sedma

CHECK = ("--check-move-time", "20s", "--check-bank", "7s", "--check-startup-time", "90s")


@pytest.fixture(scope="module")
def server(tmp_path_factory, working_sandbox):
    with Server(tmp_path_factory.mktemp("rules"), *CHECK) as running:
        yield running


@pytest.fixture(scope="module")
def ann(server):
    """Its first turn takes 0.3 s."""
    entrant = Entrant(server, "ann")
    slow = "sed -i '/^while/a [ $woke ] || sleep 0.3; woke=1' play.sh"
    entrant.submit(shell_bot(build=slow))
    return entrant


def test_entrants_see_the_check_s_clock_and_are_checked_under_it(server, ann):
    assert "The limit is 20 s a turn, with a bank of 7 s" in ann.client.submission().report
    rules = json.loads(ann.sedma("submissions", "rules", "--json").stdout)
    assert (rules["check_clock"]["move_time_ms"], rules["check_startup_ms"]) == (20_000, 90_000)
    shown = ann.sedma("submissions", "rules").stdout
    assert "20 s a turn, a bank of 7 s, a margin of 50 ms, and 90 s to start" in shown
    assert "A bot has 1 core to itself" in shown
    with urllib.request.urlopen(f"{server.pages}/start") as page:
        assert re.search(r"20\ss a turn.*1 core", page.read().decode(), re.DOTALL)


def test_a_wrong_check_clock_is_refused_by_its_flag(tmp_path):
    flags = ("--check-move-time", "0", "--check-bank", "0")
    assert (
        "--check-move-time and --check-bank"
        in sedma("serve", *flags, cwd=tmp_path, status=2).stderr
    )


@pytest.mark.parametrize(
    ("manifest", "script", "cause"),
    [
        ('run = "sh run"', "kill -SEGV $$", r"signal 11 \(Segmentation fault\).*It crashed"),
        ('run = "sh run"\nprotocol = "stdio"', "kill -SEGV $$", "signal 11.*It crashed"),
        ('run = "sh run"', "exit 3", "status 3.*printed nothing"),
        ('run = "python run"', "import no_such_library", "Have vendor"),
        ('run = "sh run"\nbuild = "sh run"', "no-such-compiler", "not found.*ask the organiser"),
    ],
)
def test_an_upload_that_fails_is_told_its_cause_and_no_flag(server, manifest, script, cause):
    bob = Entrant(server, f"bob{len(list(server.admin.submissions()))}")
    report = bob.submit(archive(("bot.toml", manifest), run=script), "failed").report
    assert re.search(cause, report, re.DOTALL), report
    assert not re.search(r"--[a-z]|\.venv", report), report
