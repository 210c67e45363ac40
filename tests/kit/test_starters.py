"""Every starter project against the real referee.

With SEDMA_KIT_PROJECTS=FOLDER, the projects are built as FOLDER/NAME and stay there, for the
scripts in .ci/lint and for the next run.
"""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from sedma import Turn
from sedma.v1 import play_pb2
from sedma_referee.launch.bridge import turn_line
from sedma_referee.launch.naming import parse_bot
from tests.kit.projects import BUILD_S, TOOLS, Projects
from tests.kit.scripted_referee import PATIENCE_S, each_ending, turn
from tests.support import ROOT, Server, json_lines, sedma, wait_until

pytestmark = [pytest.mark.xdist_group("starters"), pytest.mark.timeout(BUILD_S + 300)]
each_starter = pytest.mark.parametrize("name", TOOLS)
# Run alone, such a test has to build them all.
needs_all = pytest.mark.timeout(3 * BUILD_S)

ROUND_ROBIN = """
format = "round_robin"
matches = 2
{field}

[rules]
players = 2
target = 2

[clock]
move_time = "20s"
startup_time = "2m"
no_show = "10m"
"""


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("starters")
    return Projects(Path(os.environ.get("SEDMA_KIT_PROJECTS") or scratch).absolute(), scratch)


def program(bot):
    return parse_bot(str(bot), ROOT)[1]


@each_starter
def test_a_new_project_builds_and_passes_every_step_of_the_check(projects, name):
    report = projects.report(name)
    is_stdio = name.endswith("-stdio")
    not_passed = [step for step in report["steps"] if step["outcome"] != "passed"]
    assert [step["name"] for step in not_passed] == ["several tables"] * is_stdio, not_passed
    assert report["passed"]
    assert report["claimed_max_tables"] == (1 if is_stdio else 64)


def test_a_kit_whose_toolchain_is_missing_is_skipped_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    projects = Projects(tmp_path, tmp_path)
    assert projects.available() == ["python-starter"]
    with pytest.raises(pytest.skip.Exception, match="the rust kit needs cargo"):
        projects.built("rust")


@needs_all
def test_all_starters_and_the_stdio_example_play_a_round_robin_with_no_faults(projects, tmp_path):
    if not shutil.which("perl"):
        pytest.skip("the stdio example needs perl")
    folders = [*map(projects.built, projects.available()), ROOT / "examples/perl-bot"]
    bots = "".join(f"\n[[bots]]\nrun = {json.dumps(str(folder))}\n" for folder in folders)
    (tmp_path / "all.toml").write_text(ROUND_ROBIN.format(field="") + bots)

    sedma("run", "all.toml", "--records", "records.jsonl", cwd=tmp_path, timeout=BUILD_S)

    records = json_lines((tmp_path / "records.jsonl").read_text())
    assert [fault for record in records for fault in record["faults"]] == []
    played = Counter(name for record in records for name in record["seats"])
    assert played == {folder.name: 2 * (len(folders) - 1) for folder in folders}


def deals_on_one_seed(bot, folder):
    """With four players, because only a partner brings out all of the strategy."""
    sedma(
        *("match", f"starter={bot}", "greedy", "--seed", "same", "--matches", 6, "--target", 5),
        *("--move-time", "20s", "--startup-time", "2m", "--records", "records.jsonl"),
        cwd=folder,
    )
    records = json_lines((folder / "records.jsonl").read_text())
    assert not any(record["faults"] for record in records)
    return sorted((deal["deck"], deal["moves"]) for record in records for deal in record["deals"])


@pytest.fixture(scope="session")
def python_deals(projects, tmp_path_factory):
    return deals_on_one_seed(projects.built("python-starter"), tmp_path_factory.mktemp("python"))


@pytest.mark.parametrize("name", [name for name in TOOLS if name != "python-starter"])
def test_on_one_seed_a_starter_makes_the_same_moves_as_pythons(
    projects, python_deals, name, tmp_path
):
    assert len(python_deals) >= 12
    assert deals_on_one_seed(projects.built(name), tmp_path) == python_deals


@each_starter
def test_an_exception_in_the_strategy_costs_one_table_only(projects, referee, name):
    bot = program(projects.built(name))
    process = referee.start(*bot.command, cwd=bot.folder, SEDMA_TURN_DIR=str(referee.folder))
    stream = referee.accept()

    # No referee asks for a lead from an empty hand, and no starter's strategy can give one.
    answers = stream.ask(turn(1), turn(2, ""), turn(3))

    # A line has no way to resign: the bridge forfeits that table with an empty action.
    assert answers == {1: "KH", 2: None if name.endswith("-stdio") else "resign", 3: "KH"}
    assert stream.ask(turn(4)) == {4: "KH"}
    stream.end()
    assert process.wait(PATIENCE_S) == 0


def test_a_cpp_strategy_may_print_to_cout_over_stdio(projects, tmp_path):
    kit = projects.built("cpp-stdio")
    (tmp_path / "bot.cpp").write_text(
        '#include "sedma/sedma.h"\n'
        'int main() { sedma::run([](auto& turn) { std::cout << "hm"; return turn.hand[0]; }); }'
    )
    subprocess.run(["c++", "-std=c++17", "-I", kit, "bot.cpp"], cwd=tmp_path, check=True)
    line = turn_line(Turn(turn(1)))
    done = subprocess.run([tmp_path / "a.out"], input=line, capture_output=True)
    assert (done.stdout, done.stderr) == (b"KH\n", b"hm")


@each_starter
@each_ending
def test_an_ending_that_crosses_an_answer_is_the_one_reported(projects, referee, name, ending):
    bot = program(projects.built(name))
    process = referee.start(*bot.command, cwd=bot.folder)
    stream = referee.accept()
    # The turns keep it busy until the stream has ended, with frames that it has yet to read.
    stream.send(*map(turn, range(1, 65)))
    for _ in range(3):
        stream.send(notices=[play_pb2.Notice(table=1)])
    stream.end(ending)
    referee.assert_ended_by(ending, process)


@needs_all
def test_all_starters_play_over_tls_and_outlive_a_killed_server(projects, tmp_path):
    bots = {name: program(projects.built(name)) for name in projects.available()}
    with Server(tmp_path, tls=True) as server:
        admin = server.admin
        tokens = {name: admin.add_entrant(name).token for name in (*bots, "late")}

        def connect(name, bot):
            variables = server.variables(tokens[name])
            log = tmp_path / f"{name}.log"
            return server.run(bot.command, log=log, cwd=bot.folder, **variables)

        processes = {name: connect(name, bot) for name, bot in bots.items()}
        event = ROUND_ROBIN.format(field='entrants = "all"')
        id_ = admin.create_tournament(event, file_name="kits.toml", start=True).id
        # The tournament cannot end yet, and each kit has a pairing left for after the restart.
        wait_until(lambda: admin.tournament(id_).matches == len(bots) * (len(bots) - 1))

        server.kill()
        server.start()
        connect("late", program("greedy"))

        admin = server.client(server.admin_token)
        wait_until(lambda: admin.tournament(id_).state == "finished")
        records = list(admin.records(id_))
        assert [fault for record in records for fault in record.faults] == []
        played = Counter(name for record in records for name in record.seats)
        assert played == dict.fromkeys(tokens, 2 * len(bots))
        assert [name for name, process in processes.items() if process.poll() is not None] == []
