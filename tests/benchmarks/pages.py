"""How quickly pages answer with 100,000 matches stored: python -m tests.benchmarks.pages

Each store gets a `sedma view` of its own. "First" is a page's first request since that started.
"Changed" is the median after the tournament has changed, so that nothing kept can be reused.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from sedma import Rules
from sedma_referee.formats import Stage
from sedma_referee.store import Database, tournaments
from sedma_referee.store.tournaments import State
from tests.web.filling import Filler
from tests.web.viewing import get, viewing

TARGET_MS = 300
REPEATS = 5
NAMES = [f"entrant-{number}" for number in range(60)]
SHAPES = {
    "round robin of 60": (Stage("round_robin", 58), NAMES),
    "one pairing": (Stage("round_robin", 100_000), NAMES[:2]),
    "ladder of 60": (Stage("ladder", 20), NAMES),
}
MATCH = "match=big.r1-p1.0a"
PAGES = [
    "/tournaments/big",
    "/",
    "/tournaments/big/entrant?name=entrant-1",
    "/tournaments/big/matches",
    "/tournaments/big/matches?page=500",
    "/tournaments/big/matches?entrant=entrant-0&opponent=entrant-1",
    "/tournaments/big/matches?entrant=entrant-1&forfeits=1",
    "/tournaments/big/matches?pairing=r1-p1",
    "/tournaments/big/pairings",
    "/tournaments/big/live",
    "/tournaments/big/live.json",
    "/tournaments/big/standings.csv",
    f"/replay?{MATCH}&both=1",
    f"/replay/deal.json?{MATCH}&deal=3",
    f"/replay/turn.json?{MATCH}&deal=3&move=9",
    "/start",
]


def fill(database, stage, names):
    filler = Filler(database, "big", [stage], names, Rules())
    if stage.format == "ladder":
        filler.play_ladder(100_000 // stage.matches)
        # The page of a running tournament is reused for a while, even if it has changed.
        filler.set_state(State.PAUSED)
    else:
        filler.play_all()
    return filler.row.seq


def timed_ms(url, process):
    """The time that passed, and the server's CPU time, which other work does not lengthen."""
    cpu_s, began = sum(process.cpu_times()[:2]), time.perf_counter()
    reply = get(url, headers={"accept-encoding": "gzip"})
    elapsed_s = time.perf_counter() - began
    assert reply.status == 200, (url, reply.body)
    return elapsed_s * 1000, (sum(process.cpu_times()[:2]) - cpu_s) * 1000


def measure(folder, stage, names):
    """Yields each page's times."""
    with Database(folder / "sedma-data", create=True) as database:
        seq = fill(database, stage, names)
        with viewing(folder) as (pages, started):
            process = psutil.Process(started.pid)
            for page in PAGES:
                first, changed = timed_ms(pages + page, process), []
                for _ in range(REPEATS):
                    with database.writing() as connection:
                        tournaments.update(connection, seq)
                    changed.append(timed_ms(pages + page, process))
                yield page, (*first, *map(statistics.median, zip(*changed, strict=True)))


def main():
    slowest = 0
    for shape, (stage, names) in SHAPES.items():
        print(f"\n{shape + ', in ms':64}{'first':>8}{'CPU':>8}{'changed':>8}{'CPU':>8}")
        with tempfile.TemporaryDirectory() as scratch:
            for page, times in measure(Path(scratch), stage, names):
                print(f"{page:64}" + "".join(f"{ms:8.0f}" for ms in times), flush=True)
                slowest = max(slowest, *times)
    print(f"\nThe slowest took {slowest:.0f} ms; the target is {TARGET_MS} ms.")
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
