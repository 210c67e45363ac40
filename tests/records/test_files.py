"""Writing records, and reading files as people and other programs write them."""

import gzip
import json

import pytest
from google.protobuf import json_format

from sedma.v1.records_pb2 import MatchRecord
from sedma_referee.errors import InputError
from sedma_referee.records import read_records, to_json_line, turns, verify_file
from sedma_referee.records.reader import MAX_LINE_BYTES, MAX_NESTING
from tests.records.samples import FORMAT_1, as_dict, forfeited, never_begun, played, write_lines

RECORD = played()
LINE = to_json_line(RECORD)


def filled(message):
    """`message` with a value of its own, and not zero, in every field that the contract has."""
    for field in message.DESCRIPTOR.fields:
        held = getattr(message, field.name)
        if field.message_type:
            filled(held.add() if field.is_repeated else held)
            continue
        text = f'{field.name} "ř"\n\u2028🂡'
        value = {field.TYPE_STRING: text, field.TYPE_BOOL: True}.get(field.type, field.number)
        if field.is_repeated:
            held.extend([value, value])
        else:
            setattr(message, field.name, value)
    return message


@pytest.mark.parametrize(
    "record", [filled(MatchRecord()), MatchRecord(), RECORD, forfeited(9), never_begun()]
)
def test_a_line_is_protobufs_own_mapping(record):
    line = to_json_line(record)
    assert line.isascii() and "\n" not in line
    assert json.loads(line) == json_format.MessageToDict(
        record, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def test_records_of_format_1_still_open():
    verdicts = list(verify_file(FORMAT_1))
    assert [verdict.mismatches for verdict in verdicts] == [[]] * 6
    assert [verdict.decks_checked for verdict in verdicts] == [True] * 5 + [False]
    records = list(read_records(FORMAT_1))
    assert [fault.kind for r in records for fault in r.faults] == ["illegal_move", "no_show"]
    # Seeds are not stored, so the way in which they are made is part of the format too.
    assert [sent.turn.seed for sent in turns(records[0])][:2] == [2083465591, 1413238369]


def with_unknown_fields():
    fields = as_dict(RECORD) | {"venue": {"town": ["Brno"]}}
    fields["deals"][0]["comment"] = "well played"
    fields["rules"]["jokers"] = 0
    return json.dumps(fields)


def with_sloppy_cards():
    fields = as_dict(RECORD)
    for deal in fields["deals"]:
        deal["deck"] = " " + deal["deck"].lower().replace(" ", "  ")
        deal["moves"] = deal["moves"].title() + " "
    return json.dumps(fields)


SLOPPY = {
    "clean": LINE + "\n",
    "no last newline": LINE,
    "byte-order mark": "\ufeff" + LINE + "\n",
    "CRLF and blank lines": f"\ufeff\r\n \t\r\n{LINE}\r\n\r\n",
    "unknown fields": with_unknown_fields(),
    "letter case": with_sloppy_cards(),
    "quoted numbers": LINE.replace('"players":4', '"players":"4"'),
    "whole floats": LINE.replace('"players":4', '"players":4.0'),
    "nulls": LINE.replace('"faults":[]', '"faults":null'),
    "camel case": LINE.replace("trick_winners", "trickWinners").replace("_leg", "Leg"),
}


@pytest.mark.parametrize("kind", SLOPPY)
def test_a_sloppy_file_reads_like_a_clean_one(tmp_path, kind):
    path = tmp_path / "records.jsonl"
    path.write_bytes(SLOPPY[kind].encode())
    assert list(read_records(path)) == [RECORD]


def changed(**fields):
    return json.dumps(as_dict(RECORD) | fields)


def nested(depth):
    return LINE[:-1] + ',"more":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


UNREADABLE = {
    "a title": ("Winter cup", "not JSON"),
    "cut short": (LINE[:500], "not JSON"),
    "two on a line": (LINE + LINE, "one whole match on each line"),
    "a list": (f"[{LINE}]", "not a JSON object"),
    "UTF-16": (LINE.encode("utf-16"), "not UTF-8"),
    "packed": (gzip.compress(b"{}", mtime=0), "not UTF-8"),
    "newer": ('{"format": 2}', "format 2, and this referee reads format 1: upgrade"),
    "twice": (LINE[:-1] + ',"winner":0}', "'winner' is given twice"),
    "too long": (changed(id="x" * 3 * MAX_LINE_BYTES), "longer than 4 MiB"),
    "too deep": (nested(MAX_NESTING + 1), "nested more than 32 deep"),
    "far too deep": ("[" * 1_000_000, "nested more than 32 deep"),
    "endless number": ('{"format":' + "9" * 100_000 + "}", "thousands of digits"),
    "null winner": (changed(winner=None), "no 'winner'"),
    "negative": (changed(winner=-1), "winner"),
    "too large": (changed(winner=2**32), "winner"),
    "fraction": (changed(winner=0.5), "winner"),
    "true for 1": (changed(winner=True), "winner"),
    "true in a list": (changed(score=[True, 3]), "score"),
    "not a number": (changed(winner=float("nan")), "winner"),
    "infinite": (changed(winner=float("inf")), "winner"),
    "text for a list": (changed(seats="abab"), "seats"),
    "object for a list": (changed(deals={}), "deals"),
    "number for a deal": (changed(deals=[3]), "deals"),
    "null for a deal": (changed(deals=[None]), "deal"),
    "text for rules": (changed(rules="usual"), "rules"),
    "half a character": (changed(id="\ud800"), "id"),
    "escapes": (changed(winner="\x1b[2J" * 1000), "winner"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_an_unreadable_line_is_named_and_costs_no_other(tmp_path, kind):
    line, cause = UNREADABLE[kind]
    path = write_lines(tmp_path, LINE, "", line, LINE)
    records = read_records(path)
    assert next(records) == RECORD
    with pytest.raises(InputError, match=r"records\.jsonl, line 3: ") as raised:
        next(records)
    message = str(raised.value).partition("line 3: ")[2]
    assert cause in message and message.isprintable() and len(message) < 400
    verdicts = [(each.line, list(map(str, each.mismatches))) for each in verify_file(path)]
    assert verdicts == [(1, []), (3, [message]), (4, [])]


def test_nesting_up_to_the_limit_is_read(tmp_path):
    assert list(read_records(write_lines(tmp_path, nested(MAX_NESTING)))) == [RECORD]


@pytest.mark.parametrize("name", ["format", "id", "rules", "seats", "deals", "score", "winner"])
def test_a_missing_field_is_not_zero(tmp_path, name):
    fields = as_dict(RECORD)
    del fields[name]
    (verdict,) = verify_file(write_lines(tmp_path, fields))
    assert f"the record has no '{name}'" in str(verdict.mismatches[0])


@pytest.mark.parametrize(
    "name", ["leader", "deck", "moves", "trick_winners", "points", "game_points"]
)
def test_a_missing_field_of_a_deal_is_not_zero(tmp_path, name):
    fields = as_dict(RECORD)
    del fields["deals"][0][name]
    (verdict,) = verify_file(write_lines(tmp_path, fields))
    assert f"deal 0 has no '{name}'" in str(verdict.mismatches[0])


@pytest.mark.parametrize("read", [read_records, verify_file])
def test_a_file_that_cannot_be_opened(tmp_path, read):
    for path in (tmp_path / "absent.jsonl", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            list(read(path))
