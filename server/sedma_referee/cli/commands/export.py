from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from ...errors import DamagedStoreError
from .. import options
from ..connection import open_source
from ..output.terminal import (
    written_to,
)

if TYPE_CHECKING:
    from sedma.client import Client
    from sedma.v1.records_pb2 import MatchRecord

    from ...operations.local_store import LocalStore


def export(
    tournament: Annotated[
        str, Argument(metavar="[TOURNAMENT]", help="Its id or name; else all.", show_default=False)
    ] = "",
    output: options.Output = None,
    data: options.DataOrServer = None,
) -> None:
    """Write out records as JSON Lines, a match a line."""
    from ...records import to_json_line

    with open_source(data) as source, written_to(output) as file:
        failure = None
        for id_ in [tournament] if tournament else [each.id for each in source.tournaments()][::-1]:
            try:
                file.writelines(to_json_line(record) + "\n" for record in _records(source, id_))
            except DamagedStoreError as error:
                failure = failure or error
        if failure:
            raise failure  # Only now, so that every record that is still good has been written.


def _records(source: LocalStore | Client, id_: str) -> Iterator[MatchRecord]:
    from ...operations.exports import with_summary

    try:
        found = source.tournament(id_)
    except DamagedStoreError:
        return source.records(id_)  # A damaged tally costs only the summary.
    return with_summary(found, partial(source.pairings, found.id), source.records(found.id))
