import contextlib
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect

from sedma_referee.errors import InputError, SedmaError
from sedma_referee.formats import Stage
from sedma_referee.records import outcome
from sedma_referee.store import Database, matches, schema, tournaments
from sedma_referee.store.origins import RequestOrigin
from sedma_referee.store.tournaments import Kind
from tests.director.playing import Organiser, new_event


@pytest.fixture
def cup(tmp_path):
    with Database(tmp_path, create=True) as database:
        organiser = Organiser(database, new_event([Stage("round_robin", 4)], 2))
        organiser.play()
        yield organiser


def execute(folder, statement):
    with contextlib.closing(sqlite3.connect(folder / "sedma.db")) as connection, connection:
        connection.execute(statement)


def described(connection):
    """With what Alembic's own comparison leaves out: primary keys, and conditions of indexes."""
    inspector = inspect(connection)
    keys = {name: inspector.get_pk_constraint(name) for name in schema.metadata.tables}
    indexes = connection.exec_driver_sql("SELECT sql FROM sqlite_master WHERE type = 'index'")
    return keys, set(indexes.scalars()) - {None}


@pytest.mark.parametrize("is_migrated", [True, False], ids=["migrated", "new"])
def test_the_migrations_and_a_new_store_give_exactly_the_schema(tmp_path, is_migrated):
    if is_migrated:
        execute(tmp_path, "PRAGMA journal_mode = WAL")  # This makes a file without tables.
    with Database(tmp_path, create=True) as database, database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []
        with create_engine("sqlite://").connect() as wanted:
            schema.metadata.create_all(wanted)
            assert described(connection) == described(wanted)


def test_the_store_is_private_and_durable(tmp_path):
    with Database(tmp_path, create=True) as database, database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


def test_several_may_create_one_store_at_once(tmp_path):
    def stored(_):
        with Database(tmp_path / "new", create=True) as database, database.reading() as connection:
            return tournaments.latest(connection)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(stored, range(6))) == [[]] * 6


def test_reading_makes_no_store(tmp_path):
    with pytest.raises(InputError, match="nothing is stored"):
        Database(tmp_path / "missing")
    assert not list(tmp_path.iterdir())


def test_a_later_release_s_store_is_refused_and_left_alone(tmp_path):
    Database(tmp_path, create=True).close()
    execute(tmp_path, "UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / "sedma.db").read_bytes()
    with pytest.raises(InputError, match="later release; upgrade"):
        Database(tmp_path, create=True)
    assert (tmp_path / "sedma.db").read_bytes() == before


@pytest.mark.parametrize("damage", [lambda data: data[::-1], lambda data: data[:20_000]])
def test_a_damaged_store_is_named_and_left_alone(tmp_path, damage):
    Database(tmp_path, create=True).close()
    file = tmp_path / "sedma.db"
    file.write_bytes(damaged := damage(file.read_bytes()))
    with pytest.raises(SedmaError, match=r"sedma\.db: .*; restore a backup"):
        Database(tmp_path, create=True)
    assert file.read_bytes() == damaged


def test_a_damaged_record_is_named(cup, tmp_path):
    execute(tmp_path, "UPDATE matches SET record = x'00' WHERE id = 'cup.r1-p1.1a'")
    with pytest.raises(SedmaError, match=r"cup\.r1-p1\.1a is damaged"):
        list(cup.tournament.records(cup.database))


def test_no_match_counts_twice_and_a_failed_commit_leaves_nothing(cup):
    record = cup.records[0]
    before = cup.tournament
    seq = before.current["r1-p1"].seq
    again = matches.NewMatch(record, 0, outcome(record, ()), [{}, {}])
    with pytest.raises(SedmaError, match="UNIQUE"), cup.database.writing() as connection:
        tournaments.update(connection, before.row.seq, seconds=1e6)
        matches.add(connection, seq, {0: [again]})
    assert (cup.tournament.row, cup.tournament.matches) == (before.row, 4)


def test_stored_records_hold_no_secret(cup):
    with cup.database.reading() as connection:
        assert matches.get(connection, "CUP.r1-p1.0a").record.shuffle.secret == ""


def test_a_repeated_name_gets_a_new_id(cup):
    second = Organiser(cup.database, cup.tournament.event)
    with cup.database.reading() as connection:
        assert tournaments.get(connection, "cup").id == "cup"
        assert tournaments.get(connection, "cup-2").id == second.id
        with pytest.raises(InputError, match="did you mean 'cup-2'"):
            tournaments.get(connection, "cup2")


def test_a_store_that_cannot_be_opened_says_what_it_needs(tmp_path):
    Database(tmp_path, create=True).close()
    (tmp_path / "sedma.db-wal").mkdir()  # Even root cannot open this.
    with pytest.raises(SedmaError, match="must be yours and writable"):
        Database(tmp_path)


def test_a_new_data_folder_is_private(tmp_path):
    Database(tmp_path / "new", create=True).close()
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700


def test_an_id_finds_its_own_and_a_repeated_name_is_refused(cup):
    Organiser(cup.database, new_event([Stage("round_robin", 4)], 2))
    with cup.database.reading() as connection:
        found = [tournaments.get(connection, text).id for text in ("cup", "CUP-2")]
        assert found == ["cup", "cup-2"]
        with pytest.raises(InputError, match="'Cup' could be 2 tournaments"):
            tournaments.get(connection, "Cup")
        assert tournaments.next_id(connection, "cup", Kind.SERVED) == "cup-3"


def test_numbered_ids_go_on_from_the_latest_and_pass_over_those_of_events(cup):
    origin = RequestOrigin(request="", asked="", warnings=())

    def create(stem, kind):
        with cup.database.writing() as connection:
            fields = {"name": stem, "event": "", "secret": b"", "origin": origin}
            return tournaments.create(connection, stem, kind=kind, **fields).id

    assert create("practice", Kind.SERVED) == "practice-2"
    ids = [create("practice", Kind.PRACTICE) for _ in range(3)]
    assert ids == ["practice-1", "practice-3", "practice-4"]


def test_an_old_sqlite_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SedmaError, match=r"needs SQLite 3\.35 .* has SQLite 3\.34\.1;"):
        Database(tmp_path, create=True)
    assert list(tmp_path.iterdir()) == []


def test_an_sqlite_without_json_is_not_taken_for_a_damaged_store(tmp_path, monkeypatch):
    class WithoutJson(sqlite3.Connection):
        def execute(self, statement):
            return super().execute(statement.replace("json_", "absent_"))

    monkeypatch.setattr(sqlite3, "connect", WithoutJson)
    with pytest.raises(SedmaError, match=r"JSON functions, and .* without them"):
        Database(tmp_path, create=True)
