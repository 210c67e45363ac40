"""The pages of `sedma serve`: live tables, hidden cards, and who may look."""

import json
import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sedma_referee.formats import Stage
from sedma_referee.store import Database
from tests.support import Server, wait_until
from tests.web.filling import Filler
from tests.web.viewing import get

pytestmark = pytest.mark.xdist_group("web")

PATIENT = '[clock]\nmove_time = "10m"\nstartup_time = "2m"\nno_show = "2m"\n'
PARTS = ["", "/live", "/live.json", "/matches", "/pairings", "/records.jsonl", "/standings.csv"]
SUITS = str.maketrans("♣♦♥♠", "CDHS")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served")) as started:
        yield started


def event(name, top, rules, *bots):
    listed = "".join(f"[[bots]]\n{bot}\n" for bot in bots)
    return f'name = "{name}"\n{top}\n[rules]\n{rules}\n{PATIENT}{listed}'


def held_up(server, folder, name, text):
    """Start an event, and return the cards played when the entrant `name` stops to wait."""
    token = server.admin.add_entrant(name).token
    bot = [sys.executable, Path(__file__).with_name("waiting_bot.py")]
    server.run(bot, log=folder / "bot.log", cwd=folder, **server.variables(token))
    server.admin.create_tournament(text, start=True)
    wait_until((folder / "waiting").exists)
    return set((folder / "waiting").read_text().split())


def cards_in(text):
    """Those that are named in any spelling, apart from the drawings of the whole pack."""
    text = re.sub(r'(?s)<svg class="pack".*?</defs>', "", text)
    text = re.sub("10(?=[♣♦♥♠])", "T", text).translate(SUITS)
    return set(re.findall(r"\b[789TJQKA][CDHS]\b", text))


def test_a_running_match_shows_only_the_cards_that_were_played(server, tmp_path, page):
    text = event(
        "open", "matches = 2", "players = 2\ntarget = 1", 'entrant = "ann"', 'run = "random"'
    )
    played = held_up(server, tmp_path, "ann", text)
    home, replies = f"{server.pages}/tournaments/open", []
    page.on("response", lambda response: replies.append(response))
    page.goto(f"{home}/live")
    expect(page.locator(".card.played").first).to_be_visible()
    assert page.locator(".card.held").count() >= 6
    assert page.locator('.card.held:not([data-card=""])').count() == 0
    seen = [response.text() for response in replies[:]]

    urls = [home + part for part in (*PARTS, "/entrant?name=ann")]
    urls += [server.pages + path for path in ("/", "/start", "/metrics")]
    for match in ("open.r1-p1.0", "open.r1-p1.1", "open.r1-p1.0a"):
        paths = ("", "/deal.json", "/analysis.json", "/turn.json", "/record.jsonl")
        urls += [f"{server.pages}/replay{path}?match={match}" for path in paths]
    for token in ("", server.admin_token):
        seen += [get(url, headers={"authorization": f"Bearer {token}"}).text for url in urls]
    assert cards_in(" ".join(seen)) == played

    (tmp_path / "go").touch()
    expect(page.get_by_text("This is the latest match to have ended")).to_be_visible()
    wait_until(lambda: server.admin.tournament("open").state == "finished")
    assert server.admin.tournament("open").secret not in " ".join(seen)
    first = next(server.admin.records("open"))
    assert f"{server.pages}/replay/record.jsonl?match={first.id}" in urls
    assert len(cards_in(get(f"{server.pages}/replay/record.jsonl", match=first.id).text)) == 32


def test_individual_seating_names_nobody_at_a_live_table(server, tmp_path):
    others = [f'name = "house-{number}"\nrun = "random"' for number in range(3)]
    text = event(
        "solo", 'matches = 2\nseating = "individual"', "target = 1", 'entrant = "bea"', *others
    )
    held_up(server, tmp_path, "bea", text)
    reply = get(f"{server.pages}/tournaments/solo/live.json").text
    schedule = get(f"{server.pages}/tournaments/solo/pairings").text
    server.admin.cancel("solo")
    assert ("Not named yet" in schedule, "Bye" in schedule) == (True, False)
    assert json.loads(reply)["tables"][0]["seats"] == ["Seat 0", "Seat 1", "Seat 2", "Seat 3"]
    assert not re.search(r"\bbea\b|house|r\d-p\d", reply)


def test_a_duplicate_event_shows_its_latest_pair_and_no_live_table(server, page):
    bots = ('run = "random"', 'run = "greedy"')
    text = event("twice", "matches = 100000", "players = 2\ntarget = 1", *bots)
    server.admin.create_tournament(text, start=True)

    def latest():
        now = json.loads(get(f"{server.pages}/tournaments/twice/live.json").body)
        assert now["tables"] == []
        return now["latest"]

    first = wait_until(latest)
    wait_until(lambda: latest() != first)
    server.admin.cancel("twice")
    page.goto(f"{server.pages}/tournaments/twice/live")
    expect(page.locator(".leg")).to_have_count(2)
    expect(page.locator(".card.played").first).to_be_visible()


def test_practice_is_seen_by_its_owner_who_signs_in(server, page):
    token, other = (server.admin.add_entrant(name).token for name in ("cyd", "dan"))
    url = f"{server.pages}/tournaments/{server.client(token).practice().id}"
    for part in (*PARTS, "?seen=", "/live.json?seen="):
        statuses = [
            get(url + part, headers={"authorization": f"Bearer {each}"}).status
            for each in (token, other, "")
        ]
        assert statuses == [200, 404, 404], part
    page.goto(f"{server.pages}/start")
    expect(page.locator("main")).to_contain_text(f"SEDMA_ADDRESS={server.address}")
    expect(page.locator("#uploads")).to_contain_text("512 MB of memory")
    page.foreseen = "404"
    assert page.goto(url).status == 404
    page.get_by_role("link", name="sign in").click()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator("#standings")).to_contain_text("Standings")
    assert page.url == url
    page.goto(f"{server.pages}/start")  # A page that polls could ask once more, and be refused.
    page.get_by_text("Sign out cyd").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()


def test_practices_do_not_push_the_events_off_the_home_page(server):
    server.admin.create_tournament(event("exam", "", "", 'run = "random"', 'run = "greedy"'))
    tokens = {name: server.admin.add_entrant(name).token for name in ("eva", "fay", "gus")}
    ids = {name: [server.client(t).practice().id for _ in range(7)] for name, t in tokens.items()}

    def home(token, **query):
        return get(f"{server.pages}/", headers={"authorization": f"Bearer {token}"}, **query).text

    events, practices = home(server.admin_token).split('id="practices"')
    assert "/tournaments/exam" in events and "practice-" not in events
    assert practices.count("7 practices") == 3
    assert all(f'/tournaments/{each[-1]}"' in practices for each in ids.values())
    for token in (server.admin_token, tokens["eva"]):
        listed = home(token, practices="eva")
        assert re.findall(r'href="/tournaments/([^"]+)', listed) == ids["eva"][::-1]
    assert "eva" not in home(tokens["fay"]) + home("")
    assert "practice-" not in home(tokens["fay"], practices="eva") + home("", practices="eva")


def test_an_entrant_who_is_signed_in_finds_its_own_line(server):
    token = server.admin.add_entrant("hal").token
    with Database(server.folder / "sedma-data") as database:
        Filler(database, "climb", [Stage("ladder", 2)], [*"abcdefghijk", "hal"]).play_ladder(60)
    own, others = (
        get(f"{server.pages}/tournaments/climb", headers={"authorization": f"Bearer {each}"}).text
        for each in (token, "")
    )
    assert re.findall(r'<polyline class="line-own"[^>]*><title>([^<]*)', own) == ["hal"]
    assert "line-own" not in others and others.count("<polyline") == 12


def test_a_private_server_shows_nothing_without_a_token(tmp_path):
    with Server(tmp_path, "--private", tls=True) as server:

        def ask(path, form=None, **headers):
            return get(server.pages + path, headers=headers, form=form, ca_file=server.ca_file)

        token = server.admin.add_entrant("ann").token
        server.admin.create_tournament(event("closed", "", "", 'run = "random"', 'run = "greedy"'))
        paths = ["/", "/start", "/metrics", "/play.proto", "/contract.zip"]
        paths += [f"/tournaments/closed{part}" for part in (*PARTS, "/entrant?name=random")]
        of_replays = ("", "/deal.json", "/analysis.json", "/turn.json")
        for path in [*paths, *(f"/replay{each}" for each in of_replays)]:
            assert ask(path).status == ask(path, authorization="Bearer wrong").status == 401, path
        assert 'name="token"' in ask("/", accept="text/html").text
        assert "sedma_decisions_total" in ask("/metrics", authorization=f"Bearer {token}").text

        assert ask("/sign-in", {"token": "wrong"}).status == 401
        assert ask("/sign-in", {"token": "x" * 10_000}).status == 400
        assert ask("/sign-in", {"token": token}, **{"sec-fetch-site": "cross-site"}).status == 403
        welcome = ask("/sign-in", {"token": f" {token}\n", "next": "//example.test/"})
        cookie, *flags = welcome.headers["set-cookie"].split("; ")
        assert (welcome.status, welcome.headers["location"]) == (303, "/")
        assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(flags)
        assert [ask(path, cookie=cookie).status for path in paths] == [200] * len(paths)
        assert token not in cookie + server.log

        ask("/sign-out", {}, cookie=cookie)
        assert ask("/", cookie=cookie).status == 401
        cookie = ask("/sign-in", {"token": token}).headers["set-cookie"].split("; ")[0]
        server.admin.revoke("ann")
        assert ask("/", cookie=cookie).status == 401
