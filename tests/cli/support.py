"""Event files, and looking into the data folder of a command that may still be running."""

import json
import re
import shlex
import sqlite3
from contextlib import closing, suppress

from sedma_referee.director.tournament import Tournament
from sedma_referee.errors import NotFoundError
from sedma_referee.store import Database
from tests.support import ROOT, SEDMA, background, json_lines, python_command, wait_until

PATIENT = ("--move-time", "10m", "--startup-time", "10m")
SHORT = ("--players", 2, "--target", 1, "--concurrency", 1, *PATIENT)


def bot(name, *options):
    return python_command(ROOT / "tests" / "bots" / f"{name}.py", *options)


def counter(name, answer):
    return f"{name}=stdio:{bot('counts_cards', answer)}"


FIRST, LAST = counter("first", 0), counter("last", -1)
QUICK = ("--concurrency", 1, *PATIENT)
MATCH = "match-1.r1-p1.0a"


def note_at(record, deal, move):
    [note] = (n for n in record["notes"]["entries"] if (n["deal"], n["move"]) == (deal, move))
    return note["text"]


def held(built_in):
    """A bot that heeds the `hold_at` of `started`."""
    return python_command(ROOT / "tests" / "cli" / "held_bot.py", built_in)


def write_event(folder, top, bots, players=2):
    """`cup.toml`, of one-deal matches, with a clock that no load can run down."""
    tables = [f"[[bots]]\nname = {json.dumps(n)}\nrun = {json.dumps(r)}" for n, r in bots.items()]
    clock = '[clock]\nmove_time = "10m"\nstartup_time = "10m"'
    fixed = f"[rules]\nplayers = {players}\ntarget = 1\n{clock}"
    (folder / "cup.toml").write_text("\n".join([top, fixed, *tables]), encoding="utf-8")


def stored(folder, id_="cup"):
    """The tournament, or None before it has been made."""
    try:
        with Database(folder / "sedma-data") as database, database.reading() as connection:
            return Tournament.load(connection, id_)
    except NotFoundError:
        return None


def started(folder, *arguments, hold_at=0):
    """A context for the command, which writes to `out.log`.

    With `hold_at`, bots from `held` stop answering once that many matches are stored.
    """
    hold = {"HOLD_AT": hold_at, "HOLD_STORE": _store_address(folder)}
    return background([*SEDMA, *arguments], cwd=folder, log=folder / "out.log", **hold)


def _store_address(folder):
    return (folder / "sedma-data" / "sedma.db").as_uri() + "?mode=ro"


def wait_for_matches(process, folder, least):
    """Returns how many the store has, void ones too. It asks SQLite alone, since it asks often."""
    address = _store_address(folder)

    def enough():
        assert process.poll() is None, (folder / "out.log").read_text()
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as db:
            (count,) = db.execute("SELECT count(*) FROM matches").fetchone()
            return count >= least and count

    return wait_until(enough)


def printed_commands(text, verb):
    """The arguments of each `sedma VERB` that the text offers."""
    return [shlex.split(line) for line in re.findall(rf"sedma ({verb} .*)", text)]


def timeless(text):
    """The records of a file, without their times."""
    records = json_lines(text)
    for record in records:
        del record["started_at"], record["ended_at"]
        for deal in record["deals"]:
            del deal["think_us"]
    return records
