"""The same decks, the pass mark and the grades, in tournaments that are played in this process."""

import csv
import io
from collections import defaultdict
from dataclasses import replace
from functools import partial

import pytest

from sedma.v1 import tournaments_pb2 as pb
from sedma.v1.records_pb2 import RecordFilter
from sedma_referee.bots.arguments import name_bot
from sedma_referee.director.rulings import change_state, void
from sedma_referee.errors import InputError, WithheldError
from sedma_referee.events.event import Event, PassMark
from sedma_referee.events.event_file import parse_event
from sedma_referee.formats import Stage
from sedma_referee.operations.access import ADMIN
from sedma_referee.operations.grade_tables import grades_csv, separator_named
from sedma_referee.operations.local_store import LocalStore, export_lines
from sedma_referee.operations.public_tournament import PublicTournament
from sedma_referee.ratings import Tally, Totals, win_share
from sedma_referee.records import verify_record
from tests.director.conftest import organise as organise
from tests.director.playing import Organiser, new_event

BOTS = {"house": "greedy", "ann": "greedy", "bob": "greedy", "cat": "resigns"}
CLASS = 'format = "gauntlet"\nsubmissions = "all"\n'
GREEDY = '[[bots]]\nrun = "greedy"\n'
TWO = GREEDY + '[[bots]]\nrun = "random"\n'


def graded(organise, percent=50):
    mark = PassMark("house", percent)
    return organise([Stage("gauntlet", 8)], BOTS, same_decks=True, pass_mark=mark)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('same_decks = true\nentrants = "all"', "line 1: same_decks cannot have remote bots"),
        (f'same_decks = true\n{GREEDY}[[bots]]\nentrant = "ann"', "cannot have remote bots"),
        (f'same_decks = true\nformat = "swiss"\n{TWO}', "meet the same opponents"),
        (f"same_decks = true\nduplicate = false\n{TWO}", "needs duplicate deals"),
        (f'format = "ladder"\n[pass_mark]\nopponent = "greedy"\n{TWO}', "the same opponents"),
        (f"{CLASS}[pass_mark]\npercent = 60\n{GREEDY}", "line 3: a pass mark needs an opponent"),
        (f'{CLASS}[pass_mark]\nopponent = "gredy"\n{GREEDY}', "line 4: .* mean 'greedy'"),
        (f'{CLASS}[pass_mark]\nopponent = "random"\n{TWO}', "would never meet 'random'"),
        (f"{CLASS}[pass_mark]\npercent = 0.55\n{GREEDY}", "line 4: percent must be above 1"),
        (f"{CLASS}[pass_mark]\npercent = nan\n{GREEDY}", "percent must be above 1"),
        (f"{CLASS}pass_mark = 55\n{GREEDY}", r"write \[pass_mark\]"),
    ],
)
def test_an_event_that_could_not_be_graded_fairly_is_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_event(text, "class.toml", name_bot)


@pytest.mark.parametrize("percent", ["52.5", '"52.5%"', '"52,5 %"'])
def test_a_pass_mark_is_read_as_people_write_it_and_stored(percent):
    text = f'{CLASS}[Pass-Mark]\nopponent = "greedy"\npercent = {percent}\n{GREEDY}'
    stored = parse_event(text, "class.toml", name_bot).to_json()
    assert Event.from_json(stored).pass_mark == PassMark("greedy", 52.5)


def test_every_pairing_has_the_same_decks_and_so_has_a_replay_after_the_end(organise):
    cup = graded(organise)
    cup.play()
    cup.rule(void, "r1-p1", "A power cut")
    assert cup.play().row.state == "finished"
    decks = defaultdict(list)
    for record in cup.records:
        assert record.shuffle.secret and verify_record(record) == []
        decks[record.id.split(".")[1]].append((record.seats[0] == "house", record.deals[0].deck))
    first, *others = decks.values()
    assert len(set(first)) == 8 and others == [first] * 3


def test_records_are_withheld_until_the_end_and_other_tournaments_are_not(organise):
    cup = graded(organise)

    async def pause(job, number):
        if job.pairing == "r2-p1" and not number:
            cup.rule(change_state, "pause")

    assert cup.play(before_label=pause, concurrency=1).matches >= 8
    store = LocalStore(cup.database)
    for wanted in (RecordFilter(), RecordFilter(tournament="cup", entrant="ann")):
        assert store.reader.records(ADMIN, wanted, 0, 10) == ([], False)
    for read in (store.records, store.logs, partial(export_lines, store)):
        with pytest.raises(WithheldError):
            list(read("cup"))
    with pytest.raises(WithheldError):
        store.record("cup.r1-p1.0a")
    assert list(export_lines(store, "")) == []
    cup.tournament.check_records(cup.database)
    grades = store.grades("cup")
    assert grades.provisional and grades.grades[1].passed
    assert not grades.grades[3].HasField("passed")

    other = Organiser(cup.database, replace(new_event([Stage("gauntlet", 2)], 2), name="Other"))
    other.play()
    rows, _ = store.reader.records(ADMIN, RecordFilter(), 0, 100)
    assert {row.record.tournament for row in rows} == {"other"}
    cup.rule(change_state, "cancel")
    assert store.record("cup.r1-p1.0a").deals


@pytest.mark.parametrize(("percent", "verdict"), [(50, "yes"), (50.1, "no")])
def test_the_mark_itself_passes_and_the_disqualified_do_not(organise, percent, verdict):
    cup = graded(organise, percent)
    cup.ways["house"] = cup.ways["ann"] = cup.ways["bob"] = "resigns"  # Whoever leads loses.
    cup.play()
    store = LocalStore(cup.database)
    store.disqualify("cup", "bob", "Copied")
    house, ann, bob, _ = csv.DictReader(io.StringIO(grades_csv(store.grades(), ",")))
    assert [row["passed"] for row in (house, ann, bob)] == ["", verdict, "no"]
    assert (ann["wins against house"], ann["percent against house"]) == ("4", "50.0")
    assert float(ann["low against house"]) < 50 < float(ann["high against house"])
    assert (bob["status"], bob["percent"]) == ("disqualified", "")
    own = map(PublicTournament(store.reader, ADMIN, "cup").has_passed, ("house", "ann", "bob"))
    assert list(own) == [None, verdict == "yes", False]


def test_an_interval_is_the_entrants_own_from_either_side():
    tally = Tally(("a", "b"), 200, [10, 40, 50], totals=[Totals(140, 60), Totals(60, 140)])
    first, second = win_share("a", [tally]), win_share("b", [tally])
    # The pairs' shares have a variance of 0.11.
    assert first == pytest.approx((200, 140, 70, 63.5, 76.5), abs=0.01)
    assert second == pytest.approx((200, 60, 30, 23.5, 36.5), abs=0.01)
    perfect = Tally(("a", "b"), 20, [0, 0, 10], totals=[Totals(20, 0), Totals(0, 20)])
    assert win_share("a", [perfect]).low < 90 and win_share("a", [perfect]).high == 100


@pytest.mark.parametrize(("name", "percent"), [("comma", "52.5"), (";", "52,5"), ("Tab", "52.5")])
def test_the_file_keeps_numbers_as_numbers_and_text_as_text(name, percent):
    cells = {"Rank": "=1+1", "id": "007", "class": "4.B", "note": 'a;=2+2;"b"\n@c'}
    grade = pb.Grade(name="-Žofie", overall={"matches": 40, "wins": 21, "percent": 52.5})
    grade.details.extend(pb.Detail(column=key, value=value) for key, value in cells.items())
    separator = separator_named(name)
    text = grades_csv(pb.GetGradesResponse(grades=[grade]), separator)
    [row] = csv.DictReader(io.StringIO(text), delimiter=separator)
    assert (row["name"], row["roster Rank"], row["percent"]) == ("'-Žofie", "'=1+1", percent)
    assert (row["id"], row["class"], row["note"]) == ("007", "4.B", "a;'=2+2;\"b\"\n'@c")
