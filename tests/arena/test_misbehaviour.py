"""Each misbehaviour gets its true fault, or none. `play` checks the records and the opponent."""

import re
import sys
from dataclasses import replace

import pytest

from sedma_referee.launch.output import HEAD_BYTES, TAIL_BYTES
from tests.arena.pairings import TIGHT, bot, bot_text, diaries, faults, job, kinds, play
from tests.support import json_lines, sedma

FAULTS = {
    "illegal_card": ("illegal_move", r"rogue played (\w\w), but \1 is not in the hand of seat \d."),
    "stop_out_of_place": ("illegal_move", r"rogue played stop, but .+\."),
    "no_choice": ("protocol_error", r"rogue sent an action with no choice, which is not a move."),
    "resigns": ("resign", r"rogue resigned: bad cards"),
    "garbage_frame": ("protocol_error", r"rogue sent 40 bytes that are not a PlayRequest."),
    "oversized_frame": ("protocol_error", r"rogue sent a frame of 5,2.+; the limit is 1,048,576."),
    "floods_frames": ("protocol_error", r"rogue sent more than 100 .+ answer no pending turn."),
    "exits_mid_match": ("crash", r"rogue exited with status 3."),
    "closes_stream": ("crash", r"rogue closed its stream."),
    "silent": ("timeout", r"rogue did not answer within 2.05 s."),
    "never_reads": ("timeout", r"rogue did not answer within 2.05 s."),
    "wrong_turn_id": ("timeout", r".+ 2.05 s: it answered turn \d+, but turn \d+ was pending."),
}


@pytest.mark.parametrize("script", FAULTS)
def test_a_fault_is_named_truly_and_explained(tmp_path, warnings, script):
    kind, sentence = FAULTS[script]
    clock = {"clock": TIGHT} if kind == "timeout" else {}
    records = play(job(tmp_path, bot(script), **clock))
    assert kinds(records) == {kind: 2}
    assert all(re.fullmatch(sentence, fault.explanation) for fault in faults(records)), records
    [warning] = warnings()
    assert warning["fault"] == kind
    assert f"{script}.py" in warning["command"]


def test_a_second_answer_gets_a_notice_and_changes_nothing(tmp_path):
    assert not faults(play(job(tmp_path, bot("double_answer", diary=tmp_path, tables=4), pairs=8)))
    for diary in diaries(tmp_path):
        ignored = {notice.turn_id for notice in diary.notices("action_ignored")}
        assert diary.turns[0].id in ignored
        assert ignored <= {turn.id for turn in diary.turns}


def test_a_flood_of_output_blocks_nothing_and_its_log_is_capped(tmp_path):
    assert not faults(play(job(tmp_path, bot("floods_output"))))
    logs = [path.read_bytes() for path in tmp_path.glob("logs/*/*.log")]
    assert len(logs) == 2
    for log in logs:
        assert HEAD_BYTES < len(log) < HEAD_BYTES + TAIL_BYTES + 100
        assert b" bytes left out]" in log
        assert log.endswith(b"thought enough\n")


def test_a_slow_starter_is_waited_for_and_pays_nothing(tmp_path):
    assert not faults(play(job(tmp_path, bot("slow_starter", seconds=3), clock=TIGHT)))


def test_a_bot_that_never_connects_is_a_no_show(tmp_path, warnings):
    # Both are absent, because no limit is both short and safe for a bot that does start.
    absent = [bot("never_connects", name) for name in ("ann", "bob")]
    records = play(job(tmp_path, *absent, pairs=50, startup_ms=500))
    assert kinds(records) == {"no_show": 100}
    assert sum(record.seats[record.winner] == "ann" for record in records) == 50
    assert "did not connect and say hello within 500 ms" in warnings()[0]["event"]


def test_a_first_frame_with_no_hello_is_a_protocol_error(tmp_path):
    records = play(job(tmp_path, bot("no_hello")))
    assert kinds(records) == {"protocol_error": 2}
    assert faults(records)[0].explanation.endswith("it sent a first frame with no hello.")


@pytest.mark.parametrize(
    ("command", "clause"),
    [
        (("./no-such-program",), "it could not be executed (No such file or directory)."),
        (("sh", "-c", "kill -SEGV $$"), "it was killed by signal 11"),
        (("cat",), "A bot that reads its turns from standard input needs the stdio protocol"),
    ],
)
def test_why_a_bot_could_not_start_is_in_its_records(tmp_path, command, clause):
    rogue = bot("punctual")
    rogue = replace(rogue, program=replace(rogue.program, command=command, folder=tmp_path))
    records = play(job(tmp_path, rogue))
    assert kinds(records) == {"crash": 2}
    assert all(clause in fault.explanation for fault in faults(records))


def test_a_missing_library_is_explained(tmp_path):
    (tmp_path / "bot.py").write_text("import no_such_library")
    rogue = bot("punctual")
    program = replace(rogue.program, command=(sys.executable, "bot.py"), folder=tmp_path)
    records = play(job(tmp_path, replace(rogue, program=program)))
    assert "The Python that ran it has no 'no_such_library'" in faults(records)[0].explanation


def test_the_user_is_shown_the_command_the_status_and_the_last_lines(tmp_path):
    bots = bot_text("exits_at_start"), bot_text("punctual", "innocent")
    done = sedma("match", *bots, "--players", 2, "--records", "all.jsonl", "--json", cwd=tmp_path)
    assert done.stderr.count("rogue could not start") == 1
    assert "it exited with status 7." in done.stderr
    assert re.search(r"command: \S+ \S+exits_at_start.py", done.stderr)
    assert "| loading the model\n    | weights.bin is missing" in done.stderr
    standings = json_lines(done.stdout)[0]["standings"]
    assert [(row["name"], row["forfeits"]) for row in standings] == [
        ("innocent", 0),
        ("rogue", 100),
    ]
    sedma("verify", "all.jsonl", cwd=tmp_path)
