"""The CPU that a pairing costs on a cluster: python -m tests.benchmarks.cluster_cost

Pairings are of 20 matches by the default rules. Each figure is the difference between a large
round robin and a single pairing, so that starting up is left out.
"""

import json
import math
import resource
import tempfile
from pathlib import Path

import psutil

from sedma import STOP
from sedma_referee import __version__
from sedma_referee.cluster import worker
from sedma_referee.cluster.messages import PartReport
from sedma_referee.table import Table
from tests.cluster.clustering import Dask
from tests.support import ROOT, sedma

PLAYED_ENTRANTS, MADE_UP_ENTRANTS = 4, 20


def dask_setup(_worker):
    """As a worker's preload: make true records with no bots, to keep the coordinator busy."""
    worker.referee = lambda order, *_: PartReport(
        {n: [made_up(order.job, n, leg) for leg in (0, 1)] for n in order.job.numbers}
    )


def made_up(job, number, leg):
    table = Table(job.rules, job.clock, job.secret, job.label(number), range(4))
    while table.winner is None:
        table.play(next(iter(table.match.deal.playable()), STOP), 1000)
    record = table.record
    record.id, record.other_leg = job.match_id(number, leg), job.match_id(number, 1 - leg)
    record.tournament, record.pairing = job.tournament, job.pairing
    record.referee_version = __version__
    for bot in job.seats(leg):
        record.seats.append(bot.name)
        record.bots.add(mode=bot.mode)
    return record.SerializeToString(), table.think_us_by_seat


def used(others):
    """So far, by the commands that have ended and by each of `others`, with all they started."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    times = {name: sum(psutil.Process(each.pid).cpu_times()[:4]) for name, each in others.items()}
    return {"coordinator": ended.ru_utime + ended.ru_stime, **times}


def round_robin(folder, entrants, flags, others):
    bots = "".join(f'[[bots]]\nname = "b{n}"\nrun = "greedy"\n' for n in range(entrants))
    (folder / "cup.toml").write_text(f'name = "cup"\nformat = "round_robin"\nmatches = 20\n{bots}')
    before = used(others)
    done = sedma("run", "cup.toml", "--fresh", "--json", *flags, cwd=folder, timeout=1800)
    spent = {name: seconds - before[name] for name, seconds in used(others).items()}
    return spent | {"decisions": json.loads(done.stdout)["decisions"]}


def for_each_pairing(title, folder, entrants, flags=(), **others):
    one, many = (round_robin(folder, count, flags, others) for count in (2, entrants))
    each = {name: (many[name] - one[name]) / (math.comb(entrants, 2) - 1) for name in many}
    costs = ", ".join(f"{name} {each[name] * 1e3:,.1f} ms" for name in ("coordinator", *others))
    print(f"{title}: {costs}; {each['decisions']:,.0f} decisions", flush=True)
    return each


def main(folder):
    for_each_pairing("no cluster, bots included", folder, PLAYED_ENTRANTS)
    with Dask(folder) as dask:
        real = dask.add_worker()
        for_each_pairing("on a worker", folder, PLAYED_ENTRANTS, dask.flags, worker=real)
        real.kill()
        dask.add_worker(threads=4, preload=__spec__.name, PYTHONPATH=ROOT)
        each = for_each_pairing(
            "made-up results", folder, MADE_UP_ENTRANTS, dask.flags, scheduler=dask.scheduler
        )
    pace = 1 / each["coordinator"]
    print(f"ceiling: {pace:.0f} pairings, or {pace * each['decisions']:,.0f} decisions, a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
