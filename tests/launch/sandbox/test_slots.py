"""Whatever runs in a sandbox has a slot, and the slot has its cores to itself."""

import asyncio
import os
import sys
from unittest.mock import Mock

import pytest

from sedma import Clock
from sedma_referee.arena import Arena, sandbox_slots
from sedma_referee.arena.slots import MOST_PASSES, Share, Slots
from sedma_referee.launch import cores
from sedma_referee.launch.output import OutputLog
from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError
from sedma_referee.operations.host import choose_concurrency
from tests.launch.sandbox.sandboxing import bot_folder, finish, inside, play, printed
from tests.support import PATIENCE_S, wait_until

MACHINE = os.sched_getaffinity(0)
needs_two_cores = pytest.mark.skipif(len(MACHINE) < 2, reason="it takes two cores")

UNRULY = """
    import atexit, sedma
    atexit.register(lambda: (time.sleep(0.1), print("said goodbye")))
    def choose(turn):
        {}
        return [*turn.playable, sedma.STOP][0]
    sedma.run(choose)
"""


@pytest.fixture
def users(monkeypatch):
    """How many sandboxes were on a group of cores, each time that one was let run."""
    seen, take = [], cores.CorePool.take

    def take_and_count(pool, preferred=None):
        group = take(pool, preferred)
        seen.append(pool._users[group])
        return group

    monkeypatch.setattr(cores.CorePool, "take", take_and_count)
    return seen


@pytest.mark.parametrize(
    ("on_turn", "concurrency", "fault"),
    [("time.sleep(100)", 1, "timeout"), ("os._exit(3)", 1024, "crash")],
)
def test_no_core_is_shared_while_bots_start_overrun_crash_and_end(
    sandbox, tmp_path, users, on_turn, concurrency, fault
):
    ann = bot_folder(tmp_path / "ann", UNRULY.format(on_turn))
    bob = bot_folder(tmp_path / "bob", UNRULY.format("pass"))
    clock = Clock(move_time_ms=200, bank_ms=0) if fault == "timeout" else None
    records = play(sandbox, tmp_path / "logs", ann, bob, 2, clock, concurrency)
    assert [each.kind for record in records for each in record.faults] == [fault] * 2
    assert set(users) == {1}


def test_a_slot_is_kept_until_a_killed_sandbox_has_gone_though_the_pairing_ends():
    async def main():
        slots, share, stopping = Slots(1), Share(), asyncio.Event()
        process = Mock(exited=asyncio.Event(), drained=asyncio.Event())

        async def stop(*_):
            stopping.set()
            await asyncio.Event().wait()

        arena = Mock(slots=slots, launcher=Mock(stop=stop))
        ending = asyncio.create_task(sandbox_slots.stop_in_slot(arena, share, process, 0))
        await stopping.wait()
        ending.cancel()
        await asyncio.wait([ending], timeout=0.05)
        assert share.held == 1
        process.drained.set()
        await asyncio.wait([ending])
        assert share.held == 0

    asyncio.run(main())


def test_a_bot_may_run_after_the_goodbye(sandbox, tmp_path, users, monkeypatch):
    monkeypatch.setattr("sedma_referee.arena.launched_player.GOODBYE_S", PATIENCE_S)
    monkeypatch.setattr(sandbox_slots, "_LONGEST_WAIT_S", PATIENCE_S)
    bot = bot_folder(tmp_path / "bot", UNRULY.format("pass"))
    play(sandbox, tmp_path / "logs", bot, bot, concurrency=1)
    assert [log.read_text() for log in tmp_path.glob("logs/*/*.log")] == ["said goodbye\n"] * 2
    assert set(users) == {1}


@needs_two_cores
@pytest.mark.parametrize("count", [1, 2])
def test_a_bot_and_its_thread_pools_have_as_many_cores_as_the_limit(tmp_path, count):
    code = "print(len(os.sched_getaffinity(0)), os.environ['GOMAXPROCS'])"
    bot = bot_folder(tmp_path / "bot", code)
    assert printed(Sandbox(Limits(cores=count)), bot) == [str(count)] * 2


def test_more_cores_for_a_bot_than_the_machine_has_are_refused():
    with pytest.raises(SandboxError, match="lower --limit cores"):
        Sandbox(Limits(cores=len(MACHINE) + 1))


@pytest.mark.parametrize(
    ("machine", "each", "asked", "slots"),
    [
        (2, 1, None, 2),
        (8, 1, None, 7),
        (8, 2, None, 3),
        (8, 8, None, 1),
        (8, 2, 4, 4),
        (2, 1, 4, 2),
    ],
)
def test_the_concurrency_is_what_the_cores_allow(monkeypatch, machine, each, asked, slots):
    warnings = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(machine)))
    assert choose_concurrency(asked, Limits(cores=each), warnings.append) == slots
    assert [f"using --concurrency {slots}" in w for w in warnings] == [True] * (
        (asked or 0) > slots
    )


@needs_two_cores
def test_the_referee_keeps_to_spare_cores_and_does_not_take_trusted_bots_along(sandbox, tmp_path):
    async def main():
        async with Arena(1, sandbox=sandbox) as arena:
            spare = await asyncio.to_thread(os.sched_getaffinity, 0)
            assert spare == os.sched_getaffinity(0) == MACHINE - {max(MACHINE)}
            bot = bot_folder(tmp_path, "print(len(os.sched_getaffinity(0)))")
            process = await finish(arena.launcher.start(bot, {}, OutputLog(tmp_path / "log")))
            assert process.output.last_lines() == str(len(MACHINE))

    asyncio.run(main())
    assert os.sched_getaffinity(0) == MACHINE


def test_a_server_claims_its_slots_and_leaves_the_rest_to_local_workers(monkeypatch):
    monkeypatch.setattr(cores, "_CLAIM", f"\0test-{os.getpid()}-{{}}")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(4)))
    sandbox = Sandbox(Limits())
    with sandbox.beside_workers(slots=3, workers=2):
        assert sandbox.most_slots == 2
        assert cores.claim(frozenset({1, 2})) is None
        cores.claim(frozenset({0, 1})).close()
    cores.claim(frozenset(range(4))).close()


def test_a_build_and_play_take_turns_in_the_only_slot(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox_slots, "BUILD_SLICE_S", 0.02)
    code = "open('begun', 'w')\nwhile not os.path.exists('played'): time.sleep(0.01)"
    folder = bot_folder(tmp_path / "bot", code).folder

    async def build(arena):
        async with sandbox_slots.build_slot(arena):
            return await asyncio.to_thread(sandbox.run_build, [sys.executable, "bot.py"], folder)

    def is_stopped():
        return any(each.status() == "stopped" for each in inside(os.getpid()))

    async def main():
        async with asyncio.timeout(PATIENCE_S), Arena(1, sandbox=sandbox) as arena:
            building = asyncio.create_task(build(arena))
            try:
                await asyncio.to_thread(wait_until, (folder / "begun").exists)
                async with arena.slots.held(Share()):
                    await asyncio.to_thread(wait_until, is_stopped)
                    (folder / "played").touch()
                assert (await building).status == 0
            finally:
                sandbox.stop_builds()

    asyncio.run(main())


def test_play_does_not_starve_a_check():
    slots, play, check = Slots(1), Share(), Share(is_practice=True)
    slots.request(play, lambda: None)
    slots.request(check, lambda: None)
    for _ in range(MOST_PASSES + 1):
        assert not check.held
        slots.release(play, lambda: None)
    assert check.held
