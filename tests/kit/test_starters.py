"""Every starter project against the real referee.

With SEDMA_KIT_PROJECTS=FOLDER, the projects are built as FOLDER/NAME and stay there, for the
scripts in .ci/lint and for the next run.
"""

import json
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from sedma import Turn
from sedma.v1 import play_pb2
from sedma_referee.bots.arguments import parse_bot
from sedma_referee.launch.bridge import turn_line
from tests.kit.projects import BUILD_S, TOOLS
from tests.kit.scripted_referee import PATIENCE_S, Referee, each_ending, turn
from tests.rpc.proxy import Proxy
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


def program(bot):
    return parse_bot(str(bot), ROOT)[1].with_bridge()


@each_starter
def test_a_new_project_builds_and_passes_every_step_of_the_check(projects, name):
    report = projects.report(name)
    is_stdio = name.endswith("-stdio")
    not_passed = [step for step in report["steps"] if step["outcome"] != "passed"]
    assert [step["name"] for step in not_passed] == ["several tables"] * is_stdio, not_passed
    assert report["passed"]
    assert report["claimed_max_tables"] == (1 if is_stdio else 64)


@pytest.mark.parametrize(("language", "tool"), [("rust", "cargo"), ("typescript", "npm")])
def test_checking_a_starter_without_its_toolchain_names_the_missing_tool(tmp_path, language, tool):
    sedma("new", language, "bot", cwd=tmp_path)
    done = sedma("check", "bot", cwd=tmp_path, status=1, PATH=tmp_path)
    assert f"cannot build bot: {tool} is not installed, or not on the PATH" in done.stderr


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


def output_and_log(command, folder):
    """What a stdio program writes when it is given one turn."""
    line = turn_line(Turn(turn(1)))
    done = subprocess.run(command, cwd=folder, input=line, capture_output=True, check=True)
    return done.stdout.decode(), done.stderr.decode().split()


def edited_copy(project, folder, file, insertions):
    """Copies a project, and adds to one of its files, after each key of `insertions`, its value."""
    shutil.copytree(project, folder, dirs_exist_ok=True)
    text = (folder / file).read_text()
    for place, code in insertions.items():
        text = text.replace(place, place + code)
    (folder / file).write_text(text)


def test_whatever_a_cpp_strategy_prints_over_stdio_goes_to_the_log(projects, tmp_path):
    insertions = {
        "using sedma::Card;": 'int early = puts("global");',
        "int main() {": 'printf("main ");',
        "choose(const sedma::Turn& turn) {": 'printf("printf "); puts("puts");'
        'std::cout << "cout" << std::endl; std::cerr << "cerr ";',
    }
    edited_copy(projects.built("cpp-stdio"), tmp_path, "bot.cpp", insertions)
    subprocess.run(["c++", "-std=c++17", "bot.cpp"], cwd=tmp_path, check=True)
    log = ["global", "main", "printf", "puts", "cout", "cerr"]
    assert output_and_log([tmp_path / "a.out"], tmp_path) == ("KH\n", log)


def test_whatever_a_java_strategy_prints_over_stdio_goes_to_the_log(projects, tmp_path):
    insertions = {
        "System.setOut(System.err);\n  }": "static final java.io.PrintStream KEPT = System.out;",
        "throws IOException {": 'System.out.println("main");',
        "choose(Turn turn) {": 'System.out.println("choose"); KEPT.println("kept");',
    }
    edited_copy(projects.built("java-stdio"), tmp_path, "src/Bot.java", insertions)
    build = ["javac", "-d", "build", "-sourcepath", "src", "src/Bot.java"]
    subprocess.run(build, cwd=tmp_path, check=True)
    log = ["main", "choose", "kept"]
    assert output_and_log(["java", "-cp", "build", "Bot"], tmp_path) == ("KH\n", log)


@pytest.mark.skipif(not shutil.which("perl"), reason="the stdio example needs perl")
def test_a_plain_print_in_the_perl_example_goes_to_the_log(tmp_path):
    insertions = {"decode_json($line);": 'print "print "; printf "printf";'}
    edited_copy(ROOT / "examples/perl-bot", tmp_path, "bot.pl", insertions)
    assert output_and_log(["perl", "bot.pl"], tmp_path) == ("KH\n", ["print", "printf"])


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


@pytest.fixture
def on_every_kit(projects, tmp_path):
    """Runs `script(referee, bot)` for all starters at once, since the scripts mostly wait."""
    bots = {name: program(projects.built(name)) for name in projects.available()}

    def run_one(script, name):
        (tmp_path / name).mkdir()
        with closing(Referee(tmp_path / name)) as referee:
            try:
                script(referee, bots[name])
            except Exception as error:
                raise AssertionError(f"{name} failed, and printed:\n{referee.log}") from error

    def run_all(script):
        with ThreadPoolExecutor(len(bots)) as threads:
            outcomes = [threads.submit(run_one, script, name) for name in bots]
        if failures := [error for outcome in outcomes if (error := outcome.exception())]:
            raise ExceptionGroup("some kits failed", failures)

    return run_all


@needs_all
def test_every_kit_leaves_a_silent_link_and_keeps_its_answers(on_every_kit):
    def script(referee, bot):
        with Proxy(referee.address) as proxy:
            process = referee.start(*bot.command, cwd=bot.folder, SEDMA_ADDRESS=proxy.address)
            first = referee.accept()
            assert first.hello.heartbeats
            assert first.ask(turn(1)) == {1: "KH"}
            proxy.silent_attempts = 1
            first.send(silence_limit_ms=1000)
            first.send()
            first.ping(7)
            old_link = proxy.silence()[-1]
            began = time.monotonic()

            second = referee.accept()
            # Keepalive and gRPC's own limit on connecting would each take 20 s.
            assert time.monotonic() - began < 15
            assert second.hello.instance == first.hello.instance
            assert proxy.silent_attempts == 0
            assert "(the link is silent); trying again" in referee.log
            wait_until(lambda: old_link in proxy.abandoned, PATIENCE_S)
            # A real turn comes again with the same hand. This one shows that nobody thought twice.
            assert second.ask(turn(1, "8C"), turn(2, "8C")) == {1: "KH", 2: "8C"}

            referee.epoch, referee.silence_limit_ms = 2, 200
            second.end(grpc.StatusCode.UNAVAILABLE)
            referee.accept()
            referee.silence_limit_ms = None
            # The welcome's own limit ends that stream, so there is another.
            last = referee.accept()
            assert last.ask(turn(2, "9C")) == {2: "9C"}
            last.end()
            assert process.wait(PATIENCE_S) == 0

    on_every_kit(script)


@needs_all
def test_no_kit_takes_its_own_delay_or_an_idle_stream_for_silence(on_every_kit):
    limit_ms, longer_s = 2000, 2.6

    def script(referee, bot):
        process = referee.start(*bot.command, cwd=bot.folder, stderr=subprocess.PIPE)
        with process.stderr:
            stream = referee.accept()
            stream.ping(1, silence_limit_ms=limit_ms)

            # Printing this to a full pipe holds the kit up where a strategy would be thinking.
            fault = play_pb2.FaultRuled(kind="timeout", explanation="x" * 200_000 + "!")
            stream.send(notices=[play_pb2.Notice(table=1, fault=fault)])
            for _ in range(10):
                time.sleep(longer_s / 10)
                stream.send()
            while not process.stderr.readline().endswith(b"x!\n"):
                assert process.poll() is None
            stream.ping(2)

            process.send_signal(signal.SIGSTOP)
            time.sleep(longer_s)
            process.send_signal(signal.SIGCONT)
            stream.ping(3, silence_limit_ms=0)

            assert not stream.has_ended.wait(longer_s)
            assert stream.ask(turn(1)) == {1: "KH"}
            assert len(referee.hellos) == 1

    on_every_kit(script)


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
