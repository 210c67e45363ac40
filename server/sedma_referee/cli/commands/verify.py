from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from ...errors import InputError
from ...text import count
from ..output.terminal import show

_SHOWN_MISMATCHES = 10_000


def verify(files: Annotated[list[Path], Argument(metavar="FILE", help="Records files.")]) -> None:
    """Check every move, score and deck of a records file."""
    from ...records import verify_file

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
