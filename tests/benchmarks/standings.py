"""`sedma standings` over a million stored matches: python -m tests.benchmarks.standings

Standings read each pairing's running sums, so the number of pairings is what costs time. The store
is filled directly, and every match has a row, though with an empty record to spare the disk.
"""

import os
import sys
import tempfile
import time
import zlib
from pathlib import Path
from random import Random

from sqlalchemy import bindparam

from sedma_referee.director import schedule
from sedma_referee.formats import Stage
from sedma_referee.ratings import MatchOutcome, Think
from sedma_referee.store import Database, schema
from tests.director.playing import Organiser, new_event
from tests.support import sedma

TARGET_S = 5
FIELDS = [(15, 9524), (101, 200), (317, 20)]
"""Round robins of about a million matches: the entrants, and the matches of each pairing."""

_MATCH_ROWS = """
    WITH RECURSIVE places(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM places WHERE n + 1 < ?)
    INSERT INTO matches (id, tournament, pairing, number, leg, record)
    SELECT seq || '.' || n, tournament, seq, n / 2, n % 2, ? FROM pairings CROSS JOIN places
"""


def tally_of(row, chance):
    tally, seats = row.played.tally, row.pairing.entrants
    think = (Think(300, 90_000, 2000),) * 2
    outcomes = (
        MatchOutcome(seats, 0, (10, 6), think=think),
        MatchOutcome(seats, 1, (6, 10), think=think),
    )
    for _ in range(row.pairing.matches // 2):
        tally.add(chance.choices(outcomes, k=2))
    return tally.to_json()


def fill(folder, entrants, matches):
    with Database(folder / "sedma-data", create=True) as database:
        cup = Organiser(database, new_event([Stage("round_robin", matches)], entrants))
        with database.writing() as connection:
            schedule.store_plan(connection, cup.tournament)
        chance, rows = Random(1), cup.tournament.pairings.values()
        tallies = [{"which": row.seq, "tally": tally_of(row, chance)} for row in rows]
        with database.writing() as connection:
            update = schema.pairings.update().where(schema.pairings.c.seq == bindparam("which"))
            connection.execute(update, tallies)
            connection.exec_driver_sql(_MATCH_ROWS, (matches, zlib.compress(b"")))
            return connection.exec_driver_sql("SELECT count(*) FROM matches").scalar()


def timed(folder, *flags):
    """The whole command's seconds: on the wall, and of CPU."""
    began, before = time.monotonic(), os.times()
    sedma("standings", *flags, cwd=folder)
    after = os.times()
    return time.monotonic() - began, sum(after[2:4]) - sum(before[2:4])


def main():
    slowest = 0
    for entrants, matches in FIELDS:
        with tempfile.TemporaryDirectory() as name:
            print(f"{fill(Path(name), entrants, matches):,} matches of {entrants} entrants")
            for flags in ((), ("--csv",), ("--json",)):
                wall, cpu = timed(name, *flags)
                slowest = max(slowest, wall)
                print(f"  {' '.join(('standings', *flags)):17} {wall:.2f} s, {cpu:.2f} s of CPU")
    print(f"The slowest took {slowest:.2f} s; the target is {TARGET_S} s.")
    return slowest >= TARGET_S


if __name__ == "__main__":
    sys.exit(main())
