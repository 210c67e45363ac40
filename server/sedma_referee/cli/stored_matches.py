"""Finding the records that a command names, in a file, the data folder or a server."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, NotFoundError
from .connection import open_source

if TYPE_CHECKING:
    from sedma.v1.records_pb2 import MatchRecord


def is_records_file(text: str) -> bool:
    return text.endswith(".jsonl") or Path(text).is_file()


def record_in_file(path: str, match: str) -> MatchRecord:
    """Without `match`, it is the file's first."""
    from ..records import read_records

    for record in read_records(path):
        if match in ("", record.id):
            return record
    raise NotFoundError(f"{path} has no match {match}".strip())


def first_records(what: str, most: int | None, data: Path | None) -> list[MatchRecord]:
    """`what` is a records file, a tournament or one match."""
    from ..records import read_records

    if is_records_file(what):
        return list(islice(read_records(what), most))
    try:
        with open_source(data) as source:
            id_ = source.tournament(what).id
    except InputError:
        if not what:
            raise
        with open_source(data) as source:
            return [source.record(what)]
    with open_source(data) as source:
        return list(islice(source.records(id_), most))
