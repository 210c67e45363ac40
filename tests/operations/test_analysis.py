import os
import sys

import psutil
import pytest

from sedma import Rules
from sedma_referee.operations import ADMIN, PUBLIC
from sedma_referee.operations.analysis import AnalysisQueue
from tests.records.samples import forfeited, played
from tests.support import wait_until


def workers():
    children = psutil.Process().children()
    alive = [each for each in children if each.status() != psutil.STATUS_ZOMBIE]
    return [each for each in alive if "spawn_main" in " ".join(each.cmdline())]


def test_a_caller_has_one_deal_waiting_and_a_killed_worker_is_replaced():
    queue, first, second, third = AnalysisQueue(only_when_idle=False), *map(forfeited, (1, 2, 3))
    others = set(workers())
    try:
        for caller, record in ((PUBLIC, first), (PUBLIC, second), (ADMIN, third)):
            assert queue.poll(caller, record, 0) is None
        assert len(wait_until(lambda: queue.poll(ADMIN, third, 0)).expected_leads) == 4
        assert queue.poll(PUBLIC, first, 0)
        (worker,) = set(workers()) - others
        worker.kill()
        assert queue.poll(PUBLIC, second, 0) is None
        assert wait_until(lambda: queue.poll(PUBLIC, second, 0))
    finally:
        queue.close()


@pytest.mark.skipif(sys.platform != "linux", reason="SCHED_IDLE is Linux's")
def test_a_servers_worker_runs_only_on_an_idle_core_and_ends_with_the_queue():
    queue, others = AnalysisQueue(), set(workers())
    try:
        queue.poll(PUBLIC, played(Rules(target=1)), 0)
        (worker,) = wait_until(lambda: set(workers()) - others)
        wait_until(lambda: os.sched_getscheduler(worker.pid) == os.SCHED_IDLE)
    finally:
        queue.close()
    assert not worker.is_running()
