"""Analysis and notes in the replay, in a browser."""

import json

import pytest
from playwright.sync_api import expect

from sedma import Rules
from tests.records.samples import as_dict, noted, write_lines
from tests.web.test_replay_viewer import MATCH, record_of, wait_for
from tests.web.viewing import MARKUP, get, viewing

pytestmark = pytest.mark.xdist_group("web")


def test_a_lost_match_leads_to_its_worst_move_and_note(tmp_path, page):
    record = noted(Rules(target=1), MARKUP.replace("{", "{{").replace("}", "}}") + " {seat}")
    record.id, record.tournament = "cup.0", "cup"
    record.seats[:] = ["winner" if seat % 2 == record.winner else "loser" for seat in range(4)]
    with viewing(tmp_path, write_lines(tmp_path, as_dict(record))) as (pages, _):
        page.goto(f"{pages}/tournaments/cup/matches")
        page.locator('a[href^="/replay?"]').first.click()
        page.get_by_role("button", name="Next mistake").click()
        page.wait_for_selector("#analysis[data-done=true]")
        analysis = json.loads(get(f"{pages}/replay/analysis.json", match="cup.0", deal=0).body)
        mistakes = [move for move in analysis["moves"] if move["better"]]
        wait_for(page, 0, mistakes[0]["made"])
        page.keyboard.press("m")
        wait_for(page, 0, mistakes[1]["made"])
        expect(page.locator(".move.mistake")).to_have_count(len(mistakes))
        expect(page.locator(".graph circle")).to_have_count(len(mistakes))

        own = [move for move in mistakes if move["entrant"] == "loser"]
        worst = max(own, key=lambda move: move["loss"])
        page.get_by_role("button", name=f"loser: {len(own)}. Go to its worst").click()
        wait_for(page, 0, worst["made"])
        page.reload()
        expect(page.locator(".verdict")).to_contain_text(f"was better, by {worst['loss']:.2f}")
        expect(page.locator(".move.latest .better")).to_contain_text(worst["better"]["label"])
        expect(page.locator(".bot-note")).to_have_text(f"Note of loser: {MARKUP} {worst['seat']}")

        rival = (worst["seat"] + 1) % 4
        page.select_option("#seat", str(rival))
        expect(page.locator(".verdict")).to_be_hidden()
        expect(page.locator(".bot-note")).to_have_count(0)
        marked = sum(move["seat"] == rival for move in mistakes)
        expect(page.locator(".move.mistake")).to_have_count(marked)
        assert get(f"{pages}/replay/analysis.json", match="cup.1").status == 404


def test_one_key_goes_to_where_the_legs_part(shown, page):
    first = record_of(shown.pages)
    legs = first, record_of(shown.pages, first["other_leg"])
    page.goto(f"{shown.pages}/replay?match={MATCH}&both=1")
    for number, deals in enumerate(zip(*(leg["deals"] for leg in legs), strict=False)):
        ranks = [[move[0] for move in deal["moves"].split()] for deal in deals]
        made = next(at for at, (a, b) in enumerate(zip(*ranks, strict=False), 1) if a != b)
        page.keyboard.press("d")
        wait_for(page, number, made)
