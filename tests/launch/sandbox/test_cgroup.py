"""The cap on memory, with a plain folder standing in for a delegated cgroup."""

import asyncio
import os

import pytest

from sedma_referee.launch.sandbox import Limits, Sandbox, cgroup, monitor
from tests.launch.sandbox.sandboxing import bot_folder, finish, inside, starter, wait_for_output


@pytest.fixture
def own(tmp_path):
    folder = tmp_path / "sedma.service"
    folder.mkdir()
    (folder / "cgroup.controllers").write_text("cpu memory pids\n")
    (folder / "cgroup.procs").write_text("123\n")
    try:
        os.setxattr(folder, "user.delegate", b"1")
    except OSError:
        pytest.skip("the temporary folder has no extended attributes")
    return folder


def test_the_referee_moves_to_a_leaf_and_clears_what_a_dead_one_left(own):
    for pid in (os.getpid(), 1 << 23):
        (own / f"sedma-bot-{pid}").mkdir()
    assert cgroup.prepare(own) == own
    assert (own / "sedma-referee/cgroup.procs").read_text() == "123"
    assert (own / "cgroup.subtree_control").read_text() == "+memory"
    assert [each.name for each in own.glob("sedma-bot-*")] == [f"sedma-bot-{os.getpid()}"]
    assert cgroup.prepare(own / "sedma-referee") == own


@pytest.mark.parametrize("lacks", ["delegation", "memory"])
def test_any_other_cgroup_is_left_alone(own, lacks):
    if lacks == "delegation":
        os.removexattr(own, "user.delegate")
    else:
        (own / "cgroup.controllers").write_text("cpu pids\n")
    assert cgroup.prepare(own) is None
    assert sorted(os.listdir(own)) == ["cgroup.controllers", "cgroup.procs"]


def test_a_kill_at_the_cap_is_over_the_limit_of_memory(own, tmp_path, monkeypatch):
    """The test does the kernel's part."""
    monkeypatch.setattr(monitor, "delegated_cgroup", lambda: own)

    async def main():
        async with starter(Sandbox(Limits(memory_mb=100))) as start:
            process = start(bot_folder(tmp_path / "bot", "print('ready'); time.sleep(100)"))
            await wait_for_output(process, "ready")
            [folder], [bot] = own.glob("sedma-bot-*"), inside(process.popen.pid)
            assert (folder / "cgroup.procs").read_text() == str(bot.ppid())
            assert int((folder / "memory.max").read_text()) == (100 + cgroup.HEADROOM_MB) << 20
            (folder / "memory.events").write_text("max 9\noom 1\noom_kill 2\n")
            bot.parent().kill()
            return (await finish(process)).exceeded_limit()

    assert asyncio.run(main()) == "went over its limit of 100 MB of memory"
