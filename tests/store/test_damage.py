"""Damage is named, with how to restore, and costs nothing that was still good."""

import contextlib
import errno
import io
import sqlite3
import stat
import subprocess
import sys
import urllib.error
import urllib.request
from http.client import IncompleteRead

import pytest

from sedma.client import ApiError
from sedma_referee.bots.archives import unpack
from sedma_referee.bots.uploads import NO_LIMITS
from sedma_referee.errors import DamagedStoreError
from sedma_referee.formats import Stage
from sedma_referee.store import Database, accounts, tournaments
from tests.cli.conftest import here  # noqa: F401
from tests.director.playing import Organiser, new_event
from tests.submissions.uploading import shell_bot
from tests.support import Server, json_lines

RESTORE = "restore a backup"
TALLY = "the tally of pairing r1-p1 of cup is damaged"
RECORD = "the record of cup.r1-p1.1a is damaged"


def in_pairing(change):
    return f"UPDATE pairings SET {change} WHERE seq = 1"


def in_cup(change):
    return f"UPDATE tournaments SET {change} WHERE id = 'cup'"


def in_match(change):
    return f"UPDATE matches SET {change} WHERE id = 'cup.r1-p1.1a'"


# The statement, the words that name it, whether the standings are lost, and the records left of 16.
DAMAGE = [
    (in_pairing("tally = '[1,4,'"), TALLY, True, 16),
    (in_pairing("tally = '{}'"), TALLY, True, 16),
    (in_pairing("tally = replace(tally, '[1,4,', '[1,5,')"), TALLY, True, 16),
    (in_pairing("tally = replace(tally, '{}', 'null')"), TALLY, True, 16),
    (in_pairing("think = '[['"), TALLY, True, 16),
    (in_pairing("entrants = 'x'"), "the schedule of pairing r1-p1 of cup", True, 4),
    (in_pairing('entrants = \'["a", "b"]\''), "the schedule of cup", True, 4),
    (in_cup("event = substr(event, 1, 50)"), "the event of cup", True, 4),
    (in_cup("event = '{}'"), "the event of cup", True, 4),
    (in_cup("origin = '{'"), "the column origin of cup", True, 4),
    (in_cup("secret = 'text'"), "the column secret of cup", True, 4),
    (in_cup("disqualified = '{\"bot0\": 1}'"), "those disqualified from cup", True, 4),
    (in_match("record = substr(record, 1, 30)"), RECORD, False, 15),
    (in_match("record = x'789c4b040000620062'"), RECORD, False, 15),
    (in_match("record = 'text'"), RECORD, False, 15),
    ("DELETE FROM matches WHERE id = 'cup.r1-p1.1a'", "r1-p1 of cup has lost 1 of", False, 15),
    ("DROP TABLE matches", "no such table: matches", False, 0),
    ("DROP TABLE pairings", "no such table: pairings", True, 0),
    ("DROP TABLE alembic_version", "no such table: alembic_version", True, 0),
    ("DELETE FROM alembic_version", "the number of its schema", True, 0),
]


def fill(data, matches=4):
    """Play `cup`, of three pairings, and `cup-2`, of one."""
    with Database(data, create=True) as database:
        for entrants in (3, 2):
            Organiser(database, new_event([Stage("round_robin", matches)], entrants)).play()
    return data / "sedma.db"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("whole")).read_bytes()


@pytest.fixture
def store(tmp_path, whole):
    (tmp_path / "sedma-data").mkdir()
    path = tmp_path / "sedma-data" / "sedma.db"
    path.write_bytes(whole)
    return path


@pytest.fixture
def run(here):  # noqa: F811
    return here


def execute(store, statement):
    with contextlib.closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(statement)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(("statement", "words", "costs_standings", "records_left"), DAMAGE)
def test_damage_is_named_and_the_rest_is_readable(
    run, store, tmp_path, statement, words, costs_standings, records_left
):
    def refused(*arguments):
        done = run(*arguments, status=1)
        (line,) = done.stderr.splitlines()
        assert words in line and RESTORE in line and str(store.relative_to(tmp_path)) in line
        return done

    (tmp_path / "kept").write_text("precious")
    execute(store, statement)
    refused("export", "-o", "kept")
    refused("backup", "new/copy")
    assert len(json_lines(refused("export").stdout)) == records_left
    if costs_standings:
        refused("standings", "cup", "-o", "kept")
        refused("pairings", "cup")
        refused("void", "cup", "r1-p1", "--reason", "a test")
    else:
        run("standings", "cup")
    if records_left:
        run("standings", "cup-2")
        listed = run("tournaments", "list")
        assert "finished  4 matches" in listed.stdout
        assert ("damaged" in listed.stdout, words in listed.stderr) == (costs_standings,) * 2
    if records_left > 4:
        run("replay", "cup.r1-p1.0a")
    assert (tmp_path / "kept").read_text() == "precious"
    assert names_in(tmp_path) == ["kept", "sedma-data"]


@pytest.mark.parametrize("size", [0, 1, 99, 16_384, 100_000])
@pytest.mark.parametrize("command", ["standings", "backup copy", "match greedy random"])
def test_a_store_that_was_cut_short_is_not_begun_anew(run, store, tmp_path, whole, size, command):
    store.write_bytes(whole[:size])
    (line,) = run(*command.split(), status=1).stderr.splitlines()
    assert "the file is damaged" in line and RESTORE in line
    assert store.read_bytes() == whole[:size]
    assert names_in(tmp_path) == ["sedma-data"]


def test_a_log_without_its_store_is_not_applied_to_a_new_one(tmp_path):
    (tmp_path / "sedma.db-wal").write_bytes(b"results")
    with pytest.raises(DamagedStoreError, match="it is missing, though"):
        Database(tmp_path, create=True)
    assert names_in(tmp_path) == ["sedma.db-wal"]


def test_a_store_opens_after_a_kill_while_it_was_being_created(tmp_path):
    dies = (
        "import os, pathlib, sys; from sedma_referee.store import Database, schema\n"
        "schema.metadata.create_all = lambda *_, **__: os._exit(9)\n"
        "Database(pathlib.Path(sys.argv[1]), create=True)"
    )
    assert subprocess.run([sys.executable, "-c", dies, tmp_path]).returncode == 9
    with Database(tmp_path, create=True) as database, database.reading() as connection:
        assert tournaments.latest(connection) == []


def test_a_store_that_an_earlier_release_left_without_tables_opens(tmp_path):
    execute(tmp_path / "sedma.db", "PRAGMA journal_mode = WAL")
    with Database(tmp_path) as database, database.reading() as connection:
        assert tournaments.latest(connection) == []


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("DROP TABLE deadlines", "no such table: deadlines"),
        ("UPDATE accounts SET details = '{'", "the column details of the entrant ann"),
        ("DELETE FROM pairings WHERE seq = 1", "rows of pairings are missing"),
    ],
)
def test_a_backup_looks_beyond_the_results(run, store, tmp_path, statement, words):
    with Database(store.parent) as database, database.writing() as connection:
        accounts.add(connection, "ann", {})
    execute(store, statement)
    assert words in run("backup", "copy", status=1).stderr
    assert names_in(tmp_path) == ["sedma-data"]


def test_a_backup_is_private_and_whole_or_else_absent(run, store, tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (store.parent / "uploads").mkdir()
    upload = shell_bot().getvalue()
    (tmp_path / "bot").mkdir()
    digest = unpack(io.BytesIO(upload), tmp_path / "bot", NO_LIMITS).digest
    (store.parent / "uploads" / f"{digest}.tar.gz").write_bytes(upload)
    (copy := tmp_path / "copy").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfile", fill_the_disk)
        assert "No space left" in run("backup", copy, status=1).stderr
    assert names_in(copy) == []
    run("backup", copy)
    assert names_in(copy) == ["sedma.db", "uploads"]
    assert stat.S_IMODE((copy / "sedma.db").stat().st_mode) == 0o600
    assert run("export", "--data", copy).stdout == run("export").stdout


def test_a_server_names_damage_and_serves_the_rest(tmp_path):
    store = fill(tmp_path / "sedma-data", matches=102)
    execute(store, in_pairing("tally = ''"))
    execute(store, "UPDATE matches SET record = x'00' WHERE id = 'cup-2.r1-p1.50b'")
    with Server(tmp_path) as server:

        def page(path):
            with urllib.request.urlopen(server.pages + path) as reply:
                return reply.read().decode()

        with pytest.raises(ApiError, match=f"{TALLY}; {RESTORE}") as refusal:
            server.admin.standings("cup")
        assert refusal.value.reason == "STORE_DAMAGED" and "sedma-data" not in str(refusal.value)
        assert server.admin.standings("cup-2").tournament.matches == 102
        assert [len(each.warnings) for each in server.admin.tournaments()] == [0, 1]
        assert TALLY in page("/") and "bot0" in page("/tournaments/cup-2")
        with pytest.raises(urllib.error.HTTPError) as failure:
            page("/tournaments/cup")
        assert failure.value.code == 500 and TALLY in failure.value.read().decode()
        with pytest.raises(IncompleteRead):
            page("/tournaments/cup-2/records.jsonl")
        assert "cup-2.r1-p1.50b is damaged" in server.log and "Traceback" not in server.log
