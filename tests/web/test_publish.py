"""`sedma publish` and its zip: a site that needs no server, and holds nothing private."""

import asyncio
import base64
import gzip
import html
import io
import re
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from sedma_referee.director.rulings import void
from sedma_referee.director.tournament import Tournament
from sedma_referee.errors import InputError, WithheldError
from sedma_referee.formats import Stage
from sedma_referee.operations import ResultOperations
from sedma_referee.records import read_records
from sedma_referee.store import Database, tournaments
from sedma_referee.web.publishing import write_site
from sedma_referee.web.static_site import StaticSite
from tests.support import Server, sedma
from tests.table.playing import SECRET
from tests.web.filling import Filler
from tests.web.test_served import PATIENT
from tests.web.viewing import MARKUP, ODD_NAMES, get

pytestmark = pytest.mark.xdist_group("web")

CUP = [Stage("swiss", 2, rounds=2, advance=2), Stage("knockout", 2)]
NOTING_BOT = """
import sedma

def choose(turn):
    turn.note = "PRIVATE note"
    print("PRIVATE log")
    return turn.playable[0]

sedma.run(choose)
"""
EVENT = f"""
name = "exam"
matches = 2
[rules]
target = 1
{PATIENT}
[[bots]]
entrant = "ann"
[[bots]]
name = "rival"
run = "random"
"""


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "sedma-data", create=True) as opened:
        yield opened


def publish(database, id_, folder, replays=1000):
    """This has a thread of its own, since Playwright's event loop may be running in this one."""
    site = StaticSite(ResultOperations(database), id_, replays)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, write_site(site, folder)).result()
    return site


def contents(folder):
    """Return each file's text, with the deals of a replay unpacked."""
    found = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        text = path.read_text("utf-8")
        if packed := re.search(r'packedDeals = "(.*)"', text):
            text = gzip.decompress(base64.b64decode(packed[1])).decode()
        found[path.relative_to(folder).as_posix()] = text
    return found


def assert_every_link_leads_within(folder):
    for path in folder.rglob("*.html"):
        for address in re.findall(r' (?:href|src|action)="([^"#][^"]*)"', path.read_text("utf-8")):
            url = urlsplit(html.unescape(address))
            target = (path.parent / url.path).resolve()
            assert not url.scheme and target.is_file() and folder in target.parents, (path, address)


def test_the_site_works_from_a_folder_and_from_any_path_of_a_plain_server(database, tmp_path, page):
    Filler(database, "cup", CUP, ODD_NAMES[:4]).play_all()
    folder = tmp_path / "some where" / "site"
    publish(database, "cup", folder)
    assert_every_link_leads_within(folder)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as plain:
        threading.Thread(target=plain.serve_forever, daemon=True).start()
        served = f"http://127.0.0.1:{plain.server_port}/some%20where/site/"
        for home in (folder.as_uri() + "/index.html", served):
            page.goto(home)
            page.locator("#standings").get_by_role("link", name=MARKUP).click()
            expect(page.locator("#entrant")).to_have_text(MARKUP)
            page.locator("#opponents td a").first.click()
            page.get_by_role("link", name="Both legs").first.click()
            expect(page.locator("#place")).to_contain_text("Move 0 of")
            page.keyboard.press("ArrowRight")
            expect(page.locator(".leg .card.played")).to_have_count(2)
            expect(page.locator(".turn:visible")).to_have_count(0)
            page.get_by_role("link", name="This leg alone").click()
            expect(page.locator(".leg .card.played")).to_have_count(1)
            page.keyboard.press("End")
            expect(page.locator(".leg")).to_contain_text("The match goes to")
            page.reload()
            expect(page.locator(".leg")).to_contain_text("The match goes to")
        plain.shutdown()


def test_a_long_tournament_has_every_record_and_replays_of_every_pairing(database, tmp_path):
    filler = Filler(database, "long", [Stage("round_robin", 60)], ["ann", "änn", "bob"])
    filler.play_planned()
    site = publish(database, "long", folder := tmp_path / "site", replays=7)
    assert (site.matches, site.replays) == (180, 6)
    assert len(list(read_records(folder / "records.jsonl"))) == 180
    replayed = [next(read_records(path)) for path in folder.glob("replays/*.jsonl")]
    assert len({each.pairing for each in replayed}) == 3
    assert len(list(folder.glob("pages/entrant-*"))) == 3
    assert_every_link_leads_within(folder)
    files = contents(folder)
    assert "only some matches have a replay" in files["index.html"]
    assert "made before the end" in files["index.html"]
    assert not [name for name, text in files.items() if SECRET.hex() in text]


def test_matches_that_were_set_aside_are_counted_apart(database, tmp_path):
    filler = Filler(database, "cup", [Stage("round_robin", 2)], ["ann", "bob", "cyd"])
    filler.play_planned()
    with database.writing() as connection:
        void(connection, "cup", next(iter(Tournament.load(connection, "cup").current)), "A dispute")
    said = sedma("publish", "cup", "--output", "site", cwd=tmp_path).stdout
    assert "Published 4 matches and 2 more set aside. Open" in said


def test_decks_that_are_withheld_are_not_published(database, tmp_path):
    filler = Filler(database, "same", [Stage("round_robin", 2)], ["ann", "bob", "cyd"])
    filler.play_planned(most=1)
    with database.writing() as connection:
        tournaments.update(connection, filler.row.seq, same_decks=True)
    with pytest.raises(WithheldError):
        publish(database, "same", tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_publishing_again_replaces_the_site_and_nothing_else(database, tmp_path):
    for name in ("first", "second"):
        Filler(database, name, [Stage("round_robin", 2)], ["ann", f"{name}-bot"]).play_all()
    folder = tmp_path / "site"
    (folder / "static").mkdir(parents=True)
    with pytest.raises(InputError, match=r"would replace .*static"):
        publish(database, "first", folder)
    (folder / "static").rename(folder / ".git")
    publish(database, "first", folder)
    publish(database, "second", folder)
    assert not [name for name, text in contents(folder).items() if "first-bot" in name + text]
    assert (folder / ".git").is_dir() and not list(folder.glob(".unfinished*"))
    Filler(database, "unplayed", [Stage("round_robin", 2)], ["ann", "bob"])
    with pytest.raises(InputError, match="no result to publish"):
        publish(database, "unplayed", folder)


def test_no_way_of_publishing_gives_away_anything_private(tmp_path):
    (tmp_path / "bot.py").write_text(NOTING_BOT)
    with Server(tmp_path, "--private") as server:
        (ann,) = server.admin.import_entrants({"ann": {"email": "PRIVATE@example.org"}})
        server.run([sys.executable, "bot.py"], log=tmp_path / "log", **server.variables(ann.token))
        server.admin.create_tournament(EVENT, start=True)
        *_, ended = server.admin.watch("exam")
        server.admin.disqualify("exam", "rival", "A public reason", note="PRIVATE remark")
        assert "PRIVATE note" in str(list(server.admin.records("exam")))

        remote = server.variables(server.admin_token)
        sedma("publish", "exam", "-o", "remote", cwd=tmp_path, **remote)
        events = f"{server.pages}/admin/events"
        as_admin = partial(get, headers={"authorization": f"Bearer {server.admin_token}"})
        assert 'href="/admin/events/exam/site.zip"' in as_admin(f"{events}/exam").text
        zipfile.ZipFile(io.BytesIO(as_admin(f"{events}/exam/site.zip").body)).extractall(tmp_path)
        practice = server.client(ann.token).practice().id
        assert as_admin(f"{events}/{practice}/site.zip").status == 404
    sedma("publish", "exam", "-o", "local", cwd=tmp_path)

    local, zipped, copied = (contents(tmp_path / each) for each in ("local", "exam-site", "remote"))
    assert local == zipped == copied
    assert "A public reason" in local["index.html"] and ended.secret in local["index.html"]
    everything = "".join(local.values())
    for private in ("PRIVATE", str(tmp_path), ann.token, server.admin_token, "127.0.0.1"):
        assert private not in everything
