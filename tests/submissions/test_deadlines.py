"""Reading a deadline as organisers type it."""

import pytest

from sedma_referee.errors import InputError
from sedma_referee.submissions.deadlines import missed, open_extensions, parse_deadline


@pytest.mark.parametrize(
    "text",
    [
        "2027-07-01T07:00Z",
        "2027-07-01t07:00:00z",
        " 2027-07-01  7:00 utc\r\n",
        "2027-07-01T09:00+02:00",
        "2027-07-01 09:00 +0200",
        "2027-07-01 09:00 UTC+2",
        "2027-06-30 23:00 -08",
        "2027-07-01 09:00 Europe/Prague",
    ],
)
def test_every_spelling_of_a_moment_gives_the_same_deadline(text):
    assert parse_deadline(text) == "2027-07-01T07:00:00.000Z"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("2027-07-01T09:00", "needs its time zone"),
        ("2027-07-01", "is not a time"),
        ("2027-02-30 09:00Z", "is not a time"),
        ("0001-01-01 00:00+01:00", "is not a time"),
        ("", "is not a time"),
        ("2027-07-01 09:00 CET", "not a time zone"),
        ("2027-07-01 09:00 Europe/Brno", "not a time zone"),
        ("2027-10-31 02:30 Europe/Prague", "clocks change"),
        ("2027-03-28 02:30 Europe/Prague", "clocks change"),
    ],
)
def test_an_unclear_time_is_refused_with_the_cause(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_deadline(text)


def test_an_extension_is_open_while_it_gives_more_time_than_the_others_have():
    deadlines = {"": "2027-05", "ann": "2027-07", "bob": "2027-03"}
    assert open_extensions(deadlines, "2027-02") == {"ann": "2027-07"}
    assert open_extensions(deadlines, "2027-06") == {"ann": "2027-07"}
    assert not open_extensions(deadlines, "2027-07")
    assert not open_extensions({"ann": "2027-07"}, "2027-06")


def test_an_extension_never_shortens_an_entrants_time():
    deadlines = {"": "2027-05", "ann": "2027-07", "bob": "2027-03"}
    assert not missed(deadlines, "ann", "2027-06")
    assert not missed(deadlines, "bob", "2027-04")
    assert missed(deadlines, "bob", "2027-05")
    assert not missed({"ann": "2027-07"}, "ann", "2027-08")
