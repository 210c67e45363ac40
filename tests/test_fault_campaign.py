"""The fault campaign in short, and that its checks notice what they are there for."""

import re
import subprocess
import sys
from collections import Counter

import pytest

from sedma.v1.records_pb2 import Fault, MatchRecord
from sedma.v1.tournaments_pb2 import Standing
from tests.benchmarks.fault_campaign import audit, faults
from tests.benchmarks.fault_campaign.events import Event, fingerprint
from tests.benchmarks.fault_campaign.journal import Journal
from tests.launch.sandbox.sandboxing import require_sandbox
from tests.support import ROOT


@pytest.mark.timeout(600)
def test_nobody_pays_for_one_fault_of_each_kind(tmp_path):
    require_sandbox()
    # Other tests share the cores, so the hosted bots get a clock with room to spare.
    flags = ["--faults=9", "--turns=3000", "--move-ms=3000", "--minutes=7", f"--folder={tmp_path}"]
    command = [sys.executable, "-m", "tests.benchmarks.fault_campaign", *flags]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert ["faults", "9"] in [line.split() for line in done.stdout.splitlines()]
    turns = re.findall(r"after (\d+) turns", (tmp_path / "campaign.log").read_text())
    assert [int(each) >= 3000 * n // 9 for n, each in enumerate(turns, 1)] == [True] * 9


@pytest.mark.parametrize("seed", range(20))
def test_a_seed_fixes_the_faults_and_workers_are_killed_only_on_a_cluster(seed):
    drawn = faults.draw(seed, 200)
    assert drawn == faults.draw(seed, 200) != faults.draw(seed + 1, 200)
    assert len(drawn) == 200
    assert {fault.kind for fault in drawn} == set(faults.KINDS)
    assert set(Counter(fault.kind for fault in faults.draw(seed, 9)).values()) == {1}
    allowed = 0
    for fault in drawn:
        if fault.kind == "kill_server":
            allowed = faults.MOST_WORKER_KILLS * fault.then_cluster
        allowed -= fault.kind == "kill_worker"
        assert allowed >= 0


def match(id_, label, **fields):
    fields = {"tournament": "cup", "pairing": "r1-p1", "seats": ["ann", "children"], **fields}
    return MatchRecord(id=id_, shuffle={"label": label}, **fields)


UNEVEN = "events without exactly their matches"


@pytest.mark.parametrize(
    ("later", "problems"),
    [
        ([match("b", "1")], set()),
        ([], {"results lost", UNEVEN}),
        ([match("b", "1", winner=1)], {"results lost", UNEVEN}),
        ([match("b", "1"), match("c", "1")], {"results doubled", UNEVEN}),
        ([match("b", "1", faults=[Fault(seat=0)])], {"results lost", "faults of honest bots"}),
        ([match("b", "1", faults=[Fault(seat=1)])], {"results lost"}),
    ],
)
def test_the_checks_notice_a_store_that_differs_from_what_was_shown(tmp_path, later, problems):
    shown = {each.id: fingerprint(each) for each in (match("a", "0"), match("b", "1"))}
    stored, journal = [match("a", "0"), *later], Journal(tmp_path, 0)
    event = Event("cup", ("ann", "children"), "round_robin", pairings=1, matches=2, tables="")
    audit.check_faults(stored, journal)
    audit.check_shown(stored, shown, journal)
    audit.check_schedules(stored, {"cup": event}, {"cup": [Standing(name="ann", wins=2)]}, journal)
    assert set(journal.problems) == problems
