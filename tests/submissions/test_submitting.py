"""Uploading to a real server: checks, history, limits and deadlines."""

import io
import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from sedma.client import ApiError
from sedma_referee.bots.starters import new_project
from sedma_referee.bots.uploads import pack_upload
from tests.submissions.uploading import STDIO_BOT, Entrant, archive, link, shell_bot, zipped
from tests.support import ROOT, Server, sedma, wait_until

pytestmark = pytest.mark.xdist_group("submitting")


@pytest.fixture(scope="module")
def server(tmp_path_factory, working_sandbox):
    limits = ("upload_mb=30", "upload_files=5000", "build_disk_mb=200")
    flags = [word for limit in limits for word in ("--limit", limit)]
    with Server(tmp_path_factory.mktemp("server"), *flags) as server:
        yield server


@pytest.fixture
def ann(server):
    yield Entrant(server, f"ann {os.urandom(3).hex()}")
    server.admin.set_deadline("none")


def refusal(call, *arguments):
    with pytest.raises(ApiError) as caught:
        call(*arguments)
    return f"{caught.value.reason}: {caught.value}"


def test_an_entrant_submits_breaks_downloads_and_rolls_back(server, ann, tmp_path):
    folder = tmp_path / "bot"
    new_project("python", folder)
    good = (folder / "bot.py").read_text()
    assert "it is your current version" in ann.sedma("submit", folder).stderr

    (folder / "bot.py").write_text("print('\\x1b[2J', __file__); import missing")
    failed = ann.sedma("submit", folder, status=1).stdout
    assert "No module named 'missing'" in failed
    assert "\\x1b[2J ./bot.py" in failed
    assert "vendor" in failed
    assert str(server.folder) not in failed
    assert ann.client.submission().version == 1
    assert "No module named 'missing'" in ann.sedma("submissions", "show").stdout

    ann.sedma("submissions", "download", "-o", tmp_path / "back")
    assert (tmp_path / "back/bot.py").read_text() == good
    ann.submit(shell_bot())
    assert "failed its check" in refusal(ann.client.roll_back, 2)
    ann.sedma("submissions", "rollback", 1)
    listed = json.loads(ann.sedma("submissions", "--json").stdout)["submissions"]
    assert [(v["version"], v["state"], v["current"], v["repeats"]) for v in listed] == [
        (4, "passed", True, 1),
        (3, "passed", False, 0),
        (2, "failed", False, 0),
        (1, "passed", False, 0),
    ]
    assert listed[0]["digest"] == listed[3]["digest"]
    assert "current, roll-back to 1" in sedma("submissions", cwd=server.folder).stdout


NUMPY_BOT = """
import numpy, sedma, sedma_referee.rules, sedma_referee.training
numpy.ones((300, 300)) @ numpy.ones((300, 300))
sedma.run(lambda turn: turn.playable[0] if turn.playable else sedma.STOP, max_tables=64)
"""


def test_the_organiser_uploads_one_numpy_file_for_an_entrant_after_the_deadline(server, ann):
    server.admin.set_deadline("now")
    (server.folder / "numpy.py").write_text(NUMPY_BOT)
    done = sedma("submit", "numpy.py", "--entrant", ann.name.upper(), cwd=server.folder)
    (server.folder / "numpy.py").unlink()
    assert f"it is {ann.name}'s current version" in done.stderr
    assert "name an entrant" in refusal(server.admin.submit, shell_bot())


def test_the_example_network_is_trained_and_submitted(ann, tmp_path):
    bot = shutil.copytree(ROOT / "examples/network-bot", tmp_path / "network")
    subprocess.run([sys.executable, bot / "train.py", "--rounds", "1"], check=True)
    assert "current version" in ann.sedma("submit", bot).stderr


def test_a_zip_from_windows_plays(ann):
    manifest = 'protocol = "stdio"\r\nrun = "./play.sh"\r\n'
    script = f"#!/bin/sh{STDIO_BOT}".replace("\n", "\r\n")
    ann.submit(zipped(("My bot\\bot.toml", manifest), ("My bot\\play.sh", script)))


def test_an_upload_that_needed_vendor_is_told_so(ann, tmp_path):
    manifest = 'run = "true"\nbuild = "cat packages"\nvendor = "touch other"'
    assert "never runs vendor" in ann.submit(zipped(("bot.toml", manifest)), "failed").report
    (tmp_path / "bot.toml").write_text(manifest)
    pack_upload(tmp_path, file := io.BytesIO(), print)
    assert "vendor" not in ann.submit(io.BytesIO(file.getvalue()), "failed").report


def test_the_typescript_starter_brings_its_packages(ann, tmp_path):
    if not shutil.which("npm"):
        pytest.skip("the TypeScript starter needs npm")
    new_project("typescript", tmp_path / "bot")
    done = ann.sedma("submit", tmp_path / "bot", "--json", timeout=900)
    assert json.loads(done.stdout)["files"] > 100
    assert not (tmp_path / "bot/node_modules").exists()


def test_a_build_sees_no_data_cannot_rewrite_the_manifest_and_vendor_is_not_run(server, ann):
    marker = server.folder / "vendor-ran"
    manifest = f'run = "x"\nbuild = "sh build.sh"\nvendor = "touch {marker}"'
    script = f"cat {server.data}/admin.token; echo 'run = \"y\"' > bot.toml"
    report = ann.submit(archive(("bot.toml", manifest), ("build.sh", script)), "failed").report
    assert "`sh build.sh` in . ended with status" in report
    assert "Read-only file system" in report
    assert server.admin_token not in report
    assert str(server.folder) not in report
    assert not marker.exists()


def test_a_build_that_floods_the_disk_fails_and_is_removed(server, ann):
    failed = ann.submit(shell_bot(build="truncate -s 150M a b"), "failed")
    assert "200 MB of disk space" in failed.report
    assert not (server.data / "builds" / failed.digest).exists()


def test_an_interpreter_that_a_build_links_to_runs_only_in_the_sandbox(server, ann):
    marker = server.folder / "python-ran"
    build = "sh -c 'mkdir -p .venv/bin; chmod +x fake; ln -s ../../fake .venv/bin/python'"
    manifest = f'run = "python bot.py"\nbuild = "{build}"'
    fake = f"#!/bin/sh\necho from the venv; touch {marker}"
    assert (
        "from the venv" in ann.submit(archive(("bot.toml", manifest), fake=fake), "failed").report
    )
    assert not marker.exists()


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        (lambda: io.BytesIO(b"PK\3\4"), "not a whole .zip"),
        (lambda: io.BytesIO(bytes(31 << 20)), "larger than 30 MB"),
        (lambda: archive(("bot/main.c", "")), "has no bot.toml"),
        (lambda: archive(link("bot.toml", "a"), a='run = "x"'), "not a link"),
        (lambda: archive(("bot.toml", 'rnu = "x"')), ": bot.toml, line 1: unknown key 'rnu'"),
        (lambda: archive(("bot.toml", 'run = "~/bot"')), "no home folder"),
        (lambda: archive(*(link(f"a{n}", "b") for n in range(5001))), "more than 5,000 files"),
    ],
)
def test_a_bad_archive_is_refused_and_leaves_nothing(server, ann, file, complaint):
    assert complaint in refusal(ann.client.submit, file())
    assert not list(ann.client.submissions())
    assert not os.listdir(server.data / "incoming")


def test_an_entrant_reaches_only_what_is_its_own(server, ann):
    ann.submit(shell_bot(build="exit 1"), "failed")
    other = Entrant(server, "eve").client
    for call in (
        lambda: other.submission(1, ann.name),
        lambda: list(other.submissions(ann.name)),
        lambda: other.download(io.BytesIO(), 1, ann.name),
        lambda: other.roll_back(1, ann.name),
        lambda: list(other.logs(entrant=ann.name)),
        lambda: other.set_deadline("now"),
        lambda: other.submit(shell_bot(), ann.name),
    ):
        assert refusal(call).startswith("ROLE_NOT_ALLOWED")
    assert not list(other.submissions())
    assert refusal(server.client().submit, shell_bot()).startswith("TOKEN_NOT_VALID")
    assert server.admin.submission(1, ann.name.upper()).state == "failed"


def test_anyone_can_read_the_limits(server, ann):
    rules = server.client().submission_rules()
    assert (rules.refusal, rules.limits["upload_mb"], rules.limits["memory_mb"]) == ("", 30, 512)
    assert "build_disk_mb" in ann.sedma("submissions", "rules").stdout


def test_the_deadline_stops_uploads_and_roll_backs_unless_it_is_extended(server, ann):
    ann.submit(shell_bot())
    assert "no deadline to extend" in refusal(server.admin.set_deadline, "now", ann.name)
    sedma("submissions", "deadline", "now", cwd=server.folder)
    assert "the deadline passed" in refusal(ann.client.submit, shell_bot())
    assert "the deadline passed" in refusal(ann.client.roll_back, 1)
    assert "the deadline passed" in ann.sedma("submit", ".", status=2).stderr
    assert server.admin.roll_back(1, ann.name).current

    late = Entrant(server, "late")
    extension = ("2999-01-01", "12:00", "-05:00", "--entrant", "late")
    assert "17:00" in sedma("submissions", "deadline", *extension, cwd=server.folder).stdout
    late.submit(shell_bot(build="exit 1"), "failed")
    assert [each.entrant for each in late.client.submission_rules().deadlines] == ["", "late"]
    assert [each.entrant for each in ann.client.submission_rules().deadlines] == [""]
    assert "the deadline passed" in refusal(ann.client.submit, shell_bot())


def test_an_upload_that_begins_in_time_and_ends_late_is_refused(server, ann):
    whole, has_begun = shell_bot(), threading.Event()

    class Slow:
        def read(self, _):
            if has_begun.is_set():
                wait_until(lambda: os.listdir(server.data / "incoming"))
                server.admin.set_deadline("now")
                return whole.read()
            has_begun.set()
            return whole.read(10)

    assert "the deadline passed" in refusal(ann.client.submit, Slow())


def test_uploads_that_break_off_leave_nothing_and_use_up_no_places(server, ann):
    class Broken(io.BytesIO):
        def read(self, _):
            if self.tell():
                wait_until(lambda: os.listdir(server.data / "incoming"))
                raise OSError("the disk has gone")
            return super().read(10)

    for _ in range(4):
        assert "waiting" not in refusal(ann.client.submit, Broken(shell_bot().read()))
        wait_until(lambda: not os.listdir(server.data / "incoming"), 30)
    assert ann.client.submit(shell_bot(build="exit 1")).version == 1


@pytest.mark.parametrize(("name", "problem"), [("bto", "does not exist"), ("a.c", "not a .zip")])
def test_what_is_no_folder_is_not_said_to_lack_a_manifest(tmp_path, name, problem):
    (tmp_path / "a.c").write_text("int main;")
    assert problem in sedma("submit", name, "--dry-run", cwd=tmp_path, status=2).stderr


def test_a_sandboxed_build_that_lacks_its_packages_says_how_to_bring_them(
    tmp_path, working_sandbox
):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/bot.toml").write_text(
        'run = "true"\nbuild = "cat packages"\nvendor = "touch packages"\nexclude = ["packages"]'
    )
    done = sedma("match", "bot", "greedy", "--sandbox", cwd=tmp_path, status=1)
    assert "sedma submit bot --dry-run --keep COPY" in done.stderr
    sedma("submit", "bot", "--dry-run", "--keep", "copy", cwd=tmp_path)
    assert (tmp_path / "copy/packages").exists()
    assert not (tmp_path / "bot/packages").exists()
