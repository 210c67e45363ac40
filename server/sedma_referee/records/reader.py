"""Reading records from a JSON Lines file that anybody may have written."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

from google.protobuf import json_format

from sedma.v1.records_pb2 import DealRecord, MatchRecord

from ..errors import InputError
from ..file_kinds import FileKind, require_kind
from ..table import RECORD_FORMAT
from ..text import printable

MAX_LINE_BYTES = 4 * 2**20
"""It holds the longest match that the rules allow, of 1,999 deals, with all its notes."""
MAX_NESTING = 32

_REQUIRED = ("format", "id", "rules", "seats", "deals", "score", "winner")
_REQUIRED_OF_DEAL = ("leader", "deck", "moves", "trick_winners", "points", "game_points")
_LISTS = ("seats", "deals", "disqualified")
_OBJECTS = ("rules", "shuffle", "clock", "notes")
_TOO_DEEP = f"lists and objects are nested more than {MAX_NESTING} deep"
_BLANK = b"\xef\xbb\xbf \t\r\n"


def read_records(path: str | os.PathLike[str]) -> Iterator[MatchRecord]:
    """Yield the records of a file. They are well formed, but not verified."""
    for number, line in numbered_lines(path):
        try:
            yield from_json_line(line)
        except InputError as error:
            raise InputError(f"{printable(str(path))}, line {number}: {error}") from None


def numbered_lines(path: str | os.PathLike[str]) -> Iterator[tuple[int, bytes]]:
    """Yield the lines that are not blank. One that is too long is cut just past the limit."""
    require_kind(path, FileKind.RECORDS)
    try:
        with open(path, "rb") as file:
            for number, line in enumerate(_lines(file), start=1):
                if len(line) > MAX_LINE_BYTES or line.strip(_BLANK):
                    yield number, line
    except OSError as error:
        raise InputError(f"cannot read {printable(str(path))}: {error.strerror}") from None


def _lines(file: BinaryIO) -> Iterator[bytes]:
    while line := file.readline(MAX_LINE_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES)


def from_json_line(line: bytes) -> MatchRecord:
    """Parse one line, putting its cards in their usual spelling, or raise `InputError`."""
    fields = _json_object(line)
    version = fields.get("format")
    if isinstance(version, int) and version > RECORD_FORMAT:
        raise InputError(
            f"the record is in format {version}, and this referee reads format {RECORD_FORMAT}:"
            " upgrade sedma-referee"
        )
    _require(fields, _REQUIRED, "the record")
    record = _message(fields)
    for number, (deal, written) in enumerate(zip(record.deals, fields["deals"], strict=True)):
        _require(written, _REQUIRED_OF_DEAL, f"deal {number}")
        deal.deck = " ".join(deal.deck.upper().split())
        deal.moves = " ".join(deal.moves.upper().split()).replace("STOP", "stop")
    return record


def _json_object(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise InputError(f"the line is longer than {MAX_LINE_BYTES // 2**20} MiB")
    try:
        fields = _decode(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(
            "the line is not UTF-8 text: unpack the file, or save it as UTF-8"
        ) from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"the line is not JSON ({error.msg}: column {error.pos + 1});"
            " a records file has one whole match on each line"
        ) from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError:
        raise InputError("a number has thousands of digits") from None
    if not isinstance(fields, dict):
        raise InputError("the line is not a JSON object; a records file has one match on each line")
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers differ on which of two values counts, so a record with both proves nothing."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        name = next(name for name, _ in pairs if fields.pop(name, pairs) is pairs)
        raise InputError(f"the field {name[:40]!r} is given twice")
    return fields


_decode = json.JSONDecoder(object_pairs_hook=_without_repeats).decode


def _require(fields: object, names: tuple[str, ...], whose: str) -> None:
    """Check the JSON itself, since in a protobuf message a missing number looks like 0."""
    if not isinstance(fields, dict):
        raise InputError(f"{whose} is not a JSON object")
    for name in names:
        if fields.get(name) is None and fields.get(_json_name(name)) is None:
            raise InputError(f"{whose} has no {name!r}, which is required even when it is 0")


def _json_name(name: str) -> str:
    """Return the other spelling that protobuf's JSON allows, such as `trickWinners`."""
    field = DealRecord.DESCRIPTOR.fields_by_name.get(name)
    return field.json_name if field else name


def _message(fields: dict[str, Any]) -> MatchRecord:
    # protobuf would take a string for a list or an object, letter by letter.
    for names, shape, kind in ((_LISTS, list, "a list"), (_OBJECTS, dict, "an object")):
        for name in names:
            if not isinstance(fields.get(name), shape | None):
                raise InputError(f"{name!r} must be {kind}")
    # The constructor is many times faster than the JSON parser, and takes what the referee writes.
    with contextlib.suppress(TypeError, ValueError):
        return MatchRecord(**fields)
    if _is_too_deep(fields):
        raise InputError(_TOO_DEEP)
    try:
        return json_format.ParseDict(fields, MatchRecord(), ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, ValueError, OverflowError) as error:
        detail = printable(str(error)[:300]).rstrip(".")
        raise InputError(f"a field has the wrong type ({detail})") from None


def _is_too_deep(fields: dict[str, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(MAX_NESTING):
        level = [
            value
            for outer in level
            for value in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(value, dict | list)
        ]
    return bool(level)
