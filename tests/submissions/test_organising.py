"""The organiser's uploads page; renaming, erasing and deleting. All use one server and class."""

import contextlib
import csv
import gzip
import io
import json
import sqlite3
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from sedma.client import ApiError
from sedma_referee.records import verify_record
from sedma_referee.text import timestamp
from sedma_referee.web.renderer import link
from tests.submissions import uploading
from tests.submissions.uploading import STDIO_BOT, Entrant, archive, play, shell_bot
from tests.support import Server, sedma, wait_until
from tests.web.browsing import Visitor

pytestmark = pytest.mark.xdist_group("organising")

NAME, NEW_NAME = "Zdeňka Quixley", "Alžběta Vorpal"
TALKER = r"""
echo "printed by quixley" >&2
while read -r turn; do
    case $turn in
    *'"playable":[]'* | *'"playable": []'*) echo "stop # noted by quixley" ;;
    *) rest=${turn#*'"playable":'}; rest=${rest#*'"'}; echo "${rest%%'"'*} # noted by quixley" ;;
    esac
done
"""


def event(name, format_="round_robin"):
    """Only the uploads play, since a built-in bot takes far longer to start."""
    return uploading.event(name, format_).partition("[[bots]]")[0]


@pytest.fixture(scope="module")
def course(tmp_path_factory, working_sandbox):
    with Server(tmp_path_factory.mktemp("course")) as server:
        own, bob, _ = (Entrant(server, name) for name in (NAME, "bob", "=absent"))
        server.admin.import_entrants({NAME: {"mail": "quixley@example.org"}})
        own.submit(archive(("bot.toml", 'protocol = "stdio"\nrun = "sh a.sh"'), ("a.sh", TALKER)))
        bob.submit(shell_bot())
        organiser = Visitor(server.pages, server.admin_token)
        yield SimpleNamespace(server=server, own=own, bob=bob, organiser=organiser)
        assert "Traceback" not in server.log


def test_the_page_shows_who_is_missing_and_uploads_for_them_after_the_deadline(course):
    server, organiser = course.server, course.organiser
    with pytest.raises(ApiError, match=r"bot\.toml"):
        server.admin.submit(archive(("notes.txt", "no bot")), entrant="=absent")
    missing, handed_in = organiser.get("/admin/uploads").text.split('id="handed-in"')
    assert "<bdi>=absent</bdi>" in missing
    assert "<td>None accepted</td>" in missing
    assert "<bdi>bob</bdi>" in handed_in
    assert "=absent" in sedma("submissions", "missing", cwd=server.folder).stdout
    zone = {"time-offset": "+01:00"}
    organiser.submit("/admin/uploads/deadline", time="2020-03-01T18:00", **zone)
    early = organiser.submit("/admin/uploads/extension", entrant="bob", time="2020-02-01T18:00")
    assert "must end after" in early.text
    assert "deadline, 2020-03-01 17:00 UTC." in early.text
    organiser.submit("/admin/uploads/extension", entrant=NAME, time="2020-03-02T18:00")
    times = [(each.entrant, each.time[:13]) for each in server.admin.submission_rules().deadlines]
    assert times == [("", "2020-03-01T17"), (NAME, "2020-03-02T18")]
    file = ("late.tar.gz", shell_bot(build="echo no compiler; exit 1").read())
    assert "as version 2" in organiser.submit("/admin/uploads/add", entrant="bob", bot=file).text
    logged = next(server.admin.audit_log())
    assert (logged.role, logged.operation, logged.entrant) == ("admin", "Submit", "bob")
    assert server.admin.wait_for_check(2, "bob").state == "failed"
    assert "no compiler" in organiser.get("/admin/uploads/report?entrant=bob&version=2").text
    assert "no deadline" in organiser.submit("/admin/uploads/deadline", remove=1).text


def test_all_uploads_are_one_download(course):
    body = course.organiser.get("/admin/uploads.zip").body
    with zipfile.ZipFile(io.BytesIO(body)) as files:
        assert files.read("zdenka-quixley/a.sh").decode() == TALKER
        assert files.read("bob/play.sh").decode() == STDIO_BOT
        assert b"exit 1" not in files.read("bob/build.sh")
        rows = list(csv.DictReader(io.StringIO(files.read("uploads.csv").decode("utf-8-sig"))))
    states = [(row["name"], row["state"]) for row in rows]
    assert states == [(NAME, "passed"), ("bob", "passed"), ("'=absent", "nothing")]
    sedma("submissions", "download-all", cwd=course.server.folder)
    with zipfile.ZipFile(course.server.folder / "uploads.zip") as files:
        assert files.read("zdenka-quixley/a.sh").decode() == TALKER
    assert course.organiser.get("/admin/uploads.zip?group=none").status == 400
    assert Visitor(course.server.pages, course.bob.token).get("/admin/uploads.zip").status == 403


def test_an_upload_that_came_in_time_counts_though_it_is_stored_and_checked_late(course):
    server, visitor = course.server, Visitor(course.server.pages, course.bob.token)
    store = sqlite3.connect(server.data / "sedma.db")
    # This holds the upload up as a busy server would, and then ends the time for uploads.
    with ThreadPoolExecutor(1) as pool, contextlib.closing(store), store:
        store.execute("BEGIN IMMEDIATE")
        file = ("bot.tar.gz", shell_bot("just in time").read())
        reply = pool.submit(visitor.post, "/me/upload", file=file)
        wait_until(lambda: any((server.data / "incoming").iterdir()))
        store.execute("INSERT INTO deadlines VALUES ('', ?)", (deadline := timestamp(),))
    assert reply.result().status == 303
    version = course.bob.client.wait_for_check(next(course.bob.client.submissions()).version)
    assert version.current
    assert version.received_at < deadline
    assert "The deadline passed" in visitor.submit("/me/upload", file=file).text
    server.admin.set_deadline("none")


def test_a_deleted_tournament_leaves_nothing_for_the_next_with_its_id(course):
    server, admin, organiser = course.server, course.server.admin, course.organiser
    waits = event("Gone").replace('submissions = "all"', 'entrants = "all"')
    gone = admin.create_tournament(waits, start=True).id
    with pytest.raises(ApiError, match="pause or cancel"):
        admin.delete_tournament(gone)
    with pytest.raises(ApiError, match="disqualify the entrant"):
        admin.erase_entrant("bob")
    admin.cancel(gone)
    assert "=absent" in organiser.get(f"/tournaments/{gone}").text
    assert "cannot be undone" in organiser.get(f"/admin/events/{gone}/delete").text
    assert "is deleted" in organiser.submit(f"/admin/events/{gone}/delete").text
    assert organiser.get(f"/tournaments/{gone}").status == 404
    assert admin.create_tournament(event("Gone"), start=True).id == gone
    assert "bob" in play(server, gone)
    assert "=absent" not in [each.name for each in admin.tournament(gone).entrants]
    sedma("tournaments", "delete", gone, "--yes", cwd=server.folder)
    assert not (server.data / "logs" / gone).exists()
    assert not [each for each in admin.records() if each.tournament == gone]


def places_with(data, *words):
    """Search every byte of every file, each file's name, and all that is compressed."""
    texts = {form for word in words for form in (word, json.dumps(word)[1:-1])}
    places = {}
    for path in data.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        if content.startswith(b"\x1f\x8b"):
            content += gzip.decompress(content)
        start, unpacked = -1, []
        while path.name.startswith("sedma.db") and (start := content.find(b"x\1", start + 1)) >= 0:
            with contextlib.suppress(zlib.error):
                unpacked.append(zlib.decompressobj().decompress(content[start : start + 9000]))
        everything = b"\n".join([bytes(path.relative_to(data)), content, *unpacked]).lower()
        if found := [text for text in texts if text.encode().lower() in everything]:
            places[path.relative_to(data).parts[0]] = found
    return places


def results(server, tournament, name):
    """Return the standings without one entrant's name, after verifying the records."""
    records = list(server.admin.records(tournament))
    assert any(name in record.seats for record in records)
    assert not any(map(verify_record, records))
    lines = server.admin.standings(tournament).standings
    assert name in [line.name for line in lines]
    return [(e.name.replace(name, ""), e.rank, e.wins, e.losses, round(e.elo, 1)) for e in lines]


def test_a_renamed_and_then_erased_entrant_is_in_no_file_and_all_results_stand(course):
    server, admin, organiser = course.server, course.server.admin, course.organiser
    cup = admin.create_tournament(event("Cup"), start=True).id
    play(server, cup)
    admin.disqualify(cup, NAME, f"{NAME.upper()} was late", note="quixley's mother rang")
    admin.reinstate(cup, NAME, "It was on time")
    ladder = admin.create_tournament(event("Ladder", "ladder"), start=True).id
    wait_until(lambda: any(NAME in record.seats for record in admin.records(ladder)))
    prepared = admin.create_tournament(event("Later")).id
    practice = course.own.client.practice().id
    admin.set_deadline("2020-01-01T00:00Z"), admin.set_deadline("2099-01-01T00:00Z", NAME)
    admin.import_entrants({NAME: {"mail": "quixley@example.com"}})
    before = results(server, cup, NAME)
    assert {"logs", "uploads", "builds"} < set(places_with(server.data, "quixley"))
    assert places_with(server.data, "noted by quixley").keys() & {"sedma.db", "sedma.db-wal"}

    path = link("/admin/entrants/rename", name=NAME)
    assert "already" in organiser.submit(path, new_name="BOB").text
    assert "now called" in organiser.submit(path, new_name=NEW_NAME).text
    assert results(server, cup, NEW_NAME) == before
    assert course.own.client.submission().entrant == NEW_NAME
    assert course.own.client.tournament(practice).entrants[0].name == NEW_NAME
    assert course.own.client.submission_rules().deadlines[1].entrant == NEW_NAME
    assert "printed by quixley" in next(course.own.client.logs(cup)).text
    played = admin.tournament(ladder).matches
    wait_until(lambda: admin.tournament(ladder).matches > played)
    admin.pause(ladder)
    assert {each.name for each in admin.tournament(ladder).entrants} == {NEW_NAME, "bob"}

    assert "--yes" in sedma("entrants", "erase", NEW_NAME, cwd=server.folder, status=2).stderr
    path = link("/admin/entrants/erase", name=NEW_NAME)
    assert "nothing was erased" in organiser.submit(path, again="bob").text
    named = admin.create_tournament(event(f"For {NEW_NAME}")).id
    assert f"The tournament {named}" in organiser.get(path).text
    admin.delete_tournament(named)
    assert "Backups" in sedma("entrants", "erase", NEW_NAME, "--yes", cwd=server.folder).stdout
    assert places_with(server.data, "quixley", "Zdeňka", "zdenka", "Alžběta", "vorpal") == {}
    assert results(server, cup, "Erased entrant") == before
    assert results(server, ladder, "Erased entrant")
    assert [each.name for each in admin.tournament(prepared).entrants] == ["bob"]
    with pytest.raises(ApiError, match="token"):
        course.own.client.submission()
    sedma("backup", "copy", cwd=server.folder)
