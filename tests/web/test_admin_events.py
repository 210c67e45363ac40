"""An organiser takes a class from the form to the grades file, on a real server with uploads."""

import csv
import io
import re
import secrets

import pytest
from playwright.sync_api import expect

from sedma.client import ApiError
from tests.launch.sandbox.sandboxing import require_sandbox
from tests.rpc.test_access import everything_shown
from tests.submissions.uploading import MANIFEST, STDIO_BOT, Entrant, archive, shell_bot
from tests.support import Server, sedma, wait_until
from tests.web.browsing import Visitor
from tests.web.viewing import MARKUP

pytestmark = pytest.mark.xdist_group("admin events")

TWO_BOTS = '[[bots]]\nrun = "greedy"\n[[bots]]\nrun = "random"\n'
# It passes its check, which has a shorter clock, and then never answers.
SLEEPER = STDIO_BOT.replace(
    "case $turn in", "case $turn in *'move_time_ms\":777000'*) sleep 700 ;;"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_sandbox()
    with Server(tmp_path_factory.mktemp("class"), "--log-level=debug", "--concurrency=1") as server:
        server.admin.import_entrants({"=Eva": {"UČO": "007"}})
        server.ann, server.bob = Entrant(server, "ann"), Entrant(server, "bob")
        server.ann.submit(shell_bot())
        server.bob.submit(archive(("bot.toml", MANIFEST), ("build.sh", "false")), "failed")
        yield server
        assert "Traceback" not in server.log


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_a_class_goes_from_the_form_to_the_grades_file(server, page):
    page.foreseen = "400"
    page.set_extra_http_headers({"authorization": f"Bearer {server.admin_token}"})
    page.goto(f"{server.pages}/admin/events")
    page.get_by_label("Name").fill('Úkol "1"')
    page.get_by_label("Matches in each pairing").fill("4")
    page.get_by_label("Players at a table").select_option("2")
    page.get_by_label("Game points").fill("1")
    page.get_by_label("Time for a move").fill("200s")
    page.get_by_label("same decks").check()
    page.get_by_label("Pass mark against").select_option("expert")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^The pass mark's opponent"))
    page.get_by_label("Pass mark against").select_option("greedy")
    press(page, "Preview")
    expect(page.locator("main")).to_contain_text(
        re.compile("4 matches: about .*bob has no upload", re.S)
    )
    assert not list(server.admin.tournaments("prepared"))
    press(page, "Create the event")

    server.admin.set_deadline("2001-01-01T00:00:00Z")
    server.admin.set_deadline("2101-01-01T00:00:00Z", "bob")
    press(page, "Start")
    expect(page.locator("main")).to_contain_text("bob has an extension")
    press(page, "Start anyway")
    server.admin.set_deadline("none")
    expect(page.locator("h1")).to_contain_text("finished")

    page.get_by_role("link", name="Rulings").click()
    for label, form in (("Entrant", "disqualification"), ("Disqualified entrant", "undoing")):
        panel = page.locator("form", has_text=f"Preview the {form}")
        panel.get_by_label(label).select_option("ann")
        panel.get_by_label("Public reason").fill(MARKUP)
        panel.get_by_label("Private note").fill("Bob told me")
        before = len(list(server.admin.rulings()))
        press(page, f"Preview the {form}")
        expect(page.locator("main")).to_contain_text("r1-p1")
        assert len(list(server.admin.rulings())) == before
        press(page, "Make the ruling")
        expect(page.locator(".entry").nth(before)).to_contain_text("Bob told me")
    page.get_by_label("Pairing").select_option("r1-p1")
    page.locator("form", has_text="the void").get_by_label("Public reason").fill("A power cut")
    press(page, "Preview the void")
    press(page, "Make the ruling")
    *_, ended = server.admin.watch(server.admin.tournament().id)
    assert [each.kind for each in ended.rulings] == ["disqualify", "reinstate", "void"]

    page.get_by_role("link", name="Grades").click()
    page.get_by_label("Separator").select_option("semicolon")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the grades").click()
    data = download.value.path().read_bytes()
    eva, ann, bob = csv.DictReader(io.StringIO(data.decode("utf-8-sig")), delimiter=";")
    assert [eva[key] for key in ("name", "UČO", "status", "passed")] == [
        "'=Eva",
        "007",
        "no upload",
        "no",
    ]
    assert (bob["status"], bob["passed"], bob["percent"]) == ("failed check", "no", "")
    wins = int(ann["wins against greedy"])
    assert (ann["version"], ann["matches"], ann["percent"]) == ("1", "4", f"{25 * wins},0")
    assert ann["passed"] == ("yes" if wins >= 2 else "no")
    variables = server.variables(server.admin_token)
    sedma("grades", "--separator", ";", "-o", "g.csv", cwd=server.folder, **variables)
    assert (server.folder / "g.csv").read_bytes() == data


def test_no_route_shows_the_same_decks_before_the_end(server):
    sleeper = Entrant(server, "sleeper")
    sleeper.submit(archive(("bot.toml", 'protocol = "stdio"\nrun = "sh a.sh"'), ("a.sh", SLEEPER)))
    text = (
        'name = "exam"\nformat = "gauntlet"\nsame_decks = true\nduplicate = false\nmatches = 2\n'
        '[pass_mark]\nopponent = "ann"\n'
        '[rules]\nplayers = 2\ntarget = 1\n[clock]\nmove_time = "777s"\n'
        '[[bots]]\nsubmission = "ann"\n[[bots]]\nrun = "random"\n[[bots]]\nsubmission = "sleeper"\n'
    )
    admin, match = Visitor(server.pages, server.admin_token), "exam.r1-p1.0"
    admin.submit("/admin/events?from=file", file=("a.toml", text.encode("utf-8-sig")), confirmed=1)
    admin.submit("/admin/events/exam/start")
    wait_until(lambda: server.admin.tournament("exam").matches == 2)
    wait_until(
        lambda: re.search(r"(?m)^sedma_matches_in_progress [1-9]", admin.get("/metrics").text)
    )

    shown = everything_shown(server, ["", server.ann.token, server.admin_token], ["exam", match])
    shown += server.log.encode()
    assert '"tables": [], "latest": null' in admin.get("/tournaments/exam/live.json").text
    for tab in ("", "/live", "/matches", "/pairings", "/entrant?name=ann"):
        reply = admin.get(f"/tournaments/exam{tab}")
        assert reply.status == 200 and match not in reply.text
    assert "same decks" in admin.get("/tournaments/exam/matches").text
    kinds = ("", "/deal.json", "/turn.json", "/record.jsonl")
    for path in (
        *(f"/replay{kind}?match={match}" for kind in kinds),
        "/tournaments/exam/records.jsonl",
    ):
        reply = admin.get(path)
        assert reply.status == 400 and "withheld" in reply.text
    with pytest.raises(ApiError, match="withheld"):
        list(server.ann.client.logs("exam"))

    for verb, state in (("pause", "paused"), ("resume", "running"), ("cancel", "running")):
        assert admin.submit(f"/admin/events/exam/{verb}").status == 200
        assert server.admin.tournament("exam").state == state
    admin.submit("/admin/events/exam/cancel", confirmed=1)
    deck = server.admin.record(match).deals[0].deck.encode()
    assert deck not in shown and deck in everything_shown(server, [""], [match])
    assert list(server.ann.client.logs("exam"))
    server.admin.rename_entrant("ann", "anna")
    assert server.admin.grades("exam").opponents == ["anna"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (f'{TWO_BOTS}[[bots]]\nrun = "touch made"'.encode(), "may name only a built-in"),
        (f'seed = "1"\n{TWO_BOTS}'.encode(), "only with testing = true"),
        (TWO_BOTS.encode("utf-16"), "is not UTF-8"),
        (b"matches = \n", "line 1"),
    ],
)
def test_a_file_may_do_no_more_than_through_the_api(server, content, complaint):
    helper = Visitor(server.pages, server.admin.add_organiser(secrets.token_hex(4)).token)
    before = list(server.admin.tournaments())
    for confirmed in ("", 1):
        reply = helper.post(
            "/admin/events?from=file", file=("a.toml", content), confirmed=confirmed
        )
        assert reply.status == 400 and complaint in reply.text
    assert list(server.admin.tournaments()) == before and not (server.folder / "made").exists()


def test_text_in_the_form_cannot_add_keys_to_the_event(server):
    admin, name = Visitor(server.pages, server.admin_token), 'x" #\\'
    values = {"format": "ladder", "bots": "remote", "confirmed": 1}
    assert admin.post("/admin/events", name=name, **values).status == 303
    assert server.admin.tournament().name == name
