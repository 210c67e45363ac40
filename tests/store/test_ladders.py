"""A ladder's sums and versions: from a release's store, after rulings, and what they cost."""

import asyncio
import contextlib
import sqlite3
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest
from sqlalchemy import Engine, event

from sedma.v1 import tournaments_pb2 as pb
from sedma.v1.records_pb2 import RecordFilter
from sedma_referee.arena import Bot
from sedma_referee.director import log_folders
from sedma_referee.director.ladder import LadderMatchmaker
from sedma_referee.director.rulings import change_state, disqualify, reinstate, void
from sedma_referee.director.tournament import Tournament
from sedma_referee.errors import ConflictError, DamagedStoreError, NotFoundError
from sedma_referee.events.mode import Mode
from sedma_referee.formats import LadderResults, Upload
from sedma_referee.operations import PUBLIC, ResultOperations
from sedma_referee.operations.public_tournament import PublicTournament
from sedma_referee.operations.spreadsheets import standings_csv
from sedma_referee.store import Database, ladders, pairings, tournaments
from sedma_referee.store.ladder_rebuild import upgrade_all
from sedma_referee.store.origins import RequestOrigin
from sedma_referee.store.tournaments import Kind
from tests.cli.conftest import here  # noqa: F401
from tests.store.released_ladders import digest_of, write_ladder
from tests.store.test_damage import execute
from tests.web.test_exports import lines_of, read_back, standings
from tests.web.viewing import get, viewing

HOSTED, REMOTE = ["ann", "bob"], ["cyd", "dan"]


@pytest.fixture
def data(tmp_path):
    """Of 100 pairings. Ann uploads again before the 40th, and Bob before the 80th."""
    write_ladder(tmp_path / "sedma-data", 100, HOSTED, REMOTE, upload_every=40)
    return tmp_path / "sedma-data"


@pytest.fixture
def run(here):  # noqa: F811
    return here


def shown_wins(database):
    """By entrant and digest."""
    response = ResultOperations(database).get_standings(PUBLIC, pb.GetStandingsRequest())
    digests, wins = {each.name: each.digest for each in response.tournament.entrants}, Counter()
    for line in response.standings:
        wins[line.name, digests[line.name]] = line.wins
        wins.update({(line.name, each.digest): each.wins for each in line.earlier_versions})
    return wins


def recorded_wins(database):
    records = ResultOperations(database).all_records("ladder")
    counted = (each for each in records if not (each.voided or each.disqualified))
    return Counter((each.seats[each.winner], each.bots[each.winner].digest) for each in counted)


def test_a_release_s_ladder_is_split_into_versions_by_its_records(data):
    with Database(data) as database:
        assert shown_wins(database) == recorded_wins(database)
        assert len(shown_wins(database)) == 6
        ladder = PublicTournament(ResultOperations(database), PUBLIC, "ladder")
        points, uploads = ladder.rating_history()
        assert [point.matches for point in points] == list(range(8, 201, 8))
        assert [each.digest for each in uploads[2:]] == [digest_of(name, 2) for name in HOSTED]
        (line,) = (each for each in ladder.standings().standings if each.name == "ann")
        assert points[-1].ratings["ann"] == line.elo
        assert sum(ladder.think_counts("ann")) == 16 * line.matches


def test_rulings_reach_settled_pairings_and_an_export_gives_the_same(data, tmp_path):
    with Database(data) as database:
        reader = ResultOperations(database)
        for ruling, subject in [(void, "r1-p1"), (void, "r100-p1"), (disqualify, "dan")]:
            before = shown_wins(database)
            with database.writing() as connection:
                ruling(connection, "ladder", subject, "A dispute")
                ladders.require_true_sums(connection, tournaments.get(connection, "ladder"))
            assert before != shown_wins(database) == recorded_wins(database)
            kept, fresh = (
                each.get_standings(PUBLIC, pb.GetStandingsRequest())
                for each in (reader, ResultOperations(database))
            )
            assert kept.tournament == fresh.tournament
            assert [line.elo for line in kept.standings] == [line.elo for line in fresh.standings]
        with pytest.raises(NotFoundError), database.writing() as connection:
            void(connection, "ladder", "r1-p1", "Again")
        with database.writing() as connection:
            ladder = Tournament.load(connection, "ladder")
            assert (ladder.matches, ladder.ladder.last_round) == (196, 100)
            ladders.add_uploads(connection, ladder.row, [Upload(101, "ann", "has not played")])
        _, again, _ = read_back(tmp_path, lines_of(database))
        assert again == standings(database)
        assert sorted(len(line.earlier_versions) for line in again) == [0, 0, 1, 2]


@pytest.fixture
def busy(tmp_path):
    """Of 200 pairings, with an upload before every tenth, so that most versions are frozen."""
    write_ladder(tmp_path / "sedma-data", 200, HOSTED, REMOTE, upload_every=10)
    return tmp_path / "sedma-data"


def full_fit(database):
    """Return the Elo of each entrant, from all the pairings and without any stored sum."""
    with database.reading() as connection:
        ladder = Tournament.load(connection, "ladder")
        every = map(ladders.meeting_of, pairings.each(connection, ladder.row.seq))
        results = LadderResults(current=ladder.ladder.current, disqualified=ladder.disqualified)
        return results.adding(every).rating_point().ratings


def test_rulings_uploads_and_roll_backs_reach_frozen_versions(busy, tmp_path):
    def upload(digest):
        def add(connection):
            row = tournaments.get(connection, "ladder")
            ladders.add_uploads(connection, row, [Upload(201, "ann", digest)])

        return add

    with Database(busy) as database:
        reader = ResultOperations(database)
        for change, frozen in [
            (lambda _: None, 11),
            (upload("new"), 12),
            (lambda connection: void(connection, "ladder", "r2-p1", "A dispute"), 12),
            (upload(digest_of("ann", 1)), 11),
            (lambda connection: disqualify(connection, "ladder", "dan", "A dispute"), 11),
            (lambda connection: reinstate(connection, "ladder", "dan", "An appeal"), 11),
            (lambda connection: change_state(connection, "ladder", "cancel"), 11),
        ]:
            with database.writing() as connection:
                change(connection)
                ladders.require_true_sums(connection, tournaments.get(connection, "ladder"))
            assert len(reader.tournament(PUBLIC, "").ladder.archive.frozen) == frozen
            assert shown_wins(database) == recorded_wins(database)
            kept = reader.get_standings(PUBLIC, pb.GetStandingsRequest()).standings
            fresh = ResultOperations(database).get_standings(PUBLIC, pb.GetStandingsRequest())
            assert list(kept) == list(fresh.standings)
            elo = {line.name: line.elo for line in kept if line.rated}
            assert elo == pytest.approx(full_fit(database), abs=1e-3)
        assert read_back(tmp_path, lines_of(database))[1] == standings(database)


def test_a_ladder_of_the_second_schema_is_frozen_when_it_is_opened(busy):
    with Database(busy) as database:
        before = standings(database)
    execute(busy / "sedma.db", "DELETE FROM ladder_archives")
    execute(busy / "sedma.db", "UPDATE meetings SET revision = 1")
    with Database(busy) as database:
        with database.writing() as connection:
            upgrade_all(connection, "0002")
            assert Tournament.load(connection, "ladder").ladder.archive.frozen
        assert standings(database) == before


@pytest.mark.parametrize(
    "change", ["sums = '{\"x\": 1}'", "sums = '{}'", "prior = x'00'", "prior = 'text'"]
)
def test_a_damaged_archive_is_named(busy, change):
    Database(busy).close()
    execute(busy / "sedma.db", f"UPDATE ladder_archives SET {change}")
    with Database(busy) as database:
        with pytest.raises(DamagedStoreError, match="the archive of ladder"):
            standings(database)
        assert len(list(ResultOperations(database).all_records("ladder"))) == 400


@pytest.mark.parametrize(("size", "is_marked"), [(3, True), (100, False)])
def test_a_ladder_is_provisional_only_while_an_unfinished_pairing_weighs(tmp_path, size, is_marked):
    write_ladder(data := tmp_path / "data", size, [], REMOTE)
    with Database(data) as database:
        reader, request = ResultOperations(database), pb.GetStandingsRequest()
        assert not reader.get_standings(PUBLIC, request).provisional
    execute(data / "sedma.db", "DELETE FROM meetings")
    execute(data / "sedma.db", "UPDATE pairings SET meeting = NULL, matches = 2 + 2 * (seq = 1)")
    with Database(data) as database:
        response = ResultOperations(database).get_standings(PUBLIC, request)
    heading, first, *_ = standings_csv(response).splitlines()
    assert response.provisional == is_marked
    assert heading.endswith(",provisional") and first.endswith(f",{is_marked}")


def test_pairings_are_listed_without_gaps(data):
    def listed(entrant):
        request, found = pb.ListPairingsRequest(page_size=7, entrant=entrant), []
        while True:
            page = reader.list_pairings(PUBLIC, request)
            found += page.pairings
            request.page_token = page.next_page_token
            if not request.page_token:
                return found

    with Database(data) as database:
        reader = ResultOperations(database)
        assert [each.round for each in listed("")] == list(range(1, 101))
        assert listed("bob") == [each for each in listed("") if "bob" in each.entrants]


def test_the_terminal_and_the_pages_show_earlier_versions(data, run, tmp_path):
    assert digest_of("ann", 1)[:12] in run("standings").stdout
    with viewing(tmp_path) as (pages, _):
        text = get(f"{pages}/tournaments/ladder").text
        assert (text.count(": upload "), text.count("1 earlier version")) == (4, 2)
        text = get(f"{pages}/tournaments/ladder/entrant", name="ann").text
        assert text.count(": upload ") == 2 and f'title="{digest_of("ann", 1)}"' in text


def test_an_upgrade_that_is_killed_changes_nothing_and_is_made_again(data):
    dies = (
        "import os, pathlib, sys; from sedma_referee.store import Database, ladders\n"
        "ladders._add_rating_point = lambda *_: os._exit(9)\n"
        "Database(pathlib.Path(sys.argv[1]))"
    )

    def dump():
        with contextlib.closing(sqlite3.connect(data / "sedma.db")) as connection:
            return list(connection.iterdump())

    before = dump()
    assert subprocess.run([sys.executable, "-c", dies, data]).returncode == 9
    assert dump() == before
    with Database(data) as database:
        assert shown_wins(database) == recorded_wins(database)


@pytest.mark.parametrize(
    ("is_upgraded", "statement", "words", "records_left"),
    [
        (False, "UPDATE pairings SET tally = '' WHERE seq = 5", "tally of pairing r5-p1", 200),
        (False, "UPDATE pairings SET round = 'x' WHERE seq = 5", "schedule of pairing r5-p1", 0),
        (False, "UPDATE matches SET record = x'00' WHERE seq = 1", "ladder.r1-p1.0a is", 199),
        (False, "UPDATE tournaments SET event = '{}'", "the event of ladder", 0),
        (True, "UPDATE pairings SET tally = '' WHERE seq = 5", "tally of pairing r5-p1", 200),
        (True, "UPDATE meetings SET tally = '' WHERE seq = 1", "a sum of ladder", 200),
        (True, "UPDATE meetings SET opponents = replace(opponents, 'ann', 'amy')", "a sum", 200),
        (True, "DELETE FROM meetings WHERE seq = 1", "the sums of ladder are not", 200),
        (True, "UPDATE ladder_uploads SET round = 'x'", "uploads of ladder", 200),
        (True, "UPDATE rating_points SET ratings = '['", "rating history of ladder", 200),
    ],
)
def test_damage_is_named_and_loses_no_good_record(
    data, run, is_upgraded, statement, words, records_left
):
    if is_upgraded:
        Database(data).close()
    execute(data / "sedma.db", statement)
    assert words in run("backup", "copy", status=1).stderr
    records = []
    with Database(data) as database, contextlib.suppress(DamagedStoreError):
        records.extend(ResultOperations(database).all_records("ladder"))
    assert len(records) == records_left


@contextlib.contextmanager
def counting_steps():
    """Count the instructions that SQLite runs, on connections that are opened meanwhile."""
    counter = SimpleNamespace(steps=0)

    def step():
        counter.steps += 1

    def watch(connection, _):
        connection.set_progress_handler(step, 1)

    event.listen(Engine, "connect", watch)
    try:
        yield counter
    finally:
        event.remove(Engine, "connect", watch)


async def make_pairing(database):
    """Do what a restarted server does for a pairing of two remote bots that leave at once."""

    async def bots_for(_):
        return {name: Bot(name, Mode.REMOTE, account=name) for name in REMOTE}

    picker = SimpleNamespace(is_present=lambda _: True)
    matchmaker = LadderMatchmaker(database, picker, bots_for, lambda: None)
    ladder = await database.read(Tournament.load, "ladder")
    await matchmaker.prepare(ladder)
    (ready,) = [each async for each in matchmaker.ready_pairings(ladder, {}, 1)]
    log_folders.log_folder(database.folder, ladder.id, ready.row).mkdir(parents=True)
    await matchmaker.after_play(ladder, ready.row)
    assert not (await database.read(Tournament.load, "ladder", ladder)).pairings


def draw_pages(database):
    reader = ResultOperations(database)
    ladder = PublicTournament(reader, PUBLIC, "ladder")
    ladder.standings(), ladder.rating_history(), ladder.think_counts("ann")
    faults = RecordFilter(tournament="ladder", entrant="ann", forfeits_only=True)
    reader.records(PUBLIC, faults, 0, 10, newest_first=True)
    reader.records(PUBLIC, RecordFilter(tournament="ladder"), 0, 10, newest_first=True)


def test_a_ladder_s_work_does_not_grow_with_its_past(tmp_path):
    def steps(size):
        write_ladder(data := tmp_path / str(size), size, HOSTED, REMOTE)
        Database(data).close()
        with counting_steps() as counter, Database(data) as database:
            draw_pages(database)
            for_pages = counter.steps
            asyncio.run(make_pairing(database))
            return for_pages, counter.steps - for_pages

    for short, long in zip(steps(100), steps(1600), strict=True):
        assert 0 < long < 1.1 * short


def test_a_pairing_that_was_cut_off_has_nothing_to_void_and_resuming_goes_on(data):
    with Database(data) as database:
        asyncio.run(make_pairing(database))
        with database.writing() as connection:
            change_state(connection, "ladder", "resume")
            assert Tournament.load(connection, "ladder").ladder.last_round == 101
            with pytest.raises(ConflictError, match="no matches to set aside"):
                void(connection, "ladder", "r101-p1", "A dispute")


def test_the_hundredth_tournament_of_a_name_costs_no_more_than_the_third(data):
    fields = {
        "event": "",
        "secret": b"",
        "origin": RequestOrigin(request="", asked="", warnings=()),
    }
    costs = []
    with counting_steps() as counter, Database(data) as database, database.writing() as connection:
        tournaments.create(
            connection, "ladder-2030", name="Ladder 2030", kind=Kind.SERVED, **fields
        )
        for number in range(2, 101):
            counter.steps = 0
            row = tournaments.create(
                connection, "ladder", name="Ladder", kind=Kind.SERVED, **fields
            )
            assert row.id == f"ladder-{number}" and tournaments.namesake_warning(connection, row.id)
            costs.append(counter.steps)
    assert costs[-1] <= costs[1]
