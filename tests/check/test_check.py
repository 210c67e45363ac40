import asyncio
import json
import re
import shutil

import psutil
import pytest

from sedma import Clock
from sedma_referee.arena import Arena, Bot
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.arena.slots import Share
from sedma_referee.bots.arguments import parse_bot
from sedma_referee.check import ThinkTimes, advice, check_bot, log_file
from sedma_referee.events.mode import Mode
from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError
from tests.support import ROOT, python_command, sedma

PATIENT = Clock(move_time_ms=30_000)
HURRIED = Clock(move_time_ms=100, bank_ms=0)
CUT = "a cut connection"
needs_perl = pytest.mark.skipif(not shutil.which("perl"), reason="needs perl")


def misbehaving(script):
    name, *options = script.split()
    return python_command(ROOT / f"tests/bots/{name}.py", *options)


def flawed(*words):
    return python_command(ROOT / "tests/check/flawed.py", *words)


def launched(text):
    return Bot("ann", Mode.LAUNCHED, parse_bot(text, ROOT)[1])


@pytest.fixture
def check(tmp_path):
    async def walk(text, **options):
        async with Arena(1) as arena:
            return await check_bot(arena, launched(text), tmp_path, **options)

    def run(text, clock=PATIENT, startup_ms=100_000):
        report = run_loop(walk(text, clock=clock, startup_ms=startup_ms))
        assert [step.name for step in report.steps] == list(advice.FOR_STEP)
        assert all(step.fix for step in report.failures)
        return report

    return run


def failed(report):
    return [step.name for step in report.failures]


@pytest.mark.parametrize(
    ("script", "step", "detail", "fix"),
    [
        ("exits_at_start", "start", "exited with status 7", "the error in its output"),
        ("no_hello", "hello", "first frame with no hello", "hello first"),
        ("illegal_card", "leading", "is not in the hand", "playable"),
        ("stop_out_of_place", "leading", "played stop, but seat 0 must lead", "Stop is not legal"),
        ("no_choice", "leading", "no card and no stop", "Set card"),
        ("resigns", "leading", "resigned: bad cards", "playable"),
        ("wrong_turn_id", "leading", "never sent", "Copy the id"),
        ("double_answer", "leading", "twice", "one action for each turn"),
        ("floods_frames", "leading", "never sent", "Copy the id"),
        ("garbage_frame", "leading", "not a PlayRequest", "play.proto"),
        ("oversized_frame", "leading", "the limit is 1,048,576", "play.proto"),
        ("closes_stream", "leading", "closed its stream", "Keep running"),
        ("exits_mid_match after=1", "turning", "exited with status 3", "may_stop"),
    ],
)
def test_a_misbehaving_bot_fails_at_its_step(check, script, step, detail, fix):
    report = check(misbehaving(script))
    [failure] = report.failures
    assert (failure.name, report.passed) == (step, False)
    assert detail in failure.detail
    assert fix in failure.fix
    assert report.steps[-1].outcome == "skipped"


@pytest.mark.parametrize("script", ["silent", "never_reads"])
def test_a_bot_that_never_answers_fails_at_its_first_turn(check, script):
    [failure] = check(misbehaving(script), HURRIED).failures
    assert (failure.name, failure.detail) == ("leading", "it did not answer within 150 ms")
    assert failure.position.startswith("seat 0 of 4, hand [K")


def test_a_slow_bot_is_told_its_time(check):
    [failure] = check(misbehaving("slow seconds=0.5"), HURRIED).failures
    assert failure.name == "leading"
    assert "150 ms" in failure.detail
    assert "time_left_ms" in failure.fix


@pytest.mark.parametrize("script", ["never_connects", "slow_starter seconds=600"])
def test_a_bot_that_does_not_connect_in_time_fails_to_start(check, script):
    [failure] = check(misbehaving(script), startup_ms=300).failures
    assert (failure.name, "within 300 ms" in failure.detail) == ("start", True)
    assert "--startup-time" in failure.fix


@pytest.mark.parametrize(
    ("file", "code", "hint"),
    [
        ("sedma.py", "import sedma; sedma.run(max)", "imports its sedma.py in place of the module"),
        ("socket.py", "import sedma; sedma.run(max)", "imports its socket.py in place of"),
        ("bot.py", "def choose(turn): pass", "must call sedma.run(choose)"),
        ("bot.py", "import no_such_library", "has no 'no_such_library'. `python` means the"),
        ("bot.py", "while True: input()", "needs the stdio protocol"),
        ("bot.py", "def choose(turn) pass", advice.SEE_OUTPUT),
    ],
)
def test_a_python_author_s_usual_mistakes_get_a_hint(check, tmp_path, file, code, hint):
    (tmp_path / file).write_text(code)
    [failure] = check(python_command(tmp_path / file)).failures
    assert hint in failure.fix


@pytest.mark.parametrize("prefix", ["", "stdio:"])
def test_a_script_that_was_saved_on_windows_gets_a_hint(check, tmp_path, prefix):
    (tmp_path / "run").write_bytes(b"#!/bin/sh\r\ncat\r\n")
    (tmp_path / "run").chmod(0o755)
    [failure] = check(f"{prefix}{tmp_path}/run").failures
    assert "Windows line endings" in failure.fix


def test_the_manuals_bot_that_has_no_kit_passes_every_step(check, tmp_path):
    page = (ROOT / "docs/reference/protocol.md").read_text(encoding="utf-8")
    (tmp_path / "raw.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    report = check(python_command(tmp_path / "raw.py"))
    assert {step.outcome for step in report.steps} == {"passed"}, report.lines()


# The bots of tests/bots never reconnect, so those that play well fail that step too.
def test_a_bot_that_does_not_reconnect_is_started_again_for_the_remaining_steps(check):
    report = check(misbehaving("punctual"))
    assert failed(report) == [CUT]
    assert "sedma check cut the connection" in report.failures[0].output
    assert report.steps[-1].outcome == "passed"


def test_a_flood_of_output_fails(check):
    assert failed(check(misbehaving("floods_output kilobytes=32"))) == [CUT, "output"]


def test_children_that_are_left_behind_fail_the_shutdown_and_are_ended(check, tmp_path):
    report = check(misbehaving(f"leaves_children pids={tmp_path}/pids"))
    assert failed(report) == [CUT, "shutdown"]
    assert report.failures[1].detail == "it exited, but left running: sleep, sleep, sleep"
    pids = map(int, (tmp_path / "pids").read_text().split())
    alive = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
    assert {process.status() for process in alive} <= {psutil.STATUS_ZOMBIE}


def test_a_bot_that_counts_cards_passes_every_step(check):
    report = check(flawed("none", 8))
    assert {step.outcome for step in report.steps} == {"passed"}, report.lines()
    assert (report.claimed_max_tables, report.think.tables) == (8, 8)


@pytest.mark.parametrize(
    ("flaw", "step", "detail"),
    [
        ("following", "following", "resigned: AssertionError: stumped"),
        ("turning", "turning", "stumped"),
        ("only-stop", "stop as the only answer", "stumped"),
        ("last-card", "the last card", "stumped"),
        ("seat-3", "four players", "stumped"),
        ("two-players", "two players", "stumped"),
        ("when-beaten", "turning = when_beaten", "stumped"),
        ("supreme", "sevens = supreme", "stumped"),
        ("one-memory 4", "several tables", "mixed up"),
        ("unknown", "an unknown field", "exited with status 1"),
        ("late", "a notice of a late answer", "exited with status 1"),
        ("new-instance", CUT, "another instance"),
        ("bad-exit", "shutdown", "exited with status 4 after"),
        ("lingers", "shutdown", "still running"),
    ],
)
def test_each_step_finds_its_own_flaw_and_no_other(check, flaw, step, detail):
    [failure] = check(flawed(*flaw.split())).failures
    assert failure.name == step
    assert detail in failure.detail


def test_a_bot_that_claims_more_tables_than_fit_in_a_frame_passes_with_fewer(check):
    report = check(flawed("thinks", 256), Clock(move_time_ms=2000, bank_ms=0))
    assert report.passed, report.lines()
    assert report.think.slowest_ms >= 10
    assert 1 <= report.think.tables <= 20
    assert 1 <= report.safe_max_tables <= 100


@pytest.mark.parametrize(
    ("single_us", "tables", "frames_us", "safe"),
    [
        ([], 0, [], None),
        ([1000, 50_000], 0, [], 10),
        ([900_000], 0, [], 1),
        ([10], 0, [], 1024),
        ([50_000], 64, [100_000, 80_000], 320),
    ],
)
def test_the_safe_number_of_tables_fits_in_half_the_move_time(single_us, tables, frames_us, safe):
    assert ThinkTimes.of(single_us, tables, frames_us).safe_tables(Clock()) == safe


def test_a_check_waits_for_a_slot_and_leaves_nothing_when_cancelled(tmp_path):
    async def scene():
        async with Arena(1) as arena:
            tournament, steps, greeted = Share(), [], asyncio.Event()

            def on_step(step):
                steps.append(step)
                greeted.set()

            bot = launched(misbehaving("silent"))
            others = set(psutil.Process().children())
            arena.slots.request(tournament, lambda: None)
            task = asyncio.create_task(
                check_bot(arena, bot, tmp_path, clock=PATIENT, on_step=on_step)
            )
            await asyncio.sleep(0.1)
            assert set(psutil.Process().children()) <= others
            arena.slots.release(tournament)
            await greeted.wait()
            [process] = set(psutil.Process().children()) - others
            task.cancel()
            await asyncio.wait([task])
            arena.slots.request(tournament, lambda: None)
            assert tournament.held == 1
            assert [step.name for step in steps] == ["start", "hello"]
            return process

    assert not psutil.wait_procs([run_loop(scene())], timeout=60)[1]


def test_the_log_is_of_the_latest_check_alone(check, tmp_path):
    for _ in range(2):
        check(misbehaving("exits_at_start"))
    assert log_file(tmp_path, launched("random")).read_text().count("is missing") == 1


def test_the_command_passes_a_good_bot(tmp_path):
    lines = sedma("check", "greedy", "--move-time", "30s", cwd=tmp_path).stdout.splitlines()
    assert [line.split()[0] for line in lines[:17]] == ["passed"] * 17
    assert "The limit is 30 s a turn" in lines[18]
    assert lines[-2].startswith("It claims max_tables 256; up to ")
    assert lines[-1] == "greedy passed."


@needs_perl
def test_a_stdio_program_is_not_advised_to_claim_more_tables(tmp_path):
    (tmp_path / "bot.pl").write_text(
        '$| = 1; print /"playable": ?\\["(..)"/ ? "$1\\n" : "stop\\n" while <STDIN>;'
    )
    shown = sedma("check", "stdio:perl bot.pl", "--move-time", "30s", cwd=tmp_path).stdout
    assert shown.endswith("A stdio program plays one table at a time.\nbot passed.\n")


@needs_perl
def test_the_command_shows_the_hint_for_a_program_that_does_not_flush(tmp_path):
    (tmp_path / "bot.pl").write_text('warn "\\e[2Jready\\n"; print "KH\\n" while <STDIN>;')
    flags = ("--move-time", "1s", "--bank", "0s")
    shown = sedma("check", "stdio:perl bot.pl", *flags, cwd=tmp_path, status=1).stdout
    assert "FAILED   leading: it did not answer within 1.05 s" in shown
    assert "| sedma bridge: no answer after 400 ms" in shown
    assert "flush standard output" in shown
    assert "| \\x1b[2Jready" in shown
    assert "Its output is in sedma-data/logs/check/bot.log" in shown


def test_a_stdio_program_is_told_of_lines_that_answer_no_turn(check):
    steps = {step.name: step for step in check(f"stdio:{misbehaving('stdio double_answer')}").steps}
    assert "print it to standard error" in steps["output"].detail


def test_a_program_that_answers_once_is_told_to_go_on(check):
    [failure] = check("stdio:sh -c 'read turn; exit 0'").failures
    assert (failure.detail, failure.fix) == ("it exited with status 0", advice.STAY)


@pytest.mark.parametrize("ending", ["exit 3", "sleep 600"])
def test_a_stdio_program_may_end_as_it_likes(check, tmp_path, ending):
    script = tmp_path / "bot.sh"
    script.write_text(f"{python_command(ROOT / 'tests/bots/stdio.py', 'punctual')}; {ending}")
    assert check(f"stdio:sh {script}").passed


def test_the_command_prints_only_json_when_asked(tmp_path):
    done = sedma("check", misbehaving("exits_at_start"), "--json", cwd=tmp_path, status=1)
    report = json.loads(done.stdout)
    assert (report["passed"], report["claimed_max_tables"]) == (False, None)
    assert report["steps"][0]["outcome"] == "failed"
    assert "weights.bin is missing" in report["steps"][0]["output"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gredy"], "did you mean 'greedy'"),
        (["greedy", "--startup-time", "0"], "--startup-time"),
        (["greedy", "--data", "/dev/null"], "it is not a folder"),
        (["greedy", "--limit", "memory_mb=64"], "add --sandbox"),
    ],
)
def test_the_command_refuses_bad_input(tmp_path, arguments, cause):
    assert cause in sedma("check", *arguments, cwd=tmp_path, status=2).stderr


def test_in_the_sandbox_a_bot_need_not_reconnect_but_must_keep_to_its_limits(tmp_path):
    try:
        Sandbox(Limits()).self_test()
    except SandboxError as error:
        pytest.skip(str(error))
    (tmp_path / "ann").mkdir()
    shutil.copy(ROOT / "tests/bots/raw.py", tmp_path / "ann")
    (tmp_path / "ann/bot.toml").write_text('run = "python bot.py"')

    def steps(code, status):
        (tmp_path / "ann/bot.py").write_text(code)
        flags = ("--sandbox", "--limit", "memory_mb=128", "--move-time", "30s", "--json")
        done = sedma("check", "./ann", *flags, cwd=tmp_path, status=status)
        return {step["name"]: step for step in json.loads(done.stdout)["steps"]}

    modest = steps("import raw; raw.play()", 0)
    assert (modest[CUT]["outcome"], modest["shutdown"]["outcome"]) == ("skipped", "passed")
    hungry = "import raw, time; raw.play(lambda turn: (b'x' * (300 << 20), time.sleep(600)))"
    assert steps(hungry, 1)["leading"]["fix"] == advice.OVER_LIMIT
