from typing import Annotated

from typer import Argument, Option

from ...errors import InputError
from .. import options
from ..connection import open_source
from ..output.terminal import written_to
from ..stored_matches import first_records, is_records_file, record_in_file


def replay(
    what: Annotated[
        str,
        Argument(
            metavar="[MATCH|FILE]",
            help="A match's id, or a records file; by default the newest tournament's first match.",
            show_default=False,
        ),
    ] = "",
    match: Annotated[
        str,
        Argument(
            metavar="[MATCH]",
            help="A match's id in FILE; by default its first.",
            show_default=False,
        ),
    ] = "",
    deal: Annotated[int | None, Option(min=0, help="Only this deal, counting from 0.")] = None,
    both: Annotated[bool, Option("--both", help="Both legs of a duplicate pair.")] = False,
    move: Annotated[
        int | None,
        Option(min=0, help="Print only the turn for this move of --deal, as its bot was sent it."),
    ] = None,
    output: options.Output = None,
    data: options.DataOrServer = None,
) -> None:
    """Show a match trick by trick. It has the hands, think times, notes and faults."""
    from sedma import Turn
    from sedma.v1.records_pb2 import MatchRecord

    from ...records import render_replay, turn_at

    def find(id_: str) -> MatchRecord:
        if match or is_records_file(what):
            return record_in_file(what, id_)
        if not (id_ or what):
            return first_records("", 1, data)[0]
        with open_source(data) as source:
            return source.record(id_ or what)

    if move is not None and (deal is None or both):
        raise InputError("--move names one turn, so it needs --deal, and not --both")
    record = find(match)
    if both and not record.other_leg:
        raise InputError(f"{record.id} is not a leg of a duplicate pair")
    if deal is not None and move is not None:
        lines = iter([Turn(turn_at(record, deal, move)).to_json()])
    else:
        lines = render_replay(record, find(record.other_leg) if both else None, deal)
    with written_to(output) as file:
        file.writelines(f"{line}\n" for line in lines)
