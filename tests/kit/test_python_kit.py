import itertools
import re
import signal
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

from sedma import Turn
from sedma.v1 import play_pb2
from tests.kit.scripted_referee import PATIENCE_S, each_ending, turn
from tests.rpc.proxy import Proxy
from tests.rpc.remote_bots import begin, faults, finished
from tests.support import Server, wait_until

PAGE = (Path(__file__).parents[2] / "docs/kits/python.md").read_text(encoding="utf-8")
FIRST = "sedma.run(lambda turn: turn.legal_moves[0], max_tables=8, name='first', version='2')"
COUNTER = """
class Counter:
    seen = 0
    def choose(self, turn):
        self.seen += 1
        return turn.playable[self.seen - 1]
    def notice(self, notice):
        print(notice, flush=True)
        assert not isinstance(notice, sedma.DealEnded), "bad news"
sedma.run_tables(Counter, max_tables=2)
"""


def test_a_function_plays_until_the_goodbye(referee):
    bot = referee.start_python(FIRST, SEDMA_TOURNAMENT="cup", http_proxy=referee.address)
    stream = referee.accept()
    hello = stream.hello
    assert (hello.name, hello.version, hello.max_tables) == ("first", "2", 8)
    assert hello.tournament == "cup"
    assert stream.ask(turn(1), turn(2, "", may_stop=True)) == {1: "KH", 2: "stop"}
    stream.send(ping=7, notices=[play_pb2.Notice(table=1)])
    assert stream.read() == play_pb2.PlayRequest(pong=7)
    stream.end()
    assert bot.wait() == 0


def test_a_batch_gets_the_whole_frame_and_an_exception_costs_one_table(referee):
    referee.start_python("sedma.run_batch(lambda ts: [t.playable[len(ts) - 1] for t in ts])")
    stream = referee.accept()
    assert stream.ask(turn(1), turn(2, "8C 9C")) == {1: "7S", 2: "9C"}
    assert stream.ask(turn(3), turn(4, "", may_stop=True)) == {3: "KH", 4: "resign"}


def test_each_table_has_its_own_object_until_its_match_or_the_epoch_ends(referee):
    referee.start_python(COUNTER)
    stream = referee.accept()
    hand = "7C 8C 9C"
    assert stream.ask(turn(1, hand, table=1)) == {1: "7C"}
    assert stream.ask(turn(2, hand, table=1), turn(3, hand, table=2)) == {2: "8C", 3: "7C"}
    ended = play_pb2.Notice(table=2, match_ended=play_pb2.MatchEnded(winner=1, score=[3, 10]))
    assert stream.ask(turn(4, hand, table=2), notices=[ended]) == {4: "7C"}
    assert "MatchEnded(winner=1, score=(3, 10), forfeit=False)" in referee.log

    stream.end(grpc.StatusCode.UNAVAILABLE)
    stream = referee.accept()
    assert stream.ask(turn(5, hand, table=1)) == {5: "9C"}
    referee.epoch = 2
    stream.end(grpc.StatusCode.UNAVAILABLE)
    stream = referee.accept()
    assert stream.ask(turn(1, hand, table=1), turn(2, hand, table=2)) == {1: "7C", 2: "7C"}

    news = play_pb2.Notice(table=1, deal_ended=play_pb2.DealEnded())
    both = turn(3, hand, table=1), turn(4, hand, table=2)
    assert stream.ask(*both, notices=[news]) == {3: "resign", 4: "8C"}


def test_an_exception_resigns_one_table_and_its_turn_can_be_run_again(referee):
    code = "sedma.run(lambda turn: turn.playable[1], max_tables=2)"
    referee.start_python(code)
    stream = referee.accept()
    stream.send(turn(1, "AS"), turn(2))
    resigned, played = stream.read().actions
    assert resigned.resign == "IndexError: tuple index out of range"
    assert played.card == play_pb2.CARD_SEVEN_SPADES
    assert "Traceback" in referee.log
    saved = re.search(r"SEDMA_TURN=(.+)", referee.log)[1]

    assert referee.start_python(code, SEDMA_TURN=saved).wait() == 1
    assert "hand=(AS,)" in referee.log
    assert "IndexError" in referee.log
    assert referee.start_python(FIRST, SEDMA_TURN=saved).wait() == 0
    assert referee.log.endswith("\nAS\n")
    assert len(referee.hellos) == 1


def test_an_answer_that_is_no_move_resigns_with_the_reason(referee):
    referee.start_python("sedma.run(lambda turn: 'KH')", SEDMA_TURN_DIR="")
    stream = referee.accept()
    stream.send(turn(1))
    reason = stream.read().actions[0].resign
    assert "must return a card or sedma.STOP, not 'KH'" in reason
    assert "sedma.Card.parse" in reason
    assert "replay has the turn" in referee.log
    assert not list(referee.folder.rglob("turn-*"))


@pytest.mark.parametrize(
    ("answer", "cause"), [("None", "must return a card"), ("sedma.STOP", "not one of the legal")]
)
def test_a_saved_turn_shows_an_answer_that_would_forfeit(referee, tmp_path, answer, cause):
    saved = tmp_path / "turn.json"
    saved.write_text(Turn(turn(1)).to_json())
    code = f"sedma.run(lambda turn: {answer})"
    assert referee.start_python(code, SEDMA_TURN=str(saved)).wait() == 1
    assert cause in referee.log


def test_it_reconnects_with_backoff_as_the_same_instance(referee):
    referee.start_python(FIRST)
    first = referee.accept()
    referee.refusals = 3
    first.end(grpc.StatusCode.UNAVAILABLE)
    second = referee.accept()
    assert second.hello.instance == first.hello.instance != ""
    assert second.ask(turn(1)) == {1: "KH"}
    gaps = [later - earlier for earlier, later in itertools.pairwise(referee.hellos)]
    assert all(gap > least for gap, least in zip(gaps, (0.07, 0.15, 0.3, 0.6), strict=True))
    assert referee.log.count("not yet") == 1


def test_an_answer_lost_on_a_silent_link_arrives_within_the_default_clock(tmp_path):
    code = (
        "import os, sedma, time\n"
        "def choose(turn):\n"
        "    print('turn', turn.id, flush=True)\n"
        "    while not os.path.exists('silent'): time.sleep(0.01)\n"
        "    return turn.legal_moves[0]\n"
        "sedma.run(choose)"
    )
    log = tmp_path / "ann.log"
    with Server(tmp_path) as server, Proxy(server.address) as proxy:
        ann = server.admin.add_entrant("ann")
        variables = server.variables(ann.token) | {"SEDMA_ADDRESS": proxy.address}
        server.run([sys.executable, "-c", code], log=log, **variables)
        id_ = begin(server, ann, "greedy", clock="")
        wait_until(lambda: "turn" in log.read_text())
        proxy.silence()
        (tmp_path / "silent").touch()
        assert faults(finished(server, id_)) == []
    assert "the link is silent" in log.read_text()
    asked = re.findall(r"^turn \d+", log.read_text(), re.MULTILINE)
    assert len(asked) == len(set(asked))


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"SEDMA_TOKEN": "wrong"}, "refused this bot: nobody has this token"),
        ({"SEDMA_TOKEN": "“right”"}, "copy it again"),
        ({"SEDMA_ADDRESS": ""}, "not both set"),
        ({"SEDMA_CA_FILE": "nope.pem"}, "cannot read SEDMA_CA_FILE"),
        ({"SEDMA_TURN": "log"}, "is not a saved turn"),
    ],
)
def test_it_stops_with_one_line_when_trying_again_cannot_help(referee, env, message):
    assert referee.start_python(FIRST, **env).wait() == 1
    (line,) = referee.log.splitlines()
    assert message in line


@pytest.mark.parametrize("unread_frames", [0, 2])
@each_ending
def test_an_ending_in_mid_thought_is_the_one_reported(referee, ending, unread_frames):
    bot = referee.start_python(
        "import os, time\n"
        "def choose(turn):\n"
        "    print('thinking', flush=True)\n"
        "    while not os.path.exists('ended'): time.sleep(0.01)\n"
        "    return turn.playable[0]\n"
        "sedma.run(choose)"
    )
    stream = referee.accept()
    stream.send(turn(1))
    referee.wait_for_log("thinking")
    for _ in range(unread_frames):
        stream.send(notices=[play_pb2.Notice(table=1)])
    stream.end(ending)
    assert stream.has_ended.wait(PATIENCE_S)
    (referee.folder / "ended").touch()
    referee.assert_ended_by(ending, bot)


def test_a_first_connection_that_fails_gets_advice(referee, tmp_path):
    (tmp_path / "ca.pem").write_text("no certificate")
    referee.start_python(FIRST, SEDMA_CA_FILE="ca.pem")
    referee.wait_for_log("SEDMA_CA_FILE is not a certificate in PEM")


def test_ctrl_c_leaves_no_traceback(referee):
    # A shell starts a background job, as CI may be, with Ctrl-C ignored.
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    bot = referee.start_python(restore + FIRST)
    referee.accept().ask(turn(1))
    bot.send_signal(signal.SIGINT)
    assert bot.wait() == 130
    assert "Traceback" not in referee.log


def test_importing_the_kit_loads_nothing_heavy():
    code = "import sys; old = set(sys.modules); import sedma; print(*sys.modules.keys() - old)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "sedma.turn" in loaded
    assert not loaded & {"grpc", "google.protobuf", "asyncio", "pathlib", "shlex", "random"}


def test_a_built_in_bot_loads_only_what_it_needs_to_play(referee):
    bot = referee.start(sys.executable, "-X", "importtime", "-m", "sedma_referee.house", "greedy")
    stream = referee.accept()
    assert stream.ask(turn(1)) == {1: "KH"}
    stream.end()
    assert bot.wait() == 0
    imports = re.findall(r"^import time:.*\| +(\S+)$", referee.log, re.MULTILINE)
    loaded = set(imports[imports.index("site") :])
    protos = {name for name in loaded if name.startswith("sedma.v1.")}
    assert protos == {"sedma.v1.play_pb2", "sedma.v1.play_pb2_grpc"}
    assert not loaded & {"sedma.client", "sedma_referee.rules", "numpy", "pydantic", "structlog"}
    assert not loaded & {"google.protobuf.json_format", "json", "pathlib", "random", "shlex"}


@pytest.mark.parametrize(
    "example", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=lambda code: code[-30:]
)
def test_the_manuals_examples_run(referee, example):
    bot = referee.start(sys.executable, "-c", example)
    if "sedma.run" in example:
        stream = referee.accept()
        assert stream.ask(turn(1))[1] in ("KH", "7S")
        news = play_pb2.Notice(table=1, deal_ended=play_pb2.DealEnded(game_points=[0, 1]))
        last = turn(2, "", trick="KC 8C 9C JC", may_stop=True, table=1)
        assert stream.ask(last, notices=[news]) == {2: "stop"}
        stream.end()
    assert bot.wait() == 0, referee.log
