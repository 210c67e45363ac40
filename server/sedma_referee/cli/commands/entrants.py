"""`sedma entrants`: who may play on a server."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ...errors import InputError, SedmaError
from ...text import count
from .. import options
from ..connection import connect
from ..options import DataOrServer, Json
from ..output.terminal import say, show, show_json, show_table, written_to

if TYPE_CHECKING:
    from sedma.v1.entrants_pb2 import Credentials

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
    name_column: Annotated[str, Option(help="The heading of the names.")] = "name",
    data: DataOrServer = None,
) -> None:
    """Add the entrants of a spreadsheet, and write their tokens to another."""
    from ...operations.spreadsheets import to_csv
    from ..roster_file import read_roster

    entrants, separator = read_roster(roster, name_column)
    tokens = tokens or roster.with_name(f"{roster.stem}-tokens.csv")
    try:
        # Made first, since the tokens are shown only once.
        tokens.touch(0o600, exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot make {tokens}: {error.strerror}; use --tokens FILE") from None
    try:
        with connect(data) as client:
            new = [each for each in client.import_entrants(entrants) if each.token]
        columns = list(dict.fromkeys(column for row in entrants.values() for column in row))
        rows = [[e.name, e.token, *map(entrants[e.name].get, columns)] for e in new]
        if new:
            # A spreadsheet that saves with semicolons would open commas as one column.
            text = to_csv([["name", "token", *columns], *rows], separator)
            _write_tokens(tokens, text)
    finally:
        if not tokens.stat().st_size:
            tokens.unlink()
    show(f"Added {count(len(new), 'entrant')}." + f" Their tokens are in {tokens}." * bool(new))
    if len(new) < len(entrants):
        show(f"Already there, with the same tokens as before: {len(entrants) - len(new):,}.")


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
    with connect(data) as client:
        entrants = list(client.entrants())
    if is_json:
        show_json({"entrants": entrants})
        return
    rows = [
        (
            each.name,
            each.group,
            "revoked" if each.revoked else "online" if each.online else "offline",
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
def rotate(name: options.EntrantName, is_json: Json = False, data: DataOrServer = None) -> None:
    """Give an entrant a new token. The old one stops working at once."""
    with connect(data) as client:
        show_token(client.rotate_token(name), is_json)


@app.command()
def revoke(name: options.EntrantName, data: DataOrServer = None) -> None:
    """Take an entrant's token away, and close its streams."""
    with connect(data) as client:
        show(f"{client.revoke(name).name} has no token now. Rotate gives it a new one.")


def show_token(credentials: Credentials, is_json: bool) -> None:
    if is_json:
        show_json(credentials)
    else:
        say(f"The token of {credentials.name}, for SEDMA_TOKEN. It is shown only now:")
        show(credentials.token)
