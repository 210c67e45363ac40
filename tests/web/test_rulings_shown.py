"""Wherever a result is shown, the page says whether it counts, and what decided a place."""

import re

import pytest

from sedma_referee.director.rulings import disqualify, void
from sedma_referee.formats import Stage
from sedma_referee.operations import ResultOperations
from sedma_referee.store.tournaments import State
from tests.web import filling
from tests.web.filling import Filler
from tests.web.viewing import MARKUP, get

pytestmark = pytest.mark.xdist_group("web")

NAMES = ["ann", "bob", "cyd", "dan"]
CUP = [Stage("swiss", 2, rounds=2, advance=4), Stage("knockout", 2)]


def finished(shown, name, stages):
    filler = Filler(shown.database, name, stages, NAMES)
    filler.play_all()
    return filler


def page_of(shown, path, **query):
    return get(f"{shown.pages}/tournaments/{path}", **query).text


def section(page, id_):
    return page.split(f'id="{id_}"')[1].split("</section>")[0]


def words(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def result_rows(page):
    return [row for row in page.split("<tr")[2:] if 'class="score"' in row]


@pytest.mark.parametrize(
    ("name", "stages", "is_struck"),
    [
        ("struck", [Stage("round_robin", 2)], True),
        ("struck-ladder", [Stage("ladder", 2)], True),
        ("standing", CUP, False),
    ],
)
def test_the_results_of_a_disqualified_entrant_are_marked(shown, name, stages, is_struck):
    filler = Filler(shown.database, name, stages, NAMES)
    filler.play_ladder(12) if stages[0].format == "ladder" else filler.play_all()
    filler.rule(disqualify, "bob", "It cheated")
    for path in ("matches", "pairings"):
        rows = result_rows(page_of(shown, f"{name}/{path}"))
        assert {">bob<" in row for row in rows} == {True, False}
        for row in rows:
            assert (">disqualified<" in row) == (">bob<" in row)
            assert ('class="uncounted"' in row) == (is_struck and ">bob<" in row)
    page = page_of(shown, name)
    cells = re.findall(r'<td class="(\w+)"><a href="([^"]*)', section(page, "cross-table"))
    assert {style for style, url in cells if "bob" in url} == (set() if is_struck else {"out"})
    assert "out" not in {style for style, url in cells if "bob" not in url}
    for part in () if is_struck else ("bracket", "swiss-0"):
        assert "slot struck" in section(page, part)
        assert "stand for its opponents" in section(page, part)


def test_a_void_after_the_knockout_says_what_waits_for_it(shown):
    filler = finished(shown, "reopened", CUP)
    assert "medal-1" in page_of(shown, "reopened")
    filler.rule(void, "r1-p1", MARKUP)
    filler.set_state(State.PAUSED)
    page = page_of(shown, "reopened")
    assert "set aside pairing r1-p1 ( ann against cyd )" in words(page)
    assert "It is to be played again, once the tournament is resumed." in page
    assert "The knockout waits for" in page and "the results of 4 pairings" in page
    assert "medal-" not in page and MARKUP not in page and "onerror" in page
    assert page_of(shown, "reopened/pairings").count(">waits<") == 4
    assert len(result_rows(page_of(shown, "reopened/matches", pairing="r1-p1_2"))) == 2


def test_a_void_within_the_knockout_holds_only_the_later_rounds(shown):
    filler = finished(shown, "semi", [Stage("knockout", 2)])
    filler.rule(void, "r1-p1", "A dispute")
    assert "the results of 2 pairings" in page_of(shown, "semi")
    filler.play_all()
    page = page_of(shown, "semi")
    assert "A dispute" in page and "to be played again" not in page and "waits" not in page


def test_a_forfeit_says_who_gave_it_and_who_won(shown, monkeypatch):
    monkeypatch.setattr(filling, "FORFEIT_SHARE", 0.5)
    finished(shown, "crashes", [Stage("round_robin", 8)])
    records = ResultOperations(shown.database).all_records("crashes")
    lost = {each.id: each for each in records if each.forfeit and "bob" in each.seats}
    offenders = {id_: each.seats[each.faults[0].seat] for id_, each in lost.items()}
    assert set(offenders.values()) > {"bob"}

    def listed(**query):
        rows = result_rows(page_of(shown, "crashes/matches", forfeits=1, entrant="bob", **query))
        return {re.search(r"match=([\w.-]+)", row)[1]: words(row) for row in rows}

    rows = listed()
    assert rows.keys() == lost.keys()
    for id_, record in lost.items():
        result = ["won–lost", "lost–won"][record.winner]
        assert f"{record.seats[0]} {result} {offenders[id_]} forfeited: timeout" in rows[id_]
    assert listed(own=1).keys() == {id_ for id_, name in offenders.items() if name == "bob"}
    assert listed(opponent="ann").keys() == {id_ for id_ in lost if "ann" in lost[id_].seats}


def test_the_standings_say_what_decides(shown):
    finished(shown, "two-stages", CUP)
    line = words(section(page_of(shown, "two-stages"), "decides"))
    assert "Whoever reached a later stage ranks higher" in line
    assert "In the knockout, places go by the round reached. In the Swiss, places go by po" in line
    finished(shown, "partners", [Stage("round_robin", 2, seating="individual")])
    line = words(section(page_of(shown, "partners"), "decides"))
    assert "Places go by the share of matches won. A match that one's partner forfeited" in line
    assert "Lost Excused Forfeits" in line
