"""Every kind of bot travels, and what a worker lacks is never a bot's fault."""

import os

from sedma_referee.launch.cores import claim, core_groups
from tests.cluster.clustering import (
    Dask,
    bot_folder,
    records,
    records_on_one_machine,
    run,
    stored_matches,
    write_event,
)
from tests.launch.sandbox.sandboxing import refusing_bwrap, require_sandbox
from tests.support import ROOT, make_certificate, python_command, wait_until

OTHER_VERSION = "import sedma_referee; sedma_referee.__version__ = '0.0.1'"
FORGER = """
from sedma.v1.records_pb2 import MatchRecord
from sedma_referee.cluster import referee, worker
def forge(*arguments):
    report = referee.referee(*arguments)
    for legs in report.labels.values():
        record = MatchRecord.FromString(legs[0][0])
        record.winner = 1 - record.winner
        legs[0] = record.SerializeToString(), legs[0][1]
    return report
worker.referee = forge
"""
SAME_DECKS = "same_decks = true\n"
BUILT = """
run = "python made/bot.py"
build = "python -c \\"import os, shutil; os.mkdir('made'); shutil.copy('bot.py', 'made')\\""
exclude = ["made/"]
"""


def test_folders_travel_built_and_once_and_their_output_comes_back(dask, tmp_path):
    script = python_command(ROOT / "tests/bots/punctual.py")
    event = write_event(tmp_path / "event", ("built", script, "random"), 2, SAME_DECKS)
    bot_folder(event / "built", BUILT)
    dask.add_worker(threads=2)
    said = run(event, *dask.flags, "--log-level", "debug").stderr
    on_cluster = records(event)
    assert not any(record["forfeit"] for record in on_cluster)
    assert on_cluster == records_on_one_machine(event)
    assert [bool(r.get("notes")) for r in on_cluster] == ["bot0" in r["seats"] for r in on_cluster]
    assert {record["shuffle"]["label"] for record in on_cluster} == {"all.0"}
    assert said.count("files were sent") == 2
    logs = list(event.glob("sedma-data/logs/cup/*/?-bot0/seat?.log"))
    assert [log.read_text() for log in logs] == ["gated is here\n"] * 4


def test_a_missing_package_holds_the_pairing_and_a_fit_worker_takes_it_over(dask, tmp_path):
    event = write_event(tmp_path / "event", ("needy", "greedy"), matches=4)
    bot_folder(event / "needy", prelude="import rare_package\n")
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "rare_package.py").touch()
    dask.add_worker()
    said = run(event, *dask.flags, status=1, PYTHONPATH=tmp_path / "site").stderr
    assert "is held" in said and "No module named 'rare_package'" in said
    assert stored_matches(event) == 0
    dask.add_worker(PYTHONPATH=tmp_path / "site")
    run(event, *dask.flags, PYTHONPATH=tmp_path / "site")
    assert [record["forfeit"] for record in records(event)] == [False] * 4


def test_a_bot_that_starts_nowhere_forfeits_as_on_one_machine(tmp_path):
    broken = python_command(ROOT / "tests/bots/exits_at_start.py")
    event = write_event(tmp_path / "event", (broken, "greedy"), matches=2)
    assert "bot0 could not start" in run(event, "--cluster", "local:1").stderr
    on_cluster = records(event)
    assert [record["faults"][0]["kind"] for record in on_cluster] == ["crash"] * 2
    assert on_cluster == records_on_one_machine(event)


def test_another_version_and_a_forged_result_are_never_stored(dask, event):
    dask.add_worker(preload=OTHER_VERSION)
    assert "has version 0.0.1 of the referee" in run(event, *dask.flags, status=1).stderr
    dask.add_worker(preload=FORGER)
    said = run(event, *dask.flags, status=1).stderr
    assert "was rejected: match cup." in said and "does not verify" in said
    assert stored_matches(event) == 0


def test_hosted_bots_run_in_the_workers_sandbox_or_not_at_all(dask, tmp_path):
    require_sandbox()
    event = write_event(tmp_path / "event", ("curious", "greedy"), matches=2)
    look = "import os, shutil\n"
    look += "print(os.getppid(), shutil.disk_usage('/tmp').total < 10e6, __file__)\n"
    bot_folder(event / "curious", prelude=look)
    flags = [*dask.flags, "--sandbox", "--limit", "tmp_mb=7"]
    dask.add_worker(PATH=f"{refusing_bwrap(tmp_path)}:{os.environ['PATH']}")
    assert "No other worker can either" in run(event, *flags, status=1).stderr
    assert stored_matches(event) == 0
    dask.add_worker()
    run(event, *flags)
    assert [(r["forfeit"], r["bots"][0]["mode"]) for r in records(event)] == [(False, "hosted")] * 2
    logs = list(event.glob("sedma-data/logs/cup/*/?-bot0/seat?.log"))
    assert [log.read_text().splitlines()[0] for log in logs] == ["1 True ./bot.py"] * 2


def test_a_worker_plays_hosted_bots_only_on_cores_that_no_other_has(dask, tmp_path):
    require_sandbox()
    *taken, free = core_groups(1)
    event = write_event(tmp_path / "event", ("curious", "greedy"), matches=2)
    bot_folder(event / "curious", prelude="import os\nprint(os.sched_getaffinity(0))\n")
    dask.add_worker()
    with wait_until(lambda: claim(frozenset().union(*taken))):
        run(event, *dask.flags, "--sandbox")
    logs = list(event.glob("sedma-data/logs/cup/*/?-bot0/seat?.log"))
    assert [log.read_text().splitlines()[0] for log in logs] == [str(set(free))] * 2


def test_mutual_tls_plays_and_a_stranger_is_turned_away(tmp_path, event, expected):
    with Dask(tmp_path, tls=True) as dask:
        dask.add_worker()
        cert, key = make_certificate(event)
        stranger = [*dask.flags[:4], "--cluster-cert", cert, "--cluster-key", key]
        assert "cannot reach the scheduler" in run(event, *stranger, status=1).stderr
        run(event, *dask.flags)
    assert dask.address.startswith("tls://")
    assert records(event) == expected
