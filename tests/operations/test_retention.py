"""What is removed with time, what takes the space, and what a backup has."""

import asyncio
import json
import shutil
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from sedma_referee.bots.uploads import NO_LIMITS
from sedma_referee.errors import InputError
from sedma_referee.formats import Stage
from sedma_referee.operations import ADMIN, ResultOperations
from sedma_referee.operations.restore import hold_if_restored
from sedma_referee.operations.retention import Pruner, Retention, retention_from
from sedma_referee.operations.tournament_messages import tournament_message
from sedma_referee.store import Database, accounts, submissions, tournaments
from sedma_referee.store.origins import RequestOrigin
from sedma_referee.store.tournaments import State
from sedma_referee.submissions.build_queue import BuildQueue
from sedma_referee.submissions.storage import SubmissionStore
from tests.cli.conftest import here  # noqa: F401
from tests.submissions.uploading import shell_bot
from tests.web.filling import ORIGIN, Filler


@pytest.fixture
def store(tmp_path):
    with Database(tmp_path / "sedma-data", create=True) as database:
        with database.writing() as connection:
            accounts.add(connection, "ann", {})
        yield database


def add_tournament(store, id_, kind, state=State.FINISHED, pinned=""):
    filler = Filler(store, id_, [Stage("round_robin", 2)], ["ann", "bob"])
    if state == State.FINISHED:
        filler.play_all()
    filler.set_state(state)
    with store.writing() as connection:
        tournaments.update(
            connection,
            filler.row.seq,
            kind=kind,
            owner="ann" if kind == "practice" else "",
            origin=ORIGIN if kind == "run" else RequestOrigin(request="", asked="", warnings=()),
            event=filler.row.event.replace('"digest": ""', f'"digest": "{pinned}"', 1),
        )
    (logs := store.folder / "logs" / id_ / "r1-p1.1").mkdir(parents=True)
    (logs / "1.log").write_bytes(bytes(1000))


def add_upload(store, text):
    files, archive = SubmissionStore(store.folder), shell_bot(text)
    digest = files.inspect(archive, NO_LIMITS).digest
    files.archive(digest).write_bytes(archive.getvalue())
    (store.folder / "builds" / digest).mkdir()
    (store.folder / "builds" / digest / "output.txt").write_bytes(bytes(5000))
    with store.writing() as connection:
        columns = {"state": "passed", "received_at": "", "files": 1, "archive_bytes": 1}
        return submissions.add(connection, "ann", digest=digest, **columns)


def prune(store, days_later, *flags, in_use=()):
    builds = BuildQueue(SubmissionStore(store.folder), SimpleNamespace(concurrency=1))
    builds.in_use = lambda: set(in_use)
    now = datetime.now(UTC) + timedelta(days_later)
    asyncio.run(Pruner(store, builds, retention_from(flags)).prune(now))


def names(folder):
    return {path.name for path in folder.iterdir()}


def states(store):
    with store.reading() as connection:
        return {row.id: row.state for row in tournaments.latest(connection)}


def test_logs_go_in_time_and_results_only_when_asked(store):
    for id_, kind in {"old": "practice", "new": "practice", "cup": "served", "own": "run"}.items():
        add_tournament(store, id_, kind)
    add_tournament(store, "paused", "served", State.PAUSED)
    everything = set(states(store))
    prune(store, 179)
    prune(store, 9999, "logs=forever")
    assert names(store.folder / "logs") == everything
    prune(store, 181)
    assert (names(store.folder / "logs"), set(states(store))) == ({"own", "paused"}, everything)
    prune(store, 29, "practices=30")
    assert set(states(store)) == everything
    prune(store, 31, "practices=30")
    assert set(states(store)) == everything - {"old"}


def test_a_build_goes_a_week_after_it_was_last_needed_and_its_archive_stays(store):
    spare, graded, pinned, playing, replaced = (add_upload(store, t).digest for t in "abcde")
    add_tournament(store, "over", "served", pinned=graded)
    add_tournament(store, "paused", "served", State.PAUSED, pinned)
    prune(store, 6)
    assert names(store.folder / "builds") == {spare, graded, pinned, playing, replaced}
    current = add_upload(store, "f").digest
    prune(store, 8, in_use=[playing])
    assert names(store.folder / "builds") == {pinned, playing, replaced, current}
    prune(store, 16)
    assert names(store.folder / "builds") == {pinned, current}
    assert len(names(store.folder / "uploads")) == 6


def test_retention_is_given_in_days():
    assert retention_from(["Logs = 30 days", "builds=forever"]) == Retention(30, None, None)
    for flag in ("logs", "logs=-1", "logs=2h", "results=1"):
        with pytest.raises(InputError, match="as in logs=30"):
            retention_from([flag])


def test_the_disk_command_says_what_takes_the_space(store, here):  # noqa: F811
    add_tournament(store, "cup", "served")
    add_tournament(store, "practice-1", "practice")
    add_upload(store, "a")
    usage = json.loads(here("disk", "--json").stdout)
    [cup], [ann] = usage["tournaments"], usage["entrants"]
    assert (usage["parts"]["logs"], cup["logs"], ann["logs"]) == (2000, 1000, 1000)
    assert (ann["builds"], ann["uploads"]) == (5000, usage["parts"]["uploads"])
    assert 0 < cup["records"] + ann["records"] < usage["parts"]["store"]
    assert ["ann", "5", "KB"] in [
        [line.split()[0], *line.split()[-2:]] for line in here("disk").stdout.split("\n") if line
    ]


def test_a_restored_store_holds_its_tournaments_once(store, here, tmp_path):  # noqa: F811
    for state in (State.RUNNING, State.PREPARED, State.FINISHED):
        add_tournament(store, state.value, "served", state)
    add_tournament(store, "practice-1", "practice", State.RUNNING)
    before = states(store)
    here("backup", "copy")
    asyncio.run(hold_if_restored(store))
    assert states(store) == before
    with Database(tmp_path / "copy") as copy:
        asyncio.run(hold_if_restored(copy))
        assert states(copy) == before | {"running": "paused", "practice-1": "cancelled"}
        for id_ in ("running", "prepared", "finished"):
            warnings = tournament_message(ResultOperations(copy).tournament(ADMIN, id_)).warnings
            assert ("restored from a backup" in str(warnings)) == (id_ != "finished")
        with copy.writing() as connection:
            tournaments.set_state(connection, tournaments.get(connection, "running"), State.RUNNING)
        asyncio.run(hold_if_restored(copy))
        assert states(copy)["running"] == "running"


def test_a_backup_has_each_archive_that_it_names_or_says_so(store, here, tmp_path, monkeypatch):  # noqa: F811
    expiring, lost, current = (add_upload(store, text) for text in "abc")
    files, copy_file = SubmissionStore(store.folder), shutil.copyfile
    files.archive(lost.digest).unlink()

    def expire_and_copy(source, target):
        if source.name.startswith(expiring.digest):
            with store.writing() as connection:
                submissions.update(connection, expiring, expired=True)
            source.unlink()
        return copy_file(source, target)

    monkeypatch.setattr("shutil.copyfile", expire_and_copy)
    warnings = here("backup", "copy").stderr
    assert (lost.digest in warnings, expiring.digest in warnings) == (True, False)
    assert names(tmp_path / "copy/uploads") == {files.archive(current.digest).name}
    with Database(tmp_path / "copy") as copy, copy.reading() as connection:
        assert submissions.get(connection, "ann", expiring.version).expired
