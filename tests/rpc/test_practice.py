"""An entrant's practice against a built-in bot."""

import json
import re

import psutil
import pytest

from sedma import Clock, Rules
from sedma_referee.operations.runner import PRACTICES_AT_ONCE
from tests.arena.pairings import is_alive
from tests.rpc.remote_bots import Code, begin, faults, finished, presence, refused
from tests.support import ROOT, SEDMA, json_lines, python_command, sedma, wait_until

QUICK = {"rules": Rules(players=2, target=1), "clock": Clock(move_time_ms=60_000)}
FLAGS = ("--players", 2, "--target", 1, "--matches", 2, "--move-time", "60s")


def test_practice_and_its_results_from_another_machine(server, enter, tmp_path):
    (ann,) = enter(1)
    remotely = {"cwd": tmp_path, **server.variables(ann.token)}
    report = sedma("practice", "random", "--against", "greedy", *FLAGS, **remotely).stdout
    assert ann.name in report and "greedy" in report
    replay, export = (line.partition(": sedma ")[2].split() for line in report.splitlines()[-2:])
    assert ann.name in sedma(*replay, **remotely).stdout
    records = json_lines(sedma(*export, **remotely).stdout)
    assert [record["forfeit"] for record in records] == [False, False]
    standings = json.loads(sedma("standings", "--json", **remotely).stdout)["standings"]
    assert {line["name"] for line in standings} == {ann.name, "greedy"}
    assert not (tmp_path / "sedma-data").exists()


def test_practice_is_private_and_has_a_secret_of_its_own(server, enter, connect):
    ann, bob = enter(2)
    connect(server, ann, tournament="practice")
    owner, secrets = server.client(ann.token), set()
    for _ in range(2):
        id_ = owner.practice("random", 2, **QUICK).id
        record = finished(server, id_)[0]
        secrets.add(record.shuffle.secret)
    assert len(secrets) == 2
    assert owner.record(record.id) == record and owner.tournament().id == id_
    for other in (server.client(), server.client(bob.token)):
        for call in (other.tournament, other.standings, other.records, other.pairings, other.watch):
            with refused(Code.NOT_FOUND, "NOT_FOUND"):
                next(call(id_))
        with refused(Code.NOT_FOUND, "NOT_FOUND"):
            other.record(record.id)
        assert list(other.records(entrant=ann.name)) == []
        assert "practice" not in [each.kind for each in other.tournaments()]


def test_an_entrant_may_cancel_only_its_own_practice(server, enter):
    ann, bob = enter(2)
    owner = server.client(ann.token)
    earlier, later = (owner.practice(**QUICK).id for _ in range(2))
    assert owner.tournament(earlier).state == "cancelled"
    with refused(Code.NOT_FOUND, "NOT_FOUND"):
        server.client(bob.token).cancel(later)
    with refused(Code.PERMISSION_DENIED, "ROLE_NOT_ALLOWED"):
        owner.cancel(begin(server, ann, bob))
    assert owner.cancel(later).state == "cancelled"


def test_practice_never_holds_up_a_tournament(server, enter, connect):
    entrants = enter(PRACTICES_AT_ONCE + 1)
    stuck = [connect(server, each, tournament="practice", held=True) for each in entrants[:2]]
    for entrant in entrants:
        server.client(entrant.token).practice("random", 2, **QUICK)
    wait_until(lambda: all(bot.turns for bot in stuck))
    connect(server, entrants[0])
    assert faults(finished(server, begin(server, entrants[0], "random"))) == []
    running = [each.kind for each in server.admin.tournaments("running")]
    assert running == ["practice"] * len(entrants)


@pytest.mark.parametrize(
    "request_",
    [
        {"matches": 3},
        {"matches": 1002},
        {"matches": 26, "rules": Rules(target=1000)},
        {"clock": Clock(bank_ms=61_000)},
    ],
)
def test_practice_has_bounds(server, enter, request_):
    with refused(Code.INVALID_ARGUMENT, "INVALID_INPUT"):
        server.client(enter(1)[0].token).practice(**request_)


def test_a_stdio_program_practises_through_the_bridge(server, enter):
    (ann,) = enter(1)
    bot = f"stdio:{python_command(ROOT / 'tests/bots/stdio.py', 'punctual')}"
    sedma("practice", bot, *FLAGS, cwd=server.folder, SEDMA_TOKEN=ann.token)
    assert faults(finished(server, server.client(ann.token).tournament().id)) == []


def test_a_bot_that_exits_ends_its_practice(server, enter):
    (ann,) = enter(1)
    bot = python_command("-c", "raise SystemExit('oo' + 'ps')")
    done = sedma("practice", bot, cwd=server.folder, status=1, SEDMA_TOKEN=ann.token)
    assert "oops" in done.stderr and "exited with status 1" in done.stderr
    assert server.client(ann.token).tournament().state == "cancelled"


def test_stopping_the_command_stops_the_bot(server, enter, tmp_path):
    (ann,) = enter(1)
    command = [*SEDMA, "practice", "random", "--players", 2, "--matches", 1000]
    process = server.run(command, log=tmp_path / "log", **server.variables(ann.token))
    wait_until(lambda: presence(server, ann).online)
    bots = psutil.Process(process.pid).children()
    process.terminate()
    process.wait(60)
    assert bots and not any(bot.is_running() for bot in bots)
    assert server.client(ann.token).tournament().state == "cancelled"
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_killing_the_command_ends_the_bot_and_its_children(server, enter, tmp_path):
    (ann,) = enter(1)
    child = "[sys.executable, '-c', 'import time; time.sleep(600)'], start_new_session=True"
    code = f"import subprocess, sys; child = subprocess.Popen({child}); "
    code += "print('child', child.pid, flush=True); child.wait()"
    log = tmp_path / "log"
    command = [*SEDMA, "practice", python_command("-c", code)]
    process = server.run(command, log=log, **server.variables(ann.token))
    child = psutil.Process(int(wait_until(lambda: re.search(r"child (\d+)\n", log.read_text()))[1]))
    bots = [child.pid, child.ppid()]
    process.kill()
    wait_until(lambda: not any(map(is_alive, bots)))
