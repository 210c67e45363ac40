"""What entrants are told beforehand and afterwards, and what the organiser is warned of."""

import json
import os
import platform
import pty
import re
import subprocess
import sys
import urllib.request

import pytest

from tests.submissions.uploading import Entrant, archive, event, shell_bot, zipped
from tests.support import SEDMA, Server, environment, sedma

CHECK = ("--check-move-time", "20s", "--check-bank", "7s", "--check-startup-time", "90s")
FOREIGN_LIBRARY = """
import sys
open("/tmp/native.so", "wb").write(bytes.fromhex("cffaedfe") + bytes(999))  # As on macOS.
sys.path.append("/tmp")
import native
"""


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


def test_pip_takes_old_and_new_wheels_with_the_options_that_the_server_gives(server, ann, tmp_path):
    options = re.search(r"give pip: (.*)", ann.sedma("submissions", "rules").stdout)[1]
    with urllib.request.urlopen(f"{server.pages}/start") as page:
        assert options in page.read().decode()
    machine, python = platform.machine(), f"cp3{sys.version_info.minor}"
    offered = [("old", 1, "manylinux2010"), ("new", 1, "manylinux_2_28")]
    for name, version, tag in [*offered, ("new", 2, "manylinux_2_999")]:
        info = f"{name}-{version}.dist-info"
        wheel = zipped(
            (f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"),
            (f"{info}/WHEEL", "Wheel-Version: 1.0\n"),
        )
        path = tmp_path / f"{name}-{version}-{python}-{python}-{tag}_{machine}.whl"
        path.write_bytes(wheel.read())

    pip = [sys.executable, "-m", "pip", "download", "--no-index", "--find-links", tmp_path]
    subprocess.run([*pip, "--dest", tmp_path / "got", *options.split(), "old", "new"], check=True)

    assert sorted(path.name[:5] for path in (tmp_path / "got").iterdir()) == ["new-1", "old-1"]


def organise(server, *words):
    return sedma("tournaments", *words, cwd=server.folder)


def write_event(server, name, clock='move_time = "200s"'):
    text = event(name).replace('move_time = "200s"', clock).replace('submissions = "all"', "")
    (server.folder / f"{name}.toml").write_text(text + '[[bots]]\nsubmission = "ann"')
    return f"{name}.toml"


def test_the_dry_run_warns_of_a_bot_that_is_too_slow_for_the_event(server, ann):
    blitz = write_event(server, "blitz", 'move_time = "100ms"\nbank = "0s"')
    done = organise(server, "create", blitz, "--dry-run")
    assert "ann is ready" not in done.stdout and "greedy is ready" in done.stdout
    assert re.search("warning: ann may lose on time: .* gives 100 ms a turn", done.stderr)
    assert not any(each.warnings for each in server.admin.dry_run(event("calm")).entrants)


@pytest.fixture
def extension(server, ann):
    server.admin.set_deadline("now")
    server.admin.set_deadline("2999-01-01T00:00Z", "ann")
    yield "ann has an extension until 2999-01-01 00:00 UTC"
    server.admin.set_deadline("none", "ann")
    server.admin.set_deadline("none")


def test_an_open_extension_is_named_to_the_organiser_alone(server, extension):
    server.admin.add_entrant("late")
    server.admin.set_deadline("2998-01-01T00:00Z", "late")
    warned = {e.name for e in server.admin.dry_run(event("all")).entrants if e.warnings}
    assert warned == {"ann", "late"}
    assert not any(e.warnings for e in server.admin.dry_run(event("all", "ladder")).entrants)

    prepared = server.admin.create_tournament(event("script"))
    done = organise(server, "start", prepared.id, "--json")
    assert f"warning: {extension}" in done.stderr and "late has an extension" in done.stderr
    assert json.loads(done.stdout)["state"] != "prepared"
    assert "extension" not in str(server.client().tournament(prepared.id))
    server.admin.cancel(prepared.id)


@pytest.mark.parametrize(("name", "answer", "status"), [("no", b"\n", 1), ("yes", b"y\n", 0)])
def test_at_a_terminal_a_start_over_an_extension_asks_first(
    server, extension, name, answer, status
):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [*SEDMA, "tournaments", "create", write_event(server, name), "--start"],
        cwd=server.folder,
        env=environment(),
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=terminal,
    )
    os.close(terminal)
    shown = os.read(keyboard, 4096).decode()
    os.close(keyboard)
    assert extension in shown and "Start all the same?" in shown
    started = [each.id for each in server.admin.tournaments() if each.started_at]
    assert (done.returncode, name in started) == (status, not status)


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
        ('run = "python run"', FOREIGN_LIBRARY, "another system.*invalid ELF header"),
        ('run = "sh run"\nbuild = "sh run"', "no-such-compiler", "not found.*ask the organiser"),
    ],
)
def test_an_upload_that_fails_is_told_its_cause_and_no_flag(server, manifest, script, cause):
    bob = Entrant(server, f"bob{len(list(server.admin.submissions()))}")
    report = bob.submit(archive(("bot.toml", manifest), run=script), "failed").report
    assert re.search(cause, report, re.DOTALL), report
    assert not re.search(r"--[a-z]|\.venv", report), report
