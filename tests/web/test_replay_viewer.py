"""The replay viewer in a browser, held against the record."""

import json

import pytest
from playwright.sync_api import expect

from sedma import Card, Rules, Turn
from sedma_referee.formats import Stage
from sedma_referee.rules import Deal, parse_move
from sedma_referee.store.tournaments import State
from sedma_referee.table import Fault, FaultKind
from tests.records.samples import as_dict, forfeited, never_begun, write_lines
from tests.support import wait_until
from tests.web.downloads import saved_file
from tests.web.filling import Filler
from tests.web.viewing import MARKUP, get, viewing

pytestmark = pytest.mark.xdist_group("web")

MATCH = "odd.r1-p1.0a"
ON_TABLE = """leg => {
  const cards = (kind) => [...leg.querySelectorAll(`.card.${kind}`)]
    .map((card) => [Number(card.dataset.seat), card.firstChild.href.baseVal.slice(6)]).sort();
  const numbers = (kind) => [...leg.querySelectorAll(kind)].map((each) => +each.textContent);
  return {
    held: cards("held"), played: cards("played"), holding: cards("holding"),
    points: numbers(".points"), score: numbers(".game-points"),
  };
}"""


def record_of(pages, match=MATCH):
    return json.loads(get(f"{pages}/replay/record.jsonl", match=match).body)


def position(record, number, moves):
    entry = record["deals"][number]
    deck = [Card.parse(word) for word in entry["deck"].split()]
    deal = Deal(Rules(**record["rules"]), deck, entry["leader"])
    for move in entry["moves"].split()[:moves]:
        deal.play(parse_move(move))
    return deal


def held(deal):
    return sorted([seat, str(card)] for seat, hand in enumerate(deal.hands) for card in hand)


def wait_for(page, deal, move):
    page.wait_for_selector(f'#replay[data-deal="{deal}"][data-move="{move}"]')


def on_table(page, leg=0):
    return page.locator(".leg").nth(leg).evaluate(ON_TABLE)


def test_stepping_through_a_deal_shows_what_the_record_says(shown, page):
    record = record_of(shown.pages)
    entry, winners = record["deals"][0], []
    page.goto(f"{shown.pages}/replay?match={MATCH}")
    for made, move in enumerate(entry["moves"].split(), 1):
        page.keyboard.press("ArrowRight")
        wait_for(page, 0, made)
        seen, deal = on_table(page), position(record, 0, made)
        trick = deal.trick if deal.trick_cards else deal.earlier_tricks[-1]
        played = [[(trick.leader + at) % 4, str(card)] for at, card in enumerate(trick.cards)]
        assert (seen["held"], seen["played"]) == (held(deal), sorted(played))
        assert move == "stop" or move == played[-1][1]
        assert seen["points"] == list(deal.points)
        assert [seat for seat, _ in seen["holding"]] == [trick.holder]
        winners += [] if deal.trick_cards else [trick.holder]
        assert page.url.endswith(f"deal=0&move={made}")
    assert winners == entry["trick_winners"]
    assert (seen["points"], seen["score"]) == (entry["points"], entry["game_points"])
    page.keyboard.press("End")
    expect(page.locator(".result")).to_contain_text(
        f"The match goes to {record['seats'][record['winner']]}"
    )
    assert on_table(page)["score"] == record["score"]


def test_jumps_and_play(shown, page):
    record = record_of(shown.pages)
    first_trick = next(n for n in range(1, 20) if position(record, 0, n).earlier_tricks)
    page.goto(f"{shown.pages}/replay?match={MATCH}")
    for key, deal, move in [
        ("ArrowDown", 0, first_trick),
        ("PageDown", 1, 0),
        ("ArrowLeft", 0, len(record["deals"][0]["moves"].split())),
        ("PageUp", 0, 0),
    ]:
        page.keyboard.press(key)
        wait_for(page, deal, move)
    page.locator(".move").nth(first_trick).click()
    wait_for(page, 0, first_trick + 1)
    page.get_by_role("button", name="Previous trick").click()
    wait_for(page, 0, first_trick)
    page.get_by_role("button", name="Play", exact=True).click()
    wait_until(lambda: int(page.get_attribute("#replay", "data-move")) > first_trick + 1)


def test_an_address_opens_its_move_in_one_seats_view_and_gives_its_turn(shown, page):
    deal = position(record_of(shown.pages), 1, 6)
    page.goto(f"{shown.pages}/replay?match={MATCH}&deal=1&move=6&seat={deal.seat}")
    wait_for(page, 1, 6)
    faces = [[seat, card if seat == deal.seat else "back"] for seat, card in held(deal)]
    assert on_table(page)["held"] == faces
    with page.expect_download() as download:
        page.locator(".turn").click()
    turn = Turn.load(saved_file(download.value))
    assert (turn.deal, turn.seat, list(turn.hand)) == (1, deal.seat, list(deal.hands[deal.seat]))


def test_a_step_that_found_no_server_is_made_when_it_is_back(shown, page):
    page.foreseen = "Failed to load resource"
    page.route("**/deal.json*", lambda route: route.abort())
    page.goto(f"{shown.pages}/replay?match={MATCH}&move=2")
    expect(page.locator("#offline")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.unroute("**/deal.json*")
    wait_for(page, 0, 3)


def test_both_legs_lie_side_by_side(shown, page):
    page.goto(f"{shown.pages}/replay?match={MATCH}&move=3")
    wait_for(page, 0, 3)
    page.get_by_text("Both legs side by side").click()
    page.wait_for_url("**&both=1")
    wait_for(page, 0, 3)
    records = [record_of(shown.pages, MATCH), record_of(shown.pages, MATCH[:-1] + "b")]
    for leg, record in enumerate(records):
        assert on_table(page, leg)["held"] == held(position(record, 0, 3))
        expect(page.locator(".side.side-0 .name").nth(leg)).to_have_text(record["seats"][0])
    page.keyboard.press("End")
    expect(page.locator(".result").nth(1)).to_contain_text("The match goes to")
    assert [on_table(page, leg)["score"] for leg in (0, 1)] == [each["score"] for each in records]


def test_a_fault_links_to_its_move_and_its_words_stay_text(tmp_path, page):
    record = forfeited(7, fault=Fault(FaultKind.RESIGN, f"It resigned: {MARKUP}", MARKUP))
    absent = as_dict(never_begun()) | {"id": "absent", "seats": ["cyd", "dan"] * 2}
    offender = record.seats[record.faults[0].seat]
    with viewing(tmp_path, write_lines(tmp_path, as_dict(record), absent)) as (pages, _):
        page.goto(f"{pages}/tournaments/records/entrant?name={offender}")
        expect(page.locator("#faults")).to_contain_text(MARKUP)
        page.get_by_text("Resign at deal 0, move 7").click()
        wait_for(page, 0, 7)
        expect(page.locator(".fault")).to_contain_text(f"It sent: {MARKUP}")
        expect(page.locator(".fault")).to_contain_text("1,200 ms")
        expect(page.locator("main")).to_contain_text("Clock: 100 ms a move, bank 1 s")
        expect(page.locator(".plate.at-fault")).to_contain_text(offender)
        assert page.locator("main img").count() == 0
        page.goto(f"{pages}/tournaments/records/entrant?name=dan")
        page.get_by_text("No show before the first deal").click()
        expect(page.locator(".fault")).to_contain_text("It was not connected.")
        page.goto("about:blank")


def test_a_seats_view_has_no_coming_move_and_no_other_seats_turn(shown, page):
    page.goto(f"{shown.pages}/replay?match={MATCH}")
    wait_for(page, 0, 0)
    listed = page.locator(".tricks :is(.move, .gain):visible")
    assert listed.count() > 32
    page.keyboard.press("v")
    expect(listed).to_have_count(0)
    assert page.locator(".tricks li:visible").count() == 0
    expect(page.locator(".turn")).to_be_visible()
    page.keyboard.press("ArrowRight")
    wait_for(page, 0, 1)
    expect(listed).to_have_count(1)
    expect(page.locator(".turn")).to_be_hidden()


def test_the_shorter_leg_alone_opens_at_its_end(shown, page):
    lines = get(f"{shown.pages}/tournaments/odd/records.jsonl").body.splitlines()
    deals = {each["id"]: each.get("deals", []) for each in map(json.loads, lines)}
    match = next(id_ for id_ in deals if 0 < len(deals[id_]) < len(deals[id_[:-1] + "a"]))
    page.goto(f"{shown.pages}/replay?match={match}&both=1")
    page.keyboard.press("End")
    expect(page.locator(".result").nth(1)).to_contain_text("The match goes to")
    page.get_by_text("This leg alone").click()
    expect(page.locator(".leg")).to_have_count(1)
    wait_for(page, len(deals[match]) - 1, len(deals[match][-1]["moves"].split()))


def test_keys_step_after_a_menu_and_the_focus_stays_visible(shown, page):
    outline = "getComputedStyle(document.activeElement).outlineStyle"
    page.goto(f"{shown.pages}/replay?match={MATCH}")
    for move, (menu, choice) in enumerate([("deal", "1"), ("seat", "2"), ("pace", "1600")], 1):
        page.focus(f"#{menu}")
        page.select_option(f"#{menu}", choice)
        page.keyboard.press("ArrowRight")
        wait_for(page, 1, move)
        expect(page.locator(f"#{menu}")).to_have_value(choice)
        expect(page.locator(f"#{menu}")).to_be_focused()
        assert page.evaluate(outline) == "solid"
    page.keyboard.press("ArrowDown")
    expect(page.locator("#pace")).to_have_value("800")
    page.dispatch_event("#pace", "pointerdown")
    page.keyboard.press("ArrowUp")
    wait_for(page, 1, 0)
    expect(page.locator("#pace")).to_have_value("800")

    page.keyboard.press("ArrowRight")
    page.locator(".move").first.focus()
    page.keyboard.press("Home")
    wait_for(page, 0, 0)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".move.latest")).to_be_focused()
    assert page.evaluate(outline) == "solid"


def test_watch_follows_the_state_and_keeps_no_dead_table(shown, page):
    filler = Filler(shown.database, "watched", [Stage("round_robin", 2)], ["ann", "bob"])
    table = {"id": "1", "seats": ["a", "b"], "sides": ["a", "b"], "moves": []}
    table["frame"] = json.loads(get(f"{shown.pages}/replay/deal.json", match=MATCH).body)["frames"][
        0
    ]
    playing = {"tables": [table], "latest": None, "state": "running"}
    page.route("**/live.json*", lambda route: route.fulfill(json=playing))
    page.goto(f"{shown.pages}/tournaments/watched/live")
    expect(page.locator(".felt")).to_be_visible()
    filler.set_state(State.PAUSED)
    page.unroute("**/live.json*")
    expect(page.locator("h1 .badge")).to_have_text("paused")
    expect(page.locator("#waiting")).to_contain_text("Play is paused")
    expect(page.locator(".felt")).to_be_hidden()
    filler.play_planned()
    expect(page.locator(".leg")).to_have_count(2)
    page.keyboard.press("ArrowRight")
    filler.set_state(State.CANCELLED)
    expect(page.locator("h1 .badge")).to_have_text("cancelled")
