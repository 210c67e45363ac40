import json
import re
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from sedma import Turn
from sedma.v1 import play_pb2
from sedma_referee.bots.commands import BRIDGE
from sedma_referee.launch.bridge import turn_line
from tests.kit.scripted_referee import choices, referee_fixture, turn  # noqa: F401

ROOT = Path(__file__).parents[2]


def bridge(referee, each_turn, before="pass"):
    """Bridge a program that runs the statement `each_turn` with `turn` set."""
    code = (
        f"import json, os, sys, time\n{before}\n"
        f"for turn in map(json.loads, sys.stdin):\n    {each_turn}"
    )
    return referee.start(*BRIDGE, "python", "-c", code, PYTHONUNBUFFERED="1")


def test_a_line_has_every_field_of_the_proto_and_of_the_manual():
    line = json.loads(turn_line(Turn(turn(7, trick="TC"))))
    assert (line["playable"], line["trick"]["cards"], line["seat"]) == (["KH", "7S"], ["TC"], 0)
    page = (ROOT / "docs/kits/stdio.md").read_text(encoding="utf-8")
    for one in (line, json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])):
        assert set(one) == set(play_pb2.Turn.DESCRIPTOR.fields_by_name)
        for key in ("rules", "clock", "trick"):
            assert set(one[key]) == set(getattr(play_pb2.Turn(), key).DESCRIPTOR.fields_by_name)


def test_answers_as_programs_write_them(referee):
    answers = [b"\xef\xbb\xbfkh\r\n", b" 7s \n\n", b"STOP\r\n", b"KH\n7S\n", b"Kh\n"]
    each = f"print('note', turn['id'], file=sys.stderr); os.write(1, {answers}[turn['id']])"
    process = bridge(referee, each)
    stream = referee.accept()
    assert stream.hello.max_tables == 1
    assert [stream.ask(turn(n))[n] for n in range(5)] == ["KH", "7S", "stop", "KH", "KH"]
    stream.end()
    assert process.wait() == 0
    assert "note 4" in referee.log
    assert referee.log.count("ignored") == referee.log.count("ignored '7S'") == 1


@pytest.mark.parametrize("noise", [r"b'thinking\x1b\xff\nKH\n'", r"b'\n'", r"b'x' * 4096"])
def test_an_unreadable_answer_is_an_action_with_no_choice(referee, noise):
    bridge(referee, f"os.write(1, {noise} if turn['id'] == 1 else b'7S\\n')")
    stream = referee.accept()
    assert stream.ask(turn(1)) == {1: None}
    assert "cannot read the answer" in referee.log
    assert "\x1b" not in referee.log
    assert stream.ask(turn(2)) == {2: "7S"}


@pytest.mark.parametrize(
    ("ending", "status", "words"),
    [
        ("print('KH', flush=True); os._exit(3)", 3, "exited with status 3"),
        ("print('KH', flush=True); os.kill(os.getpid(), 9)", 137, "was killed by signal 9"),
    ],
)
def test_the_programs_exit_is_the_bridges(referee, ending, status, words):
    process = bridge(referee, ending)
    stream = referee.accept()
    assert stream.ask(turn(1)) == {1: "KH"}
    stream.send(turn(2))
    assert process.wait() == status
    assert words in referee.log
    assert "Traceback" not in referee.log


@pytest.mark.parametrize("is_at_start", [False, True])
def test_a_program_that_closes_its_output_is_told_so_and_not_waited_for(referee, is_at_start):
    closing = "os.close(1); time.sleep(600)"
    process = bridge(referee, closing, before=closing if is_at_start else "pass")
    if not is_at_start:
        referee.accept().send(turn(1, time_left_ms=2**31 - 1))
    assert process.wait() == 1
    assert "closed its standard output" in referee.log
    assert "Traceback" not in referee.log


def test_a_program_that_dies_while_starting_never_says_hello(referee):
    assert bridge(referee, "pass", before="time.sleep(0.7); sys.exit(4)").wait() == 4
    assert "exited with status 4 before it read a turn" in referee.log
    assert referee.hellos == []


def test_the_hello_waits_for_a_slow_starter(referee):
    bridge(referee, "print('KH', flush=True)", before="time.sleep(1); open('started', 'w')")
    stream = referee.accept()
    assert (referee.folder / "started").exists()
    assert stream.ask(turn(1)) == {1: "KH"}


@pytest.mark.parametrize(
    ("each", "hint"),
    [("print('KH')", "flush standard output"), ("os.write(1, b'KH')", "'KH' with no newline")],
)
def test_a_hint_comes_before_the_limit_and_the_program_ends_with_the_bridge(referee, each, hint):
    process = bridge(referee, each)
    referee.accept().send(turn(1, time_left_ms=500))
    referee.wait_for_log(hint)
    assert "no answer after 200 ms" in referee.log
    (program,) = psutil.Process(process.pid).children()
    process.terminate()
    assert process.wait() == 143
    assert not program.is_running()
    assert "Traceback" not in referee.log


def test_a_late_answer_keeps_its_own_turn(referee):
    bridge(referee, "time.sleep(0.3 * (turn['id'] == 1)); print(turn['hand'][0], flush=True)")
    stream = referee.accept()
    stream.send(turn(1, "AS", time_left_ms=20))
    stream.send(turn(2, "8C"))
    assert [choices(stream.read()), choices(stream.read())] == [{1: "AS"}, {2: "8C"}]


@pytest.mark.parametrize(
    ("command", "env", "message"),
    [
        (["no-such-program"], {}, "not installed"),
        ([], {}, "name the program"),
        ([sys.executable], {"SEDMA_TOKEN": ""}, 'sedma match "stdio:'),
    ],
)
def test_bad_usage_is_one_line(referee, command, env, message):
    assert referee.start(*BRIDGE, *command, **env).wait() == 2
    (line,) = referee.log.splitlines()
    assert message in line


@pytest.mark.skipif(not shutil.which("perl"), reason="perl is not installed")
def test_the_perl_example(referee):
    script = ROOT / "examples/perl-bot/bot.pl"
    assert script.read_text() in (ROOT / "docs/kits/stdio.md").read_text(encoding="utf-8")
    referee.start(*BRIDGE, "perl", script)
    stream = referee.accept()
    assert stream.ask(turn(1)) == {1: "KH"}
    assert stream.ask(turn(2, "8C KH", trick="KS")) == {2: "KH"}
    assert stream.ask(turn(3, "7S", trick="KS 8C 9C JC", may_stop=True)) == {3: "stop"}
