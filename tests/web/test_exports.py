"""An export gives the standings that it came from, and places say what decided them."""

import csv
import io
import json
import random

import pytest

from sedma.v1.tournaments_pb2 import GetStandingsRequest
from sedma_referee.director.rulings import change_state, disqualify, void
from sedma_referee.formats import Stage
from sedma_referee.operations import PUBLIC, ResultOperations
from sedma_referee.operations.exports import export
from sedma_referee.operations.records_file import store_records
from sedma_referee.records import to_json_line
from sedma_referee.store import Database
from tests.cli import conftest
from tests.director.playing import Organiser, new_event
from tests.records.samples import write_lines
from tests.support import json_lines
from tests.web.filling import Filler
from tests.web.viewing import MARKUP, get, viewing

here = conftest.here

CUP = [Stage("swiss", 2, rounds=3, advance=4), Stage("knockout", 2, extra_pairs=1)]
EVENTS = [
    CUP,
    [Stage("swiss", 2, rounds=3)],
    [Stage("knockout", 2, extra_pairs=0, third_place=False)],
    [Stage("gauntlet", 2, advance=5, challengers=("bot1", "bot3")), Stage("swiss", 2)],
    [Stage("round_robin", 2, seating="individual")],
    [Stage("knockout", 2, extra_pairs=0, advance=4), Stage("round_robin", 2)],
]


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "sedma-data", create=True) as database:
        yield database


def lines_of(database):
    return list(
        map(to_json_line, export(ResultOperations(database).tournament(PUBLIC, ""), database))
    )


def standings(database):
    """All of each line but the think times, which a record keeps less exactly for a fault."""
    lines = list(ResultOperations(database).get_standings(PUBLIC, GetStandingsRequest()).standings)
    for line in lines:
        line.think_mean_ms = line.think_worst_ms = 0
        line.opponents.sort(key=lambda each: each.name)
        line.elo, line.elo_low, line.elo_high = (
            round(each, 3) for each in (line.elo, line.elo_low, line.elo_high)
        )
    return lines


def read_back(tmp_path, lines):
    folder = tmp_path / f"read-{len(list(tmp_path.iterdir()))}"
    with Database(folder, create=True) as database:
        store_records(database, write_lines(folder, *lines))
        return (
            ResultOperations(database).tournament(PUBLIC, ""),
            standings(database),
            lines_of(database),
        )


@pytest.mark.parametrize("seed", range(len(EVENTS)))
def test_whatever_is_ruled_an_export_gives_its_standings(database, tmp_path, seed):
    chance = random.Random(seed)
    event = new_event(EVENTS[seed], 5, players=4, duplicate=seed % 2 == 1)
    cup = Organiser(database, event)

    def compare():
        lines = lines_of(database)
        chance.shuffle(lines)  # A server gives them in the order in which they were stored.
        tournament, again, exported_again = read_back(tmp_path, lines)
        assert tournament.event.format.is_known, tournament.row.origin
        assert again == standings(database)
        assert read_back(tmp_path, exported_again)[1] == again

    def void_one():
        played = [key for key, row in cup.tournament.current.items() if row.played.tally.matches]
        cup.rule(void, chance.choice(sorted(played)), "A dispute")

    cup.play()
    compare()
    void_one()
    compare()
    cup.rule(disqualify, chance.choice(cup.order), "It cheated")
    cup.ways["bot2"] = "resigns"
    cup.play()
    cup.rule(disqualify, cup.order[0], "So did the champion")
    compare()


def test_a_cancelled_ladder_s_export_gives_its_standings(database, tmp_path):
    ladder = Filler(database, "ladder", [Stage("ladder", 4)], ["ann", "bob", "cyd", "idle"])
    del ladder.elo["idle"]
    ladder.play_ladder(6)
    with database.writing() as connection:
        change_state(connection, "ladder", "cancel")
        void(connection, "ladder", "r2-p1", "A dispute")
    tournament, again, _ = read_back(tmp_path, lines_of(database))
    assert (again, list(tournament.row.origin.warnings)) == (standings(database), [])


def without_summary(records):
    del records[-1]["tournament_summary"]
    return records


def changed(**fields):
    def change(records):
        records[-1]["tournament_summary"] |= fields
        return records

    return change


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (without_summary, "an earlier release"),
        (lambda records: records[:-1], "cut or filtered"),
        (lambda records: records[2:], "of its matches, and the export had"),
        (changed(stages=[]), "at least one stage"),
        (changed(state="over"), "unknown state"),
        (changed(entrants=[{"name": name} for name in "abcde"]), "lacks the stage or an entrant"),
        (changed(pairings=[{"key": "r9-p1", "stage": 7}]), "lacks the stage"),
        (changed(pairings=[{"key": "r9-p1", "entrants": ["bot1"] * 2}]), "2 different entrants"),
    ],
)
def test_a_file_that_cannot_give_the_standings_says_why(database, tmp_path, spoil, why):
    Organiser(database, new_event(CUP, 5)).play()
    tournament, lines, again = read_back(tmp_path, spoil(list(map(json.loads, lines_of(database)))))
    (warning,) = tournament.row.origin.warnings
    assert why in warning
    assert {line.decided_by for line in lines} == {"rating, for lack of the format"}
    assert "tournament_summary" not in "".join(again)


def test_a_disqualified_champion_is_marked_wherever_a_place_is_shown(database, here, tmp_path):
    cup = Organiser(database, new_event(CUP, 5))
    cup.play()
    champion, second = cup.order[:2]
    assert cup.tournament.standings[0].decided_by.startswith("won the final")
    here("disqualify", "cup", champion, "--reason", MARKUP)

    moved_up = f"to {champion}, who is disqualified"
    first, *_, last = json.loads(here("standings", "--json").stdout)["standings"]
    assert (first["name"], last["name"], last["decided_by"]) == (
        second,
        champion,
        "disqualification",
    )
    assert first["decided_by"].startswith("lost the final") and moved_up in first["decided_by"]
    rows = list(csv.DictReader(io.StringIO(here("standings", "--csv").stdout)))
    assert (rows[0]["decided_by"], rows[-1]["disqualified_reason"]) == (first["decided_by"], MARKUP)
    assert moved_up in here("standings").stdout
    (final,) = (line for line in here("pairings").stdout.splitlines() if "Final" in line)
    assert f"{champion} is disqualified" in final

    here("export", "-o", "cup.jsonl")
    records = json_lines((tmp_path / "cup.jsonl").read_text())
    old = [each | {"tournament": "old", "id": f"old-{each['id']}"} for each in records]
    with viewing(tmp_path, write_lines(tmp_path, *records, *old[:-1])) as (pages, _):
        page = get(f"{pages}/tournaments/cup").text
        bracket = page[page.index('id="bracket"') : page.index('id="standings"')]
        assert f"{champion}</bdi> won the final, but is disqualified" in bracket
        assert "slot struck" in bracket
        assert "medal-1" in page and moved_up in page and MARKUP not in page
        assert moved_up in get(f"{pages}/tournaments/cup/entrant", name=second).text
        assert "is disqualified" in get(f"{pages}/tournaments/cup/pairings").text
        page = get(f"{pages}/tournaments/old").text
        assert "medal-" not in page and "there are no medals" in page


@pytest.mark.parametrize(
    ("stages", "reasons"),
    [
        ([Stage("round_robin", 2)], ["tie-break: seeding"] * 2 + [""]),
        (
            [Stage("round_robin", 2, advance=2), Stage("knockout", 2, extra_pairs=0)],
            ["won the final by seeding", "lost the final by seeding", "stage 1, share of wins"],
        ),
    ],
)
def test_a_place_says_what_decided_it(database, stages, reasons):
    # Two copies of one bot split every duplicate pair.
    cup = Organiser(
        database, new_event(stages, {"ann": "greedy", "bob": "greedy", "cyd": "resigns"})
    )
    assert [line.decided_by for line in cup.play().standings] == reasons
