"""Rosters as spreadsheets save them."""

import pytest

from sedma_referee.errors import InputError
from sedma_referee.operations.roster_file import RosterFile, read_roster

ROSTER = {"Žofie": {"number": "007", "note": "a, b; c"}, "Bob": {"number": "8", "note": ""}}
SAVED_AS = {
    "plain": 'name,number,note\nŽofie,007,"a, b; c"\nBob,8,\n',
    "excel": '\ufeffname;number;note\r\nŽofie;007;"a, b; c"\r\nBob;8;\r\n;;\r\n',
    "tabs": "number\tNAME \tnote\n007\t Žofie\ta, b; c\n\n8\tBob\t\n",
    "title": 'Class list,,\n\nName,number,note\nŽofie,007,"a, b; c"\nBob,8,',
    "tokens": 'name,token,number,note\nŽofie,sedma_1,007,"a, b; c"\nBob,sedma_2,8,\n',
    "links": 'name,number,note,personal link\nŽofie,007,"a, b; c",http://a/join#1\nBob,8,,\n',
    "total": 'name,number,note\nŽofie,007,"a, b; c"\nBob,8,\nTotal,15,\n',
    "celkem": 'number;name;note\n007;Žofie;"a, b; c"\n8;Bob;\nCelkem:;2;\nPrůměr;;\n',
    "fenced": '```csv\nname,number,note\nŽofie,007,"a, b; c"\nBob,8,\n```\n',
    "footnote": 'name,number,note\nŽofie,007,"a, b; c"\nBob,8,\n\nPrinted on 1 May,,\n',
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_roster_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "roster.csv").write_bytes(text.encode())
    assert read_roster(tmp_path / "roster.csv", ["name"]).entrants == ROSTER


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("student,number\nann,1", "no column headed 'name'; its columns are 'student', 'number'"),
        ("name\nann\nANN", "line 3: 'ANN' is on line 2 too"),
        ("name,number\n,1", "line 2: a name cannot be empty"),
        ("name,number\nNovak, Jan,1", "line 2: it has more cells"),
        ("name,Name\na,b", "two columns"),
        ("name\n", "no entrants"),
        ('name,note\nann,"open\nbob,shut\n', "check the quotes on line 2"),
    ],
)
def test_a_bad_roster_is_explained(tmp_path, text, words):
    (tmp_path / "roster.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        _ = read_roster(tmp_path / "roster.csv", ["name"]).entrants


def test_the_organiser_has_the_last_word_on_rows():
    roster = RosterFile("a.csv", b"name\nTotal Recall\nMean\nann\n\nbob\nTOTAL (3)").read(["name"])
    assert list(roster.entrants) == ["Total Recall", "ann", "bob"]
    chosen = roster.choosing(keep=["mean"], skip=["Ann"])
    assert list(chosen.entrants) == ["Total Recall", "Mean", "bob"]
    assert list(roster.with_only({3, 4}).entrants) == ["Mean", "ann"]
    with pytest.raises(InputError, match="no row with the name 'cat'"):
        roster.choosing(keep=[], skip=["cat"])


def test_columns_are_found_under_a_title_and_two_make_a_name():
    file = RosterFile("a.csv", "Třída 4, A;;\n\nJméno;Příjmení;UČO\nJan;Novák;1\n".encode())
    assert file.columns() == ["Jméno", "Příjmení", "UČO"]
    assert file.read(["jméno", "příjmení"]).entrants == {
        "Jan Novák": {"Jméno": "Jan", "Příjmení": "Novák", "UČO": "1"}
    }


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"PK\3\4", "is a spreadsheet"), (b"name\n\x8eofie", "not UTF-8"), (b"\n", "is empty")],
)
def test_another_kind_of_file_is_explained(data, words):
    with pytest.raises(InputError, match=words):
        RosterFile("a.xlsx", data).read(["name"])
