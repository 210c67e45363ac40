"""Notes in records, their files and their replays."""

import pytest

from sedma import Rules
from sedma_referee.records import (
    from_json_line,
    keep_notes,
    render_replay,
    to_json_line,
    verify_record,
)
from sedma_referee.table import Fault, FaultKind
from sedma_referee.table.table import NOTE_BYTES_A_SEAT
from tests.records.samples import noted, played
from tests.table.playing import new_table, play_on

ONE_DEAL = Rules(players=2, target=1)


def test_a_record_verifies_with_all_some_or_none_of_its_notes():
    record = noted()
    for entrants in (record.seats[:], record.seats[:1], []):
        keep_notes(record, entrants)
        assert {record.seats[note.seat] for note in record.notes.entries} == set(entrants)
        assert from_json_line(to_json_line(record).encode()) == record
        assert verify_record(record) == []
    assert "notes" not in to_json_line(record) + to_json_line(played())


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"seat": 0}, "deal 0, move 1: the note's seat should be 1, not 0"),
        ({"move": 0}, "deal 0, move 0: the move has more than one note"),
        ({"move": 99}, "deal 0, move 99: there is a note, but no such move"),
        ({"deal": 7}, "deal 7, move 1: there is a note, but no such move"),
        ({"text": "x" * 201}, "deal 0, move 1: the note is longer than 200 characters"),
    ],
)
def test_a_false_note_does_not_verify(change, problem):
    record = noted(ONE_DEAL)
    for name, value in change.items():
        setattr(record.notes.entries[1], name, value)
    assert list(map(str, verify_record(record))) == [problem]


def test_one_seats_notes_cannot_make_a_record_too_long_to_read():
    record = noted(Rules(players=2, target=30), "🂡" * 200)
    written = len(to_json_line(record))
    assert {note.seat for note in record.notes.entries} == {0, 1}
    keep_notes(record)
    assert 1.9 < (written - len(to_json_line(record))) / NOTE_BYTES_A_SEAT <= 2


def test_the_replay_shows_notes_as_text_and_that_of_a_fault_too():
    table = new_table(ONE_DEAL)
    table.note("clear\x1b[2J\nit")
    play_on(table, most=1)
    table.note("no idea")
    table.forfeit(Fault(FaultKind.RESIGN, "It resigned."), 5)
    first, second = table.record.seats
    assert [line.strip() for line in render_replay(table.record) if "Note" in line] == [
        f"Note at move 0 (seat 0 {first}, {table.record.deals[0].moves}): clear\\x1b[2J\\nit",
        f"Note at move 1 (seat 1 {second}, fault): no idea",
    ]
