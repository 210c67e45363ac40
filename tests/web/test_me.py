"""An entrant who has only a browser: `/start` and `/me`."""

import io
import json
import re
import tarfile
import zipfile

import pytest
from playwright.sync_api import expect

from sedma import Clock
from sedma.client import ApiError
from sedma_referee.bots.wheel import WHEEL_NAME
from tests.launch.sandbox.sandboxing import require_sandbox
from tests.submissions.uploading import Entrant, event, play, shell_bot
from tests.support import Server
from tests.web.browsing import Visitor
from tests.web.downloads import saved_file
from tests.web.viewing import MARKUP

pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_sandbox()
    flags = ("--public-url", "http://cup.test", "--public-address", "bots.test:1")
    with Server(tmp_path_factory.mktemp("me"), *flags, "--check-move-time", "60s") as started:
        yield started


def test_an_entrant_uploads_practises_and_reads_its_results(server, browser):
    ann = Entrant(server, "ann")
    server.admin.set_deadline("2099-01-10T12:00Z")
    server.admin.set_deadline("2099-07-10T12:00Z", "ann")
    page = browser.new_page(timezone_id="Europe/Prague")
    page.goto(f"{server.pages}/sign-in")
    page.get_by_label("Token").fill(ann.token)
    page.keyboard.press("Enter")
    expect(page.locator("#upload")).to_contain_text("10 Jul 2099, 14:00 CEST, with your extension")

    def upload(archive, report):
        file = {"name": "bot.tar.gz", "mimeType": "application/gzip", "buffer": archive.read()}
        page.get_by_label("Your bot").set_input_files(file)
        page.get_by_role("button", name="Upload").click()
        expect(page.locator("#report")).to_contain_text(report)

    upload(shell_bot(build="echo '<b>no compiler</b>'; exit 1"), "<b>no compiler</b>")
    upload(shell_bot("<i>first</i>", build="echo a warning"), "version 2 passed")
    expect(page.locator("#report")).to_contain_text("The last lines of the build: a warning")
    ann.submit(shell_bot("second"))
    page.reload()
    page.get_by_label("Roll back to version 2").click()
    expect(page.locator("#upload")).to_contain_text("Version 4")
    with page.expect_download() as download:
        page.get_by_label("Download version 4").click()
    with tarfile.open(saved_file(download.value)) as archive:
        assert b"first" in archive.extractfile("build.sh").read()

    page.get_by_label("Players").select_option("2")
    page.get_by_label("Matches").fill("2")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator("#practice")).to_contain_text("Against greedy finished")
    assert play(server, "practice-1") == {"ann": {ann.client.submission().digest}}
    page.locator("#practice").get_by_role("link", name="Logs").click()
    expect(page.locator("pre").first).to_contain_text("<i>first</i>")

    server.admin.create_tournament(event("cup"), start=True)
    play(server, "cup")
    line = next(each for each in server.admin.standings("cup").standings if each.name == "ann")
    page.goto(f"{server.pages}/me")
    expect(page.locator("#results")).to_contain_text(f"Rank {line.rank} of 2 · Elo")
    expect(page.locator("#results")).to_contain_text(f"{line.wins} won, {line.losses} lost")

    server.admin.set_deadline("none", "ann")
    server.admin.set_deadline("now")
    page.get_by_label("Roll back to version 3").click()
    expect(page.get_by_role("alert")).to_contain_text("The deadline passed")
    assert page.get_by_role("button", name=re.compile("Upload|Roll back")).count() == 0
    server.admin.set_deadline("none")

    printed = ann.sedma("practice", "--uploaded", "--matches", "2", "--target", "1", "--json")
    assert json.loads(printed.stdout)["tournament"]["entrants"][0]["mode"] == "hosted"
    stranger = Visitor(server.pages, Entrant(server, "eve").token)
    for path in ("/me/logs?tournament=practice-1", "/me/logs?tournament=cup", "/me/download"):
        assert stranger.get(path).status == 404
    assert stranger.post("/me/practice/stop", id="practice-1").status == 404
    for _ in range(4):
        ann.client.cancel(ann.client.practice(hosted=False).id)
    assert [(server.data / "logs" / f"practice-{n}").exists() for n in (1, 2)] == [False, True]


def test_what_cannot_be_done_is_explained(server):
    entrant = Entrant(server, MARKUP)
    visitor = Visitor(server.pages, entrant.token)
    refusals = {
        "is not a .zip": visitor.post("/me/upload", file=("bot.rar", b"Rar!")),
        "is empty": visitor.post("/me/upload", file=("bot.py", b"")),
        "passed its check yet": visitor.post("/me/practice"),
        "at most 100 matches": visitor.post("/me/practice", matches="102"),
        "no version 7": visitor.post("/me/roll-back", version="7"),
        "whole number": visitor.get("/me?version=99999999999"),
    }
    for reason, reply in refusals.items():
        assert reply.status in (400, 404)
        assert (reason in reply.text, MARKUP in reply.text) == (True, False), reason
    with pytest.raises(ApiError, match="the clock of its check"):
        entrant.client.practice(hosted=True, clock=Clock(60_000))


def test_start_offers_the_starters_and_the_wheel_at_the_public_address(server):
    visitor = Visitor(server.pages)
    page = visitor.get("/start").text
    assert page.count(f'pip install "http://cup.test/start/{WHEEL_NAME}"') == 2
    assert "SEDMA_ADDRESS=bots.test:1" in page
    assert '$env:SEDMA_ADDRESS = "bots.test:1"' in page
    names = {
        path: zipfile.ZipFile(io.BytesIO(visitor.get(path).body)).namelist()
        for path in re.findall(r'href="(/start/[^"]+)"', page)
    }
    assert "sedma_referee/web/start.py" in names.pop(f"/start/{WHEEL_NAME}")
    assert ["mybot/bot.toml" in each for each in names.values()] == [True] * 8
