"""What a ladder's past costs its server: python -m tests.benchmarks.ladder [--released PYTHON]

Each ladder has 60 entrants, and is written as release 0.1.0 would have. All times are the server's
processor time. A pairing is two short matches of remote bots, with choosing and storing it.
"""

import argparse
import contextlib
import shutil
import statistics
import sys
import time

import psutil

from sedma_referee.store import Database
from tests.benchmarks.measuring import scratch
from tests.rpc.remote_bots import Bot
from tests.store.released_ladders import write_ladder
from tests.store.test_damage import execute
from tests.support import Server
from tests.web.viewing import get

SHORT, LONG = 1400, 50_000
HOSTED = [f"hosted-{number}" for number in range(48)]
REMOTE = [f"remote-{number}" for number in range(12)]
UPLOAD_EVERY = 100
PAIRINGS, VIEWS = 30, 3
COLUMNS = ("start, ms", "page, ms", "entrant, ms", "pairing, ms", "memory, MB")
TARGET = 2
SHARED_S = 0.25
"""A reply is shared for nearly this long, even if the tournament has changed."""


class ServerOf(Server):
    """A server that runs on the given Python, and so is the release that is installed there."""

    def __init__(self, python, folder):
        super().__init__(folder)
        self._python = python

    def run(self, command, **options):
        return super().run([self._python, *command[1:]], **options)


def measure(python, folder):
    """Return a figure for each of `COLUMNS`."""
    with ServerOf(python, folder) as server, contextlib.ExitStack() as bots:
        process, admin = psutil.Process(server.process.pid), server.admin

        def used_ms():
            return sum(process.cpu_times()[:2]) * 1000

        def view_ms(path):
            execute(server.data / "sedma.db", "UPDATE tournaments SET revision = revision + 1")
            time.sleep(SHARED_S)
            before = used_ms()
            assert get(f"{server.pages}/tournaments/ladder{path}").status == 200
            return used_ms() - before

        matches, start_ms = admin.tournament("ladder").matches, used_ms()
        views = [
            statistics.median(view_ms(path) for _ in range(VIEWS))
            for path in ("", f"/entrant?name={HOSTED[0]}")
        ]
        for name in REMOTE:
            bot = Bot(server, admin.add_entrant(name).token, max_tables=2)
            bots.enter_context(contextlib.closing(bot)).welcomed()
        before = used_ms()
        admin.resume("ladder")
        wanted = matches + 2 * PAIRINGS
        now = next(each.matches for each in admin.watch("ladder") if each.matches >= wanted)
        pairing_ms = (used_ms() - before) / ((now - matches) / 2)
        return start_ms, *views, pairing_ms, process.memory_info().rss / 1e6


def show(title, figures, digits=0):
    print(f"{title:<44}" + "".join(f"{each:>13,.{digits}f}" for each in figures), flush=True)


def compare(pythons, upload_every, sizes):
    figures = {name: [] for name in pythons}
    for size in sizes:
        with scratch() as folder:
            write_ladder(folder / "written", size, HOSTED, REMOTE, upload_every)
            for name, python in pythons.items():
                data = shutil.copytree(folder / "written", folder / name / "sedma-data")
                if name == "now":
                    began = time.process_time()
                    Database(data).close()
                    upgrade_s = time.process_time() - began
                figures[name].append(measure(python, data.parent))
    for name, (short, long) in figures.items():
        for size, row in zip(sizes, (short, long), strict=True):
            show(f"{name}, {size:,} pairings", row)
        ratios = [after / before for before, after in zip(short, long, strict=True)]
        verdict = f", target {'met' if max(ratios) <= TARGET else 'MISSED'}" * (name == "now")
        show(f"{name}, times as much{verdict}", ratios, 1)
    print(f"Upgrading the longer one's store took {upgrade_s:.1f} s, once.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", metavar="PYTHON", help="the Python that has release 0.1.0")
    parser.add_argument("--pairings", type=int, default=LONG, help="of the longer ladder")
    parser.add_argument("--upload-every", type=int, default=UPLOAD_EVERY, metavar="PAIRINGS")
    options = parser.parse_args()
    released = options.released
    now = {"now": sys.executable}
    for title, pythons, upload_every in (
        ("with no new uploads", now | ({"0.1.0": released} if released else {}), 0),
        (f"with an upload every {options.upload_every} pairings", now, options.upload_every),
    ):
        print(f"\n{title:<44}" + "".join(f"{column:>13}" for column in COLUMNS))
        compare(pythons, upload_every, (SHORT, options.pairings))


if __name__ == "__main__":
    main()
