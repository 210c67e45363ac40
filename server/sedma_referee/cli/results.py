"""The commands that read results, and that rule on those of `run` and `match`."""

from __future__ import annotations

import contextlib
import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..errors import InputError, NotFoundError
from ..text import count
from . import options
from .options import DEFAULT_DATA
from .output.terminal import as_json, show, show_json, written_to

if TYPE_CHECKING:
    from sedma.v1.records_pb2 import MatchRecord

_SHOWN_MISMATCHES = 10_000


def standings(
    tournament: options.NewestTournament = "",
    is_json: options.Json = False,
    is_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write CSV to this file.")
    ] = None,
    data: options.DataOrServer = None,
) -> None:
    """Show a tournament's standings."""
    from ..operations.spreadsheets import standings_csv
    from .output.tables import show_seal, show_standings, show_tournament
    from .sources import open_source

    if is_json and (is_csv or output):
        raise InputError("choose one of --json and --csv")
    with _one_burst(), open_source(data) as source:
        response = source.standings(tournament)
    if is_json:
        show_json(as_json(response))
    elif is_csv or output:
        # Without the byte-order mark, Excel misreads accents.
        with written_to(output, "utf-8-sig") as file:
            file.write(standings_csv(response))
    else:
        show_tournament(response.tournament)
        show()
        show_standings(response)
        show()
        show_seal(response.tournament)


@contextlib.contextmanager
def _one_burst() -> Iterator[None]:
    """A large field makes a million objects and no garbage, and its fit is too small to share."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def pairings(
    tournament: options.NewestTournament = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """List a tournament's pairings, with their keys and scores."""
    from .output.tables import show_pairings
    from .sources import open_source

    with open_source(data) as source:
        found = list(source.pairings(tournament))
    if is_json:
        show_json({"pairings": list(map(as_json, found))})
    else:
        show_pairings(found)


def replay(
    what: Annotated[
        str,
        Argument(
            metavar="[MATCH|FILE]",
            help="A match's id, or a records file; else the newest tournament's first match.",
            show_default=False,
        ),
    ] = "",
    match: Annotated[
        str,
        Argument(metavar="[MATCH]", help="Which of a file's; else its first.", show_default=False),
    ] = "",
    deal: Annotated[int | None, Option(min=0, help="Only this deal, counting from 0.")] = None,
    both: Annotated[bool, Option("--both", help="Both legs of a duplicate pair.")] = False,
    data: options.DataOrServer = None,
) -> None:
    """Show a match trick by trick. It has the hands, think times and faults."""
    from ..records import read_records, render_replay

    def find(id_: str) -> MatchRecord:
        if match or what.endswith(".jsonl") or Path(what).is_file():
            found = (record for record in read_records(what) if id_ in ("", record.id))
            record = next(found, None)
        else:
            from .sources import open_source

            with open_source(data) as source:
                if id_ := id_ or what:
                    return source.record(id_)
                record = next(source.records(source.tournament().id), None)
        if record is None:
            raise NotFoundError(f"{what or 'the newest tournament'} has no match {id_}".strip())
        return record

    record = find(match)
    if both and not record.other_leg:
        raise InputError(f"{record.id} is not a leg of a duplicate pair")
    for line in render_replay(record, find(record.other_leg) if both else None, deal):
        print(line)


def export(
    tournament: Annotated[
        str, Argument(metavar="[TOURNAMENT]", help="Its id or name; else all.", show_default=False)
    ] = "",
    output: options.Output = None,
    data: options.DataOrServer = None,
) -> None:
    """Write out records as JSON Lines, a match a line."""
    from ..records import to_json_line
    from .sources import exported, open_source

    with open_source(data) as source, written_to(output) as file:
        file.writelines(to_json_line(record) + "\n" for record in exported(source, tournament))


def verify(files: Annotated[list[Path], Argument(metavar="FILE", help="Records files.")]) -> None:
    """Check every move, score and deck of a records file."""
    from ..records import verify_file

    matches = deals = decks = wrong = 0
    for file in files:
        before = matches
        for line in verify_file(file):
            matches, deals, decks = matches + 1, deals + line.deals, decks + line.decks_checked
            wrong += bool(line.mismatches)
            for mismatch in line.mismatches if wrong <= _SHOWN_MISMATCHES else ():
                show(f"{file}, line {line.line}{line.id and f' ({line.id[:100]})'}: {mismatch}")
        if matches == before:
            raise InputError(f"{file} holds no records")
    if wrong:
        show(f"Wrong: {wrong:,} of {count(matches, 'record')}.")
        raise typer.Exit(1)
    show(
        f"Verified {count(matches, 'match', 'matches')} and {count(deals, 'deal')}. "
        f"The decks of {decks:,} were checked against a secret."
    )


def disqualify(
    tournament: options.TournamentId,
    name: options.EntrantName,
    reason: options.Reason,
    is_json: options.Json = False,
    data: options.Data = DEFAULT_DATA,
) -> None:
    """Take an entrant out of a tournament of `sedma run`.

    For a server's, use `sedma tournaments disqualify` with the same arguments.
    """
    from .ruling import rule_locally

    rule_locally("disqualify", data, tournament, name, reason, is_json)


def void(
    tournament: options.TournamentId,
    pairing: options.PairingKey,
    reason: options.Reason,
    is_json: options.Json = False,
    data: options.Data = DEFAULT_DATA,
) -> None:
    """Set aside a pairing of `sedma run`, to be played again.

    For a server's, use `sedma tournaments void` with the same arguments.
    """
    from .ruling import rule_locally

    rule_locally("void", data, tournament, pairing, reason, is_json)
