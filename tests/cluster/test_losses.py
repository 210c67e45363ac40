"""Whatever dies or freezes, the records are those of one machine, and no bot is left."""

import asyncio
import contextlib
import itertools
import os
import re
import signal
from collections import Counter
from dataclasses import replace

import psutil
import pytest

from sedma_referee.arena import Bot, Failures
from sedma_referee.bots.arguments import parse_bot
from sedma_referee.cluster import ClusterSettings, open_cluster
from sedma_referee.cluster.local_cluster import LocalCluster
from sedma_referee.events.mode import Mode
from sedma_referee.rules import secret_from_seed
from sedma_referee.table import Fault, FaultKind
from tests.cluster.clustering import (
    SEED,
    Dask,
    descendants,
    house_job,
    records,
    run,
    run_in_background,
    stored_matches,
    wait_until_gone,
    write_event,
)
from tests.support import PATIENCE_S, Server, sedma, wait_until


def test_a_worker_killed_mid_pairing_means_a_replay(dask, event, expected):
    victim, _ = dask.add_worker(), dask.add_worker(nanny=True)
    dask.gate.close()
    with run_in_background(event, *dask.flags) as coordinator:
        orphans = dask.gate.wait_for(victim)
        victim.kill()
        wait_until_gone(orphans)
        dask.gate.open()
        assert coordinator.wait(PATIENCE_S) == 0
    assert records(event) == expected
    assert "a worker was lost" in (event / "log").read_text()
    homes = {folder.relative_to(dask.folder).parts[0] for folder in dask.gate.working_folders()}
    assert homes == {"dask-2", "dask-3"}


def test_a_frozen_machine_means_a_replay_and_counts_for_nothing_when_it_thaws(
    tmp_path, event, expected
):
    with Dask(tmp_path, DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL="1s") as dask:
        # It is short only while the one worker is frozen, so that a slow one is never lost.
        dask.set_worker_ttl(600)
        victim = dask.add_worker()
        dask.gate.close()
        with run_in_background(event, *dask.flags) as coordinator:
            machine = [*dask.gate.wait_for(victim), psutil.Process(victim.pid)]
            try:
                for process in machine:
                    process.suspend()
                dask.set_worker_ttl(1)
                wait_until(lambda: "has no workers" in (event / "log").read_text())
                dask.set_worker_ttl(600)
                dask.gate.wait_for(dask.add_worker())
            finally:
                for process in machine:
                    process.resume()
            wait_until_gone(machine)
            dask.gate.open()
            assert coordinator.wait(PATIENCE_S) == 0
    assert records(event) == expected


def test_a_frozen_worker_leaves_no_bots_and_dask_retries_when_it_thaws(dask, event, expected):
    victim = dask.add_worker()
    dask.gate.close()
    with run_in_background(event, *dask.flags) as coordinator:
        orphans = dask.gate.wait_for(victim)
        victim.send_signal(signal.SIGSTOP)
        wait_until_gone(orphans)
        dask.gate.open()
        victim.send_signal(signal.SIGCONT)
        assert coordinator.wait(PATIENCE_S) == 0
    assert records(event) == expected
    assert "Its worker had stopped answering" in dask.logs()
    secret = secret_from_seed(SEED)
    assert secret.hex() not in dask.logs() and repr(secret)[2:20] not in dask.logs()


def test_three_losses_hold_a_pairing_but_not_one_that_was_only_queued(tmp_path):
    event = write_event(tmp_path / "event", ("gated", "gated", "gated"), matches=2)
    # So that Dask itself gives up at the second loss, on the queued task too.
    with Dask(tmp_path, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES=1) as dask:
        dask.gate.close()
        worker, log = dask.add_worker(), event / "log"
        with run_in_background(event, *dask.flags) as coordinator:
            for kills in itertools.count(1):
                orphans = dask.gate.wait_for(worker)
                worker.kill()
                wait_until_gone(orphans)
                wait_until(lambda kills=kills: losses(log).total() == kills)
                if 3 in losses(log).values():
                    break
                worker = dask.add_worker()
            dask.gate.open()
            dask.add_worker()
            assert coordinator.wait(PATIENCE_S) == 1
        assert log.read_text().count("is held: it lost its worker 3 times") == 1
        assert stored_matches(event) == 4
        run(event, *dask.flags)
    assert [record["forfeit"] for record in records(event)] == [False] * 6


def losses(log):
    """By pairing."""
    return Counter(re.findall(r"a worker was lost.*\n.*\n +pairing: (\S+)\n", log.read_text()))


def test_a_lost_scheduler_is_a_clear_error_and_loses_nothing(dask, event, expected):
    worker = dask.add_worker(loop=True)
    dask.gate.close()
    with run_in_background(event, *dask.flags) as coordinator:
        orphans = dask.gate.wait_for(worker)
        dask.scheduler.kill()
        assert coordinator.wait(PATIENCE_S) == 1
    wait_until_gone(orphans)
    said = (event / "log").read_text()
    assert f"lost the scheduler at {dask.address}" in said and "Traceback" not in said
    dask.gate.open()
    dask.start_scheduler()
    run(event, *dask.flags)
    assert records(event) == expected


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_local_cluster_stays_on_loopback_and_leaves_nothing(tmp_path, event, ending):
    gate, scratch = Dask(tmp_path).gate, tmp_path / "tmp"
    scratch.mkdir()
    gate.close()
    with run_in_background(event, "--cluster", "local:2", GATE=gate.folder, TMPDIR=scratch) as top:
        wait_until(lambda: len(gate.working_folders()) == 2)
        everything = descendants(top)
        sockets = [each for process in everything for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        top.send_signal(ending)
        top.wait(PATIENCE_S)
    wait_until_gone(everything)
    assert os.listdir(scratch) == []


def test_a_local_cluster_replaces_a_worker_that_its_scheduler_has_given_up(tmp_path):
    from distributed import Client

    async def give_up(dask_scheduler):
        [address] = dask_scheduler.workers
        await dask_scheduler.remove_worker(address, stimulus_id="test")
        return address

    with (
        contextlib.closing(LocalCluster(1, tmp_path)) as cluster,
        Client(cluster.address(), timeout=PATIENCE_S, set_as_default=False) as client,
    ):
        lost = client.run_on_scheduler(give_up)
        wait_until(lambda: client.nthreads().keys() - {lost})


def test_a_server_reconnects_to_a_new_scheduler(dask, tmp_path):
    event = write_event(tmp_path / "event", ("random", "greedy"), more="testing = true\n")
    with Server(event, *dask.flags) as server:
        sedma("tournaments", "create", "cup.toml", cwd=event)
        sedma("tournaments", "start", "cup", cwd=event)
        wait_until(lambda: "has no workers" in server.log)
        dask.scheduler.kill()
        wait_until(lambda: "lost the scheduler" in server.log)
        dask.start_scheduler()
        dask.add_worker()
        wait_until(lambda: "the tournament is finished" in server.log)
        figures = server.metrics()
        assert figures["sedma_matches_total",] == 8 and figures["sedma_decisions_total",] >= 8 * 32
        assert (figures["sedma_cluster_threads",], figures["sedma_cluster_busy_threads",]) == (1, 0)
        server.admin.add_entrant("Ann")
        assert any("worker" in line for line in server.admin.erase_entrant("Ann").out_of_reach)
    assert "Traceback" not in server.log and stored_matches(event) == 8


def test_draining_plays_out_what_is_dealt_and_cancelling_ends_the_bots(dask, event):
    worker, job, committed = dask.add_worker(), house_job(event, 100), []
    job = replace(
        job, lineup=(Bot("gated", Mode.LAUNCHED, parse_bot("gated", event)[1]), job.lineup[1])
    )

    async def commit(number, _results):
        committed.append(number)

    async def main():
        async with open_cluster(ClusterSettings(dask.address), None) as cluster:
            draining = asyncio.Event()
            cancelled = asyncio.create_task(cluster.play(job, commit, draining))
            orphans = await asyncio.to_thread(dask.gate.wait_for, worker)
            cancelled.cancel()
            await asyncio.to_thread(wait_until_gone, orphans)
            assert not committed

            drained, queued = (
                asyncio.create_task(cluster.play(job, commit, draining)) for _ in range(2)
            )
            await asyncio.to_thread(dask.gate.wait_for, worker)
            draining.set()
            await asyncio.to_thread(wait_until, lambda: dask.logs().count("'drain'") > 1)
            dask.gate.open()
            await asyncio.gather(drained, queued)

            out = Failures(verdicts={"gated": Fault(FaultKind.CRASH, "It failed in another part.")})
            rest = replace(job, numbers=[100, 101], failures=out)
            await cluster.play(rest, commit, asyncio.Event())
            assert cluster.faults == {"crash": 4} and cluster.matches_ended == 2 * len(committed)

            assert list(dask.folder.glob("dask-*/**/bot.py"))
            await cluster.remove_files()
            assert not list(dask.folder.glob("dask-*/**/bot.py"))

    dask.gate.close()
    asyncio.run(main())
    assert 2 < len(committed) == len(set(committed)) < 100
