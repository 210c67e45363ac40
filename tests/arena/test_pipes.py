"""A stdio program over its pipes: the same play and the same faults as over gRPC."""

import json
import sys
from dataclasses import replace

import pytest

from sedma import Clock, Rules, Turn
from sedma.v1.play_pb2 import PlayResponse
from sedma_referee.arena import Bot
from sedma_referee.bots.program import Program
from sedma_referee.events.mode import Mode
from sedma_referee.launch.bridge import turn_line
from sedma_referee.launch.lines import TurnFormatter
from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError
from sedma_referee.table import Table
from tests.arena.pairings import BOTS, TIGHT, bot, faults, job, kinds, play
from tests.arena.test_misbehaviour import FAULTS

# A stdio program cannot resign, and names no turn.
TWINS = sorted(FAULTS.keys() - {"resigns", "wrong_turn_id"})


def stdio(twin, name="rogue", mode=Mode.LAUNCHED):
    command = (sys.executable, str(BOTS / "stdio.py"), twin)
    return Bot(name, mode, Program("command", twin, command, BOTS, is_stdio=True))


def against_stdio(folder, rogue, **settings):
    return job(folder, rogue, stdio("punctual", "innocent", rogue.mode), **settings)


def logs(folder):
    return "".join(path.read_text(errors="replace") for path in folder.glob("logs/1-*/*.log"))


@pytest.fixture(scope="module")
def sandbox():
    sandbox = Sandbox(Limits())
    try:
        sandbox.self_test()
    except SandboxError as error:
        pytest.skip(str(error))
    return sandbox


@pytest.mark.parametrize("twin", TWINS)
def test_a_twin_gets_the_same_fault_as_over_grpc(tmp_path, twin):
    kind, _ = FAULTS[twin]
    clock = TIGHT if kind == "timeout" else Clock(unlimited=True)
    assert kinds(play(against_stdio(tmp_path, stdio(twin), clock=clock))) == {kind: 2}
    assert "\x1b" not in logs(tmp_path)


@pytest.mark.parametrize(
    ("twin", "kind", "words"),
    [
        ("punctual", None, ""),
        ("closes_stream", "crash", "rogue closed its standard output."),
        ("exits_mid_match", "crash", "rogue exited with status 3."),
        ("oversized_frame", "protocol_error", "not a move"),
    ],
)
def test_the_sandbox_has_the_same_pipes(tmp_path, sandbox, twin, kind, words):
    records = play(against_stdio(tmp_path, stdio(twin, mode=Mode.HOSTED)), sandbox=sandbox)
    assert kinds(records) == ({kind: 2} if kind else {})
    assert all(words in fault.explanation for fault in faults(records))


@pytest.mark.parametrize("twin", ["double_answer", "untidy", "floods_output", "slow_starter"])
def test_what_is_no_fault(tmp_path, twin):
    assert not faults(play(against_stdio(tmp_path, stdio(twin), clock=TIGHT)))
    assert ("which answers no turn" in logs(tmp_path)) == (twin == "double_answer")


@pytest.mark.parametrize(
    ("twin", "kind", "words"),
    [
        ("exits_at_start", "crash", "exited with status 7"),
        ("never_connects", "no_show", "did not read its standard input within 3 s"),
    ],
)
def test_a_program_that_never_reads_cannot_start(tmp_path, twin, kind, words):
    records = play(against_stdio(tmp_path, stdio(twin), startup_ms=3000))
    assert kinds(records) == {kind: 2}
    assert words in faults(records)[0].explanation
    assert len(logs(tmp_path)) < 100_000


def test_a_child_that_keeps_the_pipes_open_does_not_hide_a_crash(tmp_path):
    assert kinds(play(against_stdio(tmp_path, stdio("leaves_children")))) == {"crash": 2}


def test_a_late_answer_is_not_taken_for_the_next_turns(tmp_path):
    records = play(against_stdio(tmp_path, stdio("slow"), pairs=2, clock=TIGHT))
    assert kinds(records) == {"timeout": 4}
    assert "must end each answer with a newline and flush" in logs(tmp_path)


def test_one_seed_gives_the_same_records_over_pipes_the_bridge_and_any_frames(tmp_path):
    def played(make):
        records = play(job(tmp_path, make("ann"), make("bob"), pairs=12))
        return [(r.id, r.winner, [(deal.deck, deal.moves) for deal in r.deals]) for r in records]

    def bridged(name):
        piped = stdio("punctual", name)
        return replace(piped, program=piped.program.with_bridge())

    over_pipes = played(lambda name: stdio("punctual", name))
    assert played(bridged) == over_pipes
    assert played(lambda name: bot("punctual", name, tables=12)) == over_pipes


@pytest.mark.parametrize("players", [2, 4])
def test_the_parts_of_a_line_that_are_kept_never_go_stale(players):
    formatters = [TurnFormatter() for _ in range(players)]
    for number in range(2):
        ids = range(1 + number * players, 1 + (number + 1) * players)
        table = Table(Rules(players, 3 + number), Clock(), bytes(32), f"t{number}", ids)
        while table.winner is None:
            [turn] = PlayResponse.FromString(table.turn(7)).turns
            line, deal = formatters[turn.seat].line(table.turn_fields(7)), table.match.deal
            assert line == turn_line(Turn(turn))
            fields = json.loads(line)
            assert fields["hand"] == list(map(str, deal.hands[deal.seat]))
            assert (fields["points"], fields["stock_size"]) == (list(deal.points), len(deal.stock))
            tricks = [(t["leader"], t["cards"], t["holder"]) for t in fields["earlier_tricks"]]
            assert tricks == [(a, list(map(str, cards)), b) for a, cards, b in deal.earlier_tricks]
            table.play(deal.legal_moves()[0], 0)
