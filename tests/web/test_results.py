"""The pages of results, as `sedma view` serves them while another process writes."""

import csv
import html
import io
import re
import zipfile

import pytest
from playwright.sync_api import expect

from sedma import Rules
from sedma_referee.director.rulings import disqualify
from sedma_referee.formats import Stage
from sedma_referee.operations import PUBLIC, ResultOperations
from sedma_referee.records import from_json_line, to_json_line
from sedma_referee.store.tournaments import State
from tests.support import ROOT
from tests.table.playing import SECRET
from tests.web import filling
from tests.web.filling import Filler
from tests.web.viewing import MARKUP, ODD_NAMES, get

pytestmark = pytest.mark.xdist_group("web")

NAMES = [f"bot-{number}" for number in range(70)]


def stored(shown, id_):
    return ResultOperations(shown.database).tournament(PUBLIC, id_)


def test_standings_change_without_a_reload(shown, page):
    filler = Filler(shown.database, "live", [Stage("round_robin", 10)], NAMES[:3])
    with filler.held():
        filler.set_state(State.RUNNING)
        page.goto(f"{shown.pages}/tournaments/live")
        page.evaluate("window.isTheSameLoad = true")
        expect(page.locator(".progress")).to_contain_text("0 of 30 matches")
        filler.play_planned(most=1)
        expect(page.locator(".progress")).to_contain_text("10 of 30 matches, about 10 s left")
    # The lock has gone, as after a kill.
    expect(page.locator("h1 .badge")).to_have_text("paused")
    assert SECRET.hex() not in page.content()
    expect(page.locator("#standings")).to_contain_text("Provisional")
    assert b"Provisional" in get(f"{shown.pages}/tournaments/live/entrant?name=bot-0").body
    filler.play_all()
    expect(page.locator("#secret")).to_have_text(SECRET.hex())
    expect(page.locator("#standings")).not_to_contain_text("Provisional")
    expect(page.locator("#standings")).to_contain_text("Elo is against the field's mean")
    lines = stored(shown, "live").standings
    expect(page.locator("#standings .name")).to_have_text([line.name for line in lines])
    expect(page.locator("#standings .wins")).to_have_text([str(line.wins) for line in lines])
    assert page.locator("#standings .range").first.bounding_box()["width"] > 10
    assert page.evaluate("window.isTheSameLoad")


def test_a_link_that_is_aimed_at_does_not_change(shown, page):
    filler = Filler(shown.database, "aimed", [Stage("round_robin", 2)], NAMES[:2])
    page.goto(f"{shown.pages}/tournaments/aimed")
    page.evaluate("window.now = 0; performance.now = () => window.now")
    page.locator("#standings a").first.hover()
    filler.play_all()
    page.wait_for_event("response", lambda reply: reply.status == 200 and "seen=" in reply.url)
    page.wait_for_event("request")
    assert "0 of 2 matches" in page.locator(".progress").inner_text()
    page.evaluate("window.now = 60000")
    expect(page.locator("#secret")).to_have_text(SECRET.hex())


def test_every_name_stays_text_and_has_a_page(shown, page):
    page.goto(f"{shown.pages}/tournaments/odd")
    names = page.locator("#standings .name")
    links = dict(names.evaluate_all("links => links.map((a) => [a.textContent, a.href])"))
    assert sorted(links) == sorted(ODD_NAMES)
    for name, url in links.items():
        assert html.unescape(re.search('id="entrant">([^<]*)</', get(url).text)[1]) == name
    names.filter(has_text=MARKUP).click()
    expect(page.locator("#entrant")).to_have_text(MARKUP)
    assert page.locator("#opponents tr").count() == len(ODD_NAMES) - 1
    assert page.locator("main img, main script").count() == 0


def test_a_cell_of_the_cross_table_leads_to_its_matches(shown, page):
    page.goto(f"{shown.pages}/tournaments/odd")
    row = page.locator("#cross-table tbody tr", has_text=MARKUP)
    wins = int(row.locator("td a").first.inner_text().split("–")[0])
    row.locator("td a").first.click()
    expect(page.locator("tbody tr")).to_have_count(20)
    assert page.locator("td.strong", has_text=MARKUP).count() == wins
    page.get_by_text("Replay").first.click()
    expect(page.locator(".plate", has_text=MARKUP)).to_have_count(2)
    assert page.locator("main img").count() == 0


def test_swiss_rounds_and_the_bracket_fit_a_phone(shown, page):
    stages = [Stage("swiss", 4, rounds=3, advance=5), Stage("knockout", 4)]
    Filler(shown.database, "cup", stages, [*ODD_NAMES, "x" * 64], Rules(2, 1)).play_all()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{shown.pages}/tournaments/cup")
    winner = stored(shown, "cup").standings[0].name
    expect(page.locator(".round:last-child .won .name")).to_have_text(winner)
    page.get_by_text("Round 1", exact=True).click()
    rounds = stored(shown, "cup").plan.pairings
    first = [name for p in rounds if (p.stage, p.round) == (0, 1) for name in p.entrants]
    expect(page.locator("#swiss-0 .name")).to_have_text(first)
    for path in ("", "/matches", "/pairings", "/live", f"/entrant?name={'x' * 64}"):
        page.goto(f"{shown.pages}/tournaments/cup{path}")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_a_phone_shows_the_end_of_a_name_and_both_partners(shown, page):
    names = [f"student-novak-{number}" for number in range(4)]
    Filler(
        shown.database, "class", [Stage("round_robin", 2, seating="individual")], names
    ).play_all()
    page.set_viewport_size({"width": 360, "height": 700})
    is_whole = "(a) => a.scrollWidth <= a.clientWidth && a.scrollHeight < a.clientHeight + 8"
    for path, row in (("", "#standings"), ("/matches", "tbody tr")):
        page.goto(f"{shown.pages}/tournaments/class{path}")
        links = page.locator(row).first.locator("a.name")
        assert links.evaluate_all(f"(all) => all.map({is_whole})") == [True] * 4, path


PHONE_FAULTS = """() => {
  const seen = [...document.querySelectorAll("body *")].filter(
    (each) => each.getBoundingClientRect().width && !each.closest(".pack"));
  const hasText = (each) => [...each.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  const faults = {
    small: (each) => hasText(each) && parseFloat(getComputedStyle(each).fontSize) < 12,
    low: (each) => each.matches("a, button") && each.getBoundingClientRect().height < 24,
    cut: (each) => each.matches(".name") && each.scrollWidth > each.clientWidth + 1,
    off: (each) => !each.closest(".cross") && each.getBoundingClientRect().right > innerWidth,
  };
  return Object.entries(faults).flatMap(
    ([kind, has]) => seen.filter(has).slice(0, 3).map((it) => kind + it.outerHTML.slice(0, 99)));
}"""


def test_on_a_phone_all_is_readable_and_reachable_even_with_the_longest_names(
    shown, page, monkeypatch
):
    monkeypatch.setattr(filling, "FORFEIT_SHARE", 0.2)
    names = [f"{'W' * 62}{number:02}" for number in range(26)]
    stages = [Stage("swiss", 2, rounds=1, advance=16), Stage("knockout", 2)]
    filler = Filler(shown.database, "m" * 64, stages, names)
    filler.play_all()
    filler.rule(disqualify, names[3], "W" * 100)
    match = next(each.id for each in stored(shown, filler.row.id).records(shown.database))
    home = f"/tournaments/{filler.row.id}"
    page.set_viewport_size({"width": 360, "height": 700})
    paths = [home + each for each in ("/matches", "/pairings", f"/entrant?name={names[0]}")]
    for path in ("/", *paths, f"/replay?match={match}&move=5", home):
        page.goto(shown.pages + path)
        page.wait_for_selector(".plate" if "replay" in path else "h1")
        assert page.evaluate(PHONE_FAULTS) == [], path
    expect(page.locator(".round:last-child .box")).to_be_in_viewport()
    forfeiters = sum(bool(line.forfeits) for line in stored(shown, filler.row.id).standings)
    assert page.locator("#standings a.bad:visible").count() == forfeiters > 0


def test_matches_and_pairings_follow_play(shown, page):
    filler = Filler(shown.database, "followed", [Stage("round_robin", 2)], NAMES[:3])
    for path, played in (("matches", 2), ("pairings", 2)):
        page.goto(f"{shown.pages}/tournaments/followed/{path}")
        filler.play_planned(most=1)
        expect(page.locator(".score > a")).to_have_count(played)


def test_a_page_outlasts_the_server_and_explains_results_that_have_gone(shown, page):
    page.foreseen = "Failed to load resource"
    filler = Filler(shown.database, "away", [Stage("round_robin", 2)], NAMES[:2])
    page.goto(f"{shown.pages}/tournaments/away")
    answers = [lambda route: route.abort()]
    page.route("**/away*", lambda route: answers[-1](route))
    expect(page.locator("#offline")).to_contain_text("does not answer")
    answers.append(lambda route: route.fulfill(status=503))
    expect(page.locator("#offline")).to_contain_text("too many viewers")
    filler.play_planned()
    answers.append(lambda route: route.continue_())
    expect(page.locator(".progress")).to_contain_text("2 of 2 matches")
    expect(page.locator("#offline")).to_be_hidden()
    answers.append(lambda route: route.continue_(url=f"{shown.pages}/tournaments/gone"))
    expect(page.locator("h1")).to_have_text("Not found")


def test_a_ladder_draws_ratings_over_time_and_pages_its_standings(shown):
    Filler(shown.database, "ladder", [Stage("ladder", 2)], NAMES).play_ladder(300)
    first, second = (get(f"{shown.pages}/tournaments/ladder", page=at).text for at in (0, 64))
    assert first.count("<polyline") == 64
    ranks = [re.findall(r'class="rank[^>]*>(\d+)<', text) for text in (first, second)]
    assert ranks == [list(map(str, range(1, 65))), list(map(str, range(65, 71)))]
    beyond = get(f"{shown.pages}/tournaments/ladder", page=999).text
    assert re.findall(r'class="rank[^>]*>(\d+)<', beyond) == ranks[1]

    order = [line.name for line in stored(shown, "ladder").standings]
    for name, lines in ((order[2], 8), (order[11], 9), (order[67], 9)):
        text = get(f"{shown.pages}/tournaments/ladder/entrant", name=name).text
        assert re.findall(r'<polyline class="line-own"[^>]*><title>([^<]*)', text) == [name]
        assert text.count("<polyline") == lines


def test_the_list_of_matches_is_paged_without_gaps(shown):
    url, ids = "/tournaments/odd/matches", []
    while url:
        text = get(shown.pages + url).text
        found = re.findall(r'href="/replay\?match=([\w.-]+)">Replay', text)
        assert len(found) == 50
        ids += found
        url = "".join(re.findall(r'rel="next" href="([^"]+)"', text))
    assert sorted(ids) == sorted(each.id for each in stored(shown, "odd").records(shown.database))


def test_think_times_add_up_and_stand_against_the_limit(shown):
    text = get(f"{shown.pages}/tournaments/odd/entrant", name="..").text
    tallies = [t for t in stored(shown, "odd").counted_tallies if ".." in t.entrants]
    turns = sum(tally.totals[tally.entrants.index("..")].turns for tally in tallies)
    bars = re.findall(r"<title>([\d,]+) turns? from", text)
    assert sum(int(bar.replace(",", "")) for bar in bars) == turns
    assert "move time: 100 ms" in text


def test_downloads(shown):
    tournament = stored(shown, "odd")
    records = get(f"{shown.pages}/tournaments/odd/records.jsonl")
    assert records.headers["transfer-encoding"] == "chunked"
    expected = list(tournament.records(shown.database))
    summary = from_json_line(records.body.splitlines()[-1]).tournament_summary
    assert summary.records == len(expected)
    expected[-1].tournament_summary.CopyFrom(summary)
    assert records.text.splitlines() == list(map(to_json_line, expected))
    table = get(f"{shown.pages}/tournaments/odd/standings.csv").body.decode("utf-8-sig")
    names = {row["name"] for row in csv.DictReader(io.StringIO(table))}
    assert names == {*ODD_NAMES[:-1], "'=1+1"}
    play = (ROOT / "proto/sedma/v1/play.proto").read_bytes()
    contract = zipfile.ZipFile(io.BytesIO(get(f"{shown.pages}/contract.zip").body))
    assert get(f"{shown.pages}/play.proto").body == contract.read("sedma/v1/play.proto") == play


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nowhere", 404, "no such page"),
        ("/tournaments/odds", 404, "did you mean"),
        ("/tournaments/odd/entrant?name=%3Cb%3E", 404, "&lt;b&gt;&#39; is not an entrant"),
        ("/tournaments/odd/matches?page=x", 400, "page token"),
        ("/tournaments/odd/matches?page=1", 404, "no such page"),
        ("/tournaments/odd/pairings?page=999", 404, "no such page"),
        ("/tournaments/odd/entrant?name=..&page=999", 404, "no such page"),
        ("/?page=1", 404, "no such page"),
        ("/tournaments/odd?round=-1", 400, "whole number"),
        ("/tournaments/%00%ff", 404, "no tournament"),
        ("/replay", 404, "No match"),
        ("/replay?match=odd.r1-p1.0a&deal=99", 404, "no deal 99"),
        ("/replay/turn.json?match=odd.r1-p1.0a&move=99", 404, "no move 99"),
        ("/static/../app.py", 404, "no such page"),
        ("/metrics", 404, "sedma serve"),
    ],
)
def test_a_wrong_address_is_explained_under_the_same_policy(shown, path, status, words):
    reply = get(shown.pages + path, headers={"accept": "text/html"})
    assert (reply.status, words in reply.text) == (status, True), reply.text
    policy = reply.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("example.test", 421),
        ("127.0.0.1.example.test", 421),
    ],
)
def test_loopback_answers_only_to_its_own_names(shown, host, status):
    assert get(f"{shown.pages}/", headers={"host": host}).status == status
