"""`sedma entrants`: who may play on a server."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ...errors import InputError, SedmaError
from ...text import count
from .. import options
from ..connection import connect
from ..options import DataOrServer, Json
from ..output.terminal import (
    agrees,
    can_ask,
    require_consent,
    say,
    show,
    show_json,
    show_table,
    warn,
    written_to,
)

if TYPE_CHECKING:
    from sedma.v1.entrants_pb2 import Credentials, RosterRow

app = options.new_app("Manage a server's entrants and their tokens.")

_Names = Annotated[list[str], Argument(metavar="NAME...", help="The entrants.")]
_Group = Annotated[str, Option(metavar="NAME", help="A group to put it in.", show_default=False)]


@app.command()
def add(
    name: options.EntrantName, group: _Group = "", is_json: Json = False, data: DataOrServer = None
) -> None:
    """Add an entrant, and print its token, this once."""
    with connect(data) as client:
        show_token(client.add_entrant(name, group), is_json)


@app.command("import")
def import_(
    roster: Annotated[Path, Argument(metavar="ROSTER.csv", help="A row for each entrant.")],
    tokens: Annotated[
        Path | None,
        Option(
            "--tokens",
            "--output",
            "-o",
            metavar="FILE",
            help="A new file for the tokens. [default: ROSTER-tokens.csv]",
        ),
    ] = None,
    name_column: Annotated[
        list[str] | None,
        Option(help="The heading of the names. Give it twice to join two columns. [default: name]"),
    ] = None,
    group: Annotated[
        str, Option(metavar="NAME", help="A group for all. [default: the column headed group]")
    ] = "",
    skip: Annotated[
        list[str] | None, Option(metavar="NAME", help="Leave out this row. May be repeated.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Take this row, though it looks like a total or a note."),
    ] = None,
    is_dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would be imported, and change nothing.")
    ] = False,
    is_sure: Annotated[bool, Option("--yes", help="Do not ask first at a terminal.")] = False,
    data: DataOrServer = None,
) -> None:
    """Add the entrants of a spreadsheet, and write their tokens and links to another."""
    from ...operations.roster_file import NameColumnError, read_roster, tokens_csv

    try:
        read = read_roster(roster, name_column or ["name"])
    except NameColumnError as error:
        raise InputError(f"{error}. Choose one with --name-column, or add a header") from None
    read = read.choosing(keep=keep or [], skip=skip or [])
    for row in read.rows:
        if row.left_out:
            advice = f"; --keep {shlex.quote(row.name)} takes it" if row.name else ""
            warn(f"line {row.line} is left out, since {row.left_out}{advice}")
    entrants = read.entrants
    tokens = tokens or roster.with_name(f"{roster.stem}-tokens.csv")
    with connect(data) as client:
        if is_dry_run or (can_ask() and not is_sure):
            _show_preview(client.preview_import(entrants, group), entrants)
            if is_dry_run:
                return
            if not agrees(f"Import {count(len(entrants), 'row')}?"):
                raise SedmaError("nothing was imported")
        try:
            # Made first, since the tokens are shown only once.
            tokens.touch(0o600, exist_ok=False)
        except OSError as error:
            raise InputError(f"cannot make {tokens}: {error.strerror}; use --tokens FILE") from None
        try:
            if new := [each for each in client.import_entrants(entrants, group) if each.token]:
                # A spreadsheet that saves with semicolons would open commas as one column.
                _write_tokens(tokens, tokens_csv(new, entrants, read.separator))
        finally:
            if not tokens.stat().st_size:
                tokens.unlink()
    show(f"Added {count(len(new), 'entrant')}." + f" Their tokens are in {tokens}." * bool(new))
    if len(new) < len(entrants):
        show(f"Already there, with the same tokens as before: {len(entrants) - len(new):,}.")


def _show_preview(rows: list[RosterRow], entrants: dict[str, dict[str, str]]) -> None:
    from ...operations.roster_file import columns_of

    columns = columns_of(entrants.values())
    lines = [
        (row.name, row.effect, row.group, *(cells.get(column, "") for column in columns))
        for row, cells in zip(rows, entrants.values(), strict=True)
    ]
    show_table(["Entrant", "Import", "Group", *columns], lines)


def _write_tokens(path: Path, text: str) -> None:
    try:
        with written_to(path.absolute(), "utf-8-sig") as file:
            file.write(text)
    except SedmaError as error:
        advice = "The entrants were added; give each a token with sedma entrants rotate NAME"
        raise SedmaError(f"{error}. {advice}") from None


@app.command("list")
def list_(is_json: Json = False, data: DataOrServer = None) -> None:
    """List the entrants, and who is connected."""
    from ...operations.entrants import state_of

    with connect(data) as client:
        entrants = list(client.entrants())
    if is_json:
        show_json({"entrants": entrants})
        return
    rows = [
        (
            each.name,
            each.group,
            state_of(each),
            each.connections,
            each.tables,
            f"{each.latency_ms:.1f} ms" if each.HasField("latency_ms") else "",
            ", ".join(each.only_for),
        )
        for each in entrants
    ]
    headings = ["Entrant", "Group", "State", ">Connections", ">Matches now", ">Latency", "Only for"]
    show_table(headings, rows)


@app.command()
def group(
    group: Annotated[str, Argument(metavar="GROUP", help="The group, or '' for none.")],
    names: _Names,
    data: DataOrServer = None,
) -> None:
    """Put entrants in a group, which an event can take as its entrants."""
    with connect(data) as client:
        client.set_group(group, names)
    show(f"Put {count(len(names), 'entrant')} in {group.strip() or 'no group'}.")


@app.command()
def approve(names: _Names, data: DataOrServer = None) -> None:
    """Let in entrants who have joined by an invitation and wait for approval."""
    with connect(data) as client:
        client.approve(names)
    show(f"Approved {count(len(names), 'entrant')}.")


@app.command()
def decline(names: _Names, data: DataOrServer = None) -> None:
    """Remove entrants who wait for approval."""
    with connect(data) as client:
        client.decline(names)
    show(f"Declined {count(len(names), 'entrant')}.")


@app.command()
def rotate(name: options.EntrantName, is_json: Json = False, data: DataOrServer = None) -> None:
    """Give an entrant a new token and link. The old ones stop working at once."""
    with connect(data) as client:
        show_token(client.rotate_token(name), is_json)


@app.command()
def revoke(name: options.EntrantName, data: DataOrServer = None) -> None:
    """Take an entrant's token away, and close its streams."""
    with connect(data) as client:
        show(f"{client.revoke(name).name} has no token now. Rotate gives it a new one.")


@app.command()
def rename(
    name: options.EntrantName,
    new_name: Annotated[str, Argument(metavar="NEW", help="Its new name.")],
    data: DataOrServer = None,
) -> None:
    """Change an entrant's name, in standings and records too. Its token stays."""
    with connect(data) as client:
        show(f"The entrant is now called {client.rename_entrant(name, new_name)}.")


@app.command()
def erase(name: options.EntrantName, yes: options.Yes = False, data: DataOrServer = None) -> None:
    """Erase an entrant's name, roster columns, uploads, logs and notes. All results stand."""
    with connect(data) as client:
        if not yes:
            require_consent(f"Erase {client.erase_entrant(name, dry_run=True).name} for good?")
        erased = client.erase_entrant(name)
    show(f"{erased.name} is erased. These were out of reach:")
    for line in erased.out_of_reach:
        show(f"- {line}")


def show_token(credentials: Credentials, is_json: bool) -> None:
    if is_json:
        show_json({"name": credentials.name, "token": credentials.token})
    else:
        say(f"The token of {credentials.name}, for SEDMA_TOKEN. It is shown only now:")
        show(credentials.token)
        if credentials.link:
            say(f"This link signs in with it: {credentials.link}")
