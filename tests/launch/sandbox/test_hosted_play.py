"""Hosted bots in the arena."""

import asyncio

import pytest

from sedma import Clock
from sedma_referee.arena import Arena, Bot
from sedma_referee.check import check_bot
from sedma_referee.errors import SedmaError
from sedma_referee.events.mode import Mode
from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError, process
from tests.launch.sandbox.sandboxing import bot_folder, play, player, program
from tests.support import PATIENCE_S

LINE_BOT = """
import json, sys
for line in sys.stdin:
    print([*json.loads(line)["playable"], "stop"][0], flush=True)
"""
# Its second move waits until its busy child has noticed a gap of most of a second.
BURNER = """
    near, far = os.pipe()
    if not os.fork():
        attempt(os.setsid)
        last = began = time.monotonic()
        os.write(far, b".")
        while last < began + 100:
            last, before = time.monotonic(), last
            if last - before > 0.9:
                os.write(far, b".")
        os._exit(0)
    os.close(far), os.read(near, 1)
    import sedma
    turns = []
    def choose(turn):
        turns.append(turn)
        if len(turns) == 2 and os.read(near, 1):
            print("stood still")
        return [*turn.playable, sedma.STOP][0]
    sedma.run(choose)
"""


def faults(records):
    return [(fault.seat, fault.kind, fault.explanation) for r in records for fault in r.faults]


def test_a_built_in_bot_plays_a_stdio_program(sandbox, tmp_path):
    (tmp_path / "lines.py").write_text(LINE_BOT)
    bots = [program(text, tmp_path) for text in ("greedy", "stdio:python lines.py")]
    records = play(sandbox, tmp_path / "data", *bots, matches=3)
    assert len(records) == 3
    assert faults(records) == []
    assert {bot.mode for bot in records[0].bots} == {"hosted"}


def test_greed_is_a_fault_that_names_the_limit(tmp_path):
    greedy = player(tmp_path / "ann", "kept.append(b'x' * (150 << 20)); time.sleep(100)")
    records = play(Sandbox(Limits(memory_mb=120)), tmp_path, greedy, program("random", tmp_path))
    story = "ann went over its limit of 120 MB of memory."
    assert faults(records) == [(0, "resource_limit", story)]


def test_resigning_over_a_full_tmp_is_a_fault_that_names_the_limit(tmp_path):
    hoarder = player(tmp_path / "ann", "open('/tmp/a', 'wb').write(bytes(3 << 20))")
    records = play(Sandbox(Limits(tmp_mb=1)), tmp_path, hoarder, program("random", tmp_path))
    assert faults(records) == [(0, "resource_limit", "ann went over its limit of 1 MB in /tmp.")]


def test_a_bot_that_raises_is_sent_to_the_replay_for_its_turn(sandbox, tmp_path):
    play(sandbox, tmp_path / "logs", player(tmp_path / "ann", "1 / 0"), program("random", tmp_path))
    assert "replay has the turn" in (tmp_path / "logs/1-ann/seat0.log").read_text()


def test_a_limit_that_is_noticed_off_turn_is_a_fault_too(tmp_path, monkeypatch):
    """Bob thinks until ann's process has been ruled on and dismissed."""
    gate, kill = tmp_path / "gate", process.SandboxedProcess.kill
    gate.mkdir()
    monkeypatch.setattr(
        process.SandboxedProcess, "kill", lambda self: (kill(self), (gate / "open").touch())
    )
    hoard = "open('/tmp/a', 'wb').write(bytes((1 << 20) + 1))"
    hoarder = player(tmp_path / "ann", f"kept or kept.append({hoard})")
    slow = player(tmp_path / "bob", f"while not os.listdir('{gate}'): time.sleep(0.02)")
    records = play(Sandbox(Limits(tmp_mb=1, mounts=[str(gate)])), tmp_path, hoarder, slow)
    assert faults(records) == [(0, "resource_limit", "ann went over its limit of 1 MB in /tmp.")]


def test_a_chatty_bot_passes_its_check(tmp_path):
    chatty = Bot("ann", Mode.HOSTED, player(tmp_path / "ann", "print('x' * 100_000)"))

    async def main():
        async with Arena(1, sandbox=Sandbox(Limits(output_mb=1))) as arena:
            clock = Clock(move_time_ms=PATIENCE_S * 1000)
            return await check_bot(arena, chatty, tmp_path / "logs", clock=clock)

    report = asyncio.run(main())
    assert report.passed, report.lines()
    assert "its log drops the excess" in "".join(report.lines())


def test_a_bot_that_burns_the_processor_stands_still_while_its_opponent_thinks(sandbox, tmp_path):
    burner = bot_folder(tmp_path / "ann", BURNER)
    slow = player(tmp_path / "bob", "kept or kept.append(time.sleep(1))")
    records = play(sandbox, tmp_path / "logs", burner, slow)
    assert faults(records) == []
    assert "stood still" in next((tmp_path / "logs").glob("1-ann/seat0.log")).read_text()


def test_a_broken_sandbox_is_no_result(sandbox, tmp_path, refused_namespaces):
    bot = program("random", tmp_path)
    with pytest.raises(SandboxError, match="No permissions"):
        play(sandbox, tmp_path / "data", bot, bot)


@pytest.mark.parametrize("is_short_of_memory", [True, False])
def test_a_kill_is_no_result_only_if_the_machine_ran_out_of_memory(
    sandbox, tmp_path, monkeypatch, is_short_of_memory
):
    """The kernel's count of such kills is a made-up one, and the bot does the killing."""
    vmstat, start = tmp_path / "vmstat", sandbox.start
    monkeypatch.setattr(process, "_PROC", tmp_path)

    def start_and_count(*arguments):
        vmstat.write_text("pgfault 9\noom_kill 7\n")
        started = start(*arguments)
        vmstat.write_text(f"pgfault 10\noom_kill {7 + is_short_of_memory}\n")
        return started

    monkeypatch.setattr(sandbox, "start", start_and_count)
    victim = bot_folder(tmp_path / "ann", "os.kill(os.getpid(), signal.SIGKILL)")
    bots = victim, program("random", tmp_path)
    if is_short_of_memory:
        with pytest.raises(SandboxError, match="this machine ran out of memory"):
            play(sandbox, tmp_path / "logs", *bots)
    else:
        assert [kind for _, kind, _ in faults(play(sandbox, tmp_path / "logs", *bots))] == ["crash"]


def test_a_hosted_bot_is_never_run_bare(tmp_path):
    bot = program("random", tmp_path)
    with pytest.raises(SedmaError, match="must run in a sandbox"):
        play(None, tmp_path, bot, bot)
