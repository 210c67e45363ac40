"""Builds in the sandbox, and the test at start-up."""

import os
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sedma_referee.bots.builds import ensure_built
from sedma_referee.errors import SedmaError
from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError
from tests.launch.sandbox.sandboxing import bot_folder, printed
from tests.support import PATIENCE_S, wait_until


def build(sandbox, folder, code, command="python bot.py"):
    bot = bot_folder(folder, code, f'run = "sh made.sh"\nbuild = "{command}"')
    return ensure_built(bot, lambda _: None, sandbox.run_build)


def test_a_build_writes_in_its_folder_and_reaches_nothing_else(sandbox, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""
            open(os.path.expanduser("~/cache"), "wb").write(bytes(70 << 20))
            found = (
                attempt(socket.socket().connect, {server.getsockname()}),
                attempt(open, "{tmp_path}/data/secret"),
                attempt(os.remove, "bot.toml"),
                attempt(os.rename, ".sedma-build", "moved"),
            )
            open("made.sh", "w").write("echo " + " ".join(found))
        """
        bot = build(sandbox, tmp_path / "data" / "bot", code)
    assert printed(sandbox, bot) == ["ECONNREFUSED", "ENOENT", "EBUSY", "EBUSY"]


def test_what_a_build_leaves_is_made_safe(sandbox, tmp_path):
    code = f"""
        open("made.sh", "w").close(), os.chmod("made.sh", 0o6755), os.mkfifo("pipe")
        os.symlink("{tmp_path}/data/secret", "escape")
        os.symlink("made.sh", "alias"), os.symlink(sys.executable, "python")
    """
    folder = build(sandbox, tmp_path / "bot", code).folder
    made = (folder / "made.sh").stat()
    assert (made.st_mode & 0o7777, made.st_uid) == (0o755, os.geteuid())
    assert {"pipe", "escape", "alias", "python"} & set(os.listdir(folder)) == {"alias", "python"}


def test_a_build_that_is_too_large_leaves_nothing_new(tmp_path):
    code = "for n in 'abc': open(n, 'wb').truncate(1 << 20)"
    with pytest.raises(SedmaError, match="2 MB of disk space"):
        build(Sandbox(Limits(build_disk_mb=2)), tmp_path / "bot", code)
    assert sorted(os.listdir(tmp_path / "bot")) == [".sedma-build", "bot.py", "bot.toml"]


def test_a_build_has_one_slots_cores_and_cannot_hide_a_link_in_a_deep_folder(sandbox, tmp_path):
    code = """
        open("made.sh", "w").write(f"echo {len(os.sched_getaffinity(0))}")
        for _ in range(30):
            os.mkdir(b"\\xff" * 200), os.chdir(b"\\xff" * 200)
        os.symlink("/absent", "link")
    """
    bot = build(sandbox, tmp_path / "bot", code)
    assert printed(sandbox, bot) == ["1"]
    assert not list(bot.folder.rglob("link"))


def test_a_chatty_build_succeeds(tmp_path):
    code = "print('x' * (3 << 20)); open('made.sh', 'w')"
    assert (build(Sandbox(Limits(output_mb=1)), tmp_path / "bot", code).folder / "made.sh").exists()


def test_a_build_can_be_stopped_from_another_thread(sandbox, tmp_path):
    code = "open('begun', 'w').close(); time.sleep(200)"
    with ThreadPoolExecutor() as pool:
        building = pool.submit(build, sandbox, tmp_path / "bot", code)
        wait_until((tmp_path / "bot" / "begun").exists)
        sandbox.stop_builds()
        with pytest.raises(SandboxError, match="referee is stopping"):
            building.result(PATIENCE_S)


@pytest.mark.parametrize(
    ("limit", "code", "story"),
    [
        ({"build_seconds": 1}, "time.sleep(100)", "1 s"),
        ({"build_memory_mb": 40}, "kept = b'x' * (60 << 20); time.sleep(100)", "40 MB of memory"),
        (
            {"build_disk_mb": 2},
            "for n in 'abc': open(n, 'wb').write(os.urandom(1 << 20))",
            "2 MB of disk space",
        ),
        ({"build_disk_mb": 2}, "for n in range(600): open(str(n), 'w')", "2 MB of disk space"),
    ],
)
def test_a_build_that_goes_over_a_limit_is_told_which(tmp_path, limit, code, story):
    with pytest.raises(SedmaError, match=f"went over its limit of {story}"):
        build(Sandbox(Limits(**limit)), tmp_path / "bot", code)


def test_a_missing_toolchain_points_to_the_mounts(sandbox, tmp_path):
    with pytest.raises(SedmaError, match=r"(?s)no-such-compiler.*not found.*--mount"):
        build(sandbox, tmp_path / "bot", "", "no-such-compiler")


def test_the_self_test_says_what_is_missing(sandbox, tmp_path, monkeypatch):
    with pytest.raises(SandboxError, match="absent: it does not exist"):
        Sandbox(Limits(mounts=[str(tmp_path / "absent")])).self_test()
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(SandboxError, match="install bubblewrap"):
        sandbox.self_test()
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SandboxError, match="needs Linux"):
        sandbox.self_test()


def test_nothing_runs_where_namespaces_are_refused(sandbox, tmp_path, refused_namespaces):
    with pytest.raises(SandboxError, match=r"No permissions.*user namespaces"):
        sandbox.self_test()
    with pytest.raises(SandboxError, match="user namespaces"):
        sandbox.run_build(["touch", "ran"], tmp_path)
    assert not (tmp_path / "ran").exists()
