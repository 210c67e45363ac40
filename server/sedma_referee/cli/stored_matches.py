"""Finding the records that a command names, in a file, the data folder or a server."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, NotFoundError, WithheldError
from .connection import open_source

if TYPE_CHECKING:
    from sedma.v1.records_pb2 import MatchRecord


def is_records_file(text: str) -> bool:
    return text.endswith(".jsonl") or Path(text).is_file()


def record_in_file(path: str, match: str) -> MatchRecord:
    """Return the record with the id `match`, or the file's first if that is empty."""
    from ..records import read_records

    for record in read_records(path):
        if match in ("", record.id):
            return record
    raise NotFoundError(f"{path} has no match {match}".strip())


def first_records(what: str, most: int | None, data: Path | None) -> list[MatchRecord]:
    """Return up to `most` records of a file, a tournament or one match, and at least one."""
    if records := _first_records(what, most, data):
        return records
    raise NotFoundError(f"{what or 'the newest tournament'} has no matches")


def _first_records(what: str, most: int | None, data: Path | None) -> list[MatchRecord]:
    from ..records import read_records

    if is_records_file(what):
        return list(islice(read_records(what), most))
    try:
        with open_source(data) as source:
            tournament = source.tournament(what)
    except InputError:
        if not what:
            raise
        with open_source(data) as source:
            return [source.record(what)]
    if tournament.records_withheld:
        raise WithheldError(tournament.id)  # A server would only list none.
    with open_source(data) as source:
        return list(islice(source.records(tournament.id), most))
