"""Uploads on disk: the build cache, the quota and backups."""

import json
import shutil

import pytest
from sqlalchemy import text

from sedma_referee.bots.build_mark import MARK_FOLDER, build_key
from sedma_referee.bots.builds import BuildError
from sedma_referee.bots.uploads import NO_LIMITS
from sedma_referee.launch.sandbox import Limits, Sandbox
from sedma_referee.store import Database, accounts, submissions
from sedma_referee.submissions import quota
from sedma_referee.submissions.storage import SubmissionStore
from tests.store.test_damage import fill
from tests.submissions.uploading import shell_bot
from tests.support import sedma


@pytest.fixture
def files(tmp_path):
    (tmp_path / "sedma-data").mkdir()
    return SubmissionStore(tmp_path / "sedma-data")


def upload(files, archive):
    digest = files.inspect(archive, NO_LIMITS).digest
    files.archive(digest).write_bytes(archive.getvalue())
    return digest


def test_a_build_cannot_write_its_own_mark(files, working_sandbox, monkeypatch):
    forged = json.dumps({"built": build_key("HERE"), "outputs": [], "strays": {}})
    forge = f"echo '{forged}' | sed \"s|HERE|$PWD|\" > $at/{MARK_FOLDER}/stamp.json"
    digest = upload(
        files, shell_bot(build=f"for at in . ..; do mkdir $at/{MARK_FOLDER}; {forge}; done")
    )
    sandbox, folder = Sandbox(Limits()), files.data / "builds" / digest / "bot"
    run_build, seen = sandbox.run_build, []

    def run_and_look(*arguments):
        result = run_build(*arguments)
        seen.append(
            (json.loads((folder / MARK_FOLDER / "stamp.json").read_text()), files.built(digest))
        )
        return result

    monkeypatch.setattr(sandbox, "run_build", run_and_look)
    assert files.build(digest, sandbox) == files.built(digest)
    [(mark, built_meanwhile)] = seen
    assert mark["built"] == build_key(str(folder))
    assert built_meanwhile is None


def test_only_a_whole_build_in_its_own_place_counts(files, working_sandbox, tmp_path):
    good, bad = (upload(files, shell_bot(build=build)) for build in ("", "exit 3"))
    home = files.data / "builds" / good
    (home / "bot").mkdir(parents=True)
    (home / "built").write_text(f"{home / 'bot'}\n4096")  # The mark of the first release.
    assert files.built(good) is None
    assert files.build(good, Sandbox(Limits())) == files.built(good)
    assert files.built_bytes(good) > 0
    with pytest.raises(BuildError, match="status 3"):
        files.build(bad, Sandbox(Limits()))
    assert files.built(bad) is None
    assert SubmissionStore(shutil.copytree(files.data, tmp_path / "moved")).built(good) is None


@pytest.mark.parametrize("damage", ["event = substr(event, 2)", "origin = '{'"])
def test_a_damaged_event_refuses_no_upload_and_keeps_its_own(tmp_path, damage):
    fill(tmp_path, matches=2)
    pinned, spare, current = (letter * 64 for letter in "abc")
    with Database(tmp_path) as database, database.writing() as connection:
        pin = f"""replace(event, '"digest": ""', '"digest": "{pinned}"')"""
        connection.execute(text(f"UPDATE tournaments SET kind = 'served', event = {pin}"))
        connection.execute(text(f"UPDATE tournaments SET {damage}"))
        accounts.add(connection, "ann", {})
        for digest in (pinned, spare, current):
            submissions.add(
                connection,
                "ann",
                digest=digest,
                state="passed",
                received_at="",
                files=1,
                archive_bytes=10,
            )
        assert quota.make_room(connection, "ann", 30, 10, ())
        assert [row.digest for row in submissions.kept(connection, "ann")] == [current, pinned]


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[:-20],
        lambda whole: whole[:-8] + bytes(4) + whole[-4:],
        lambda _: shell_bot("another").getvalue(),
    ],
    ids=["cut short", "wrong checksum", "another upload"],
)
def test_a_backup_is_refused_if_an_upload_is_damaged(files, tmp_path, damage):
    Database(files.data, create=True).close()
    archive = files.archive(upload(files, shell_bot()))
    whole = archive.read_bytes()
    archive.write_bytes(damage(whole))
    assert f"{archive.name} is damaged" in sedma("backup", "copy", cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "copy").exists()
    archive.write_bytes(whole)
    sedma("backup", "copy", cwd=tmp_path)
    assert [path.read_bytes() for path in (tmp_path / "copy/uploads").iterdir()] == [whole]
