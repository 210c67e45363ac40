"""`sedma tournaments`: creating and steering a server's tournaments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from ...errors import DamagedStoreError, InputError, SedmaError
from .. import options
from ..connection import connect, open_server_or_store, open_source
from ..options import DataOrServer, Json, NewestTournament, TournamentId
from ..output.tables import progress, report_tournament, show_dry_run, show_with_commitments
from ..output.terminal import (
    agrees,
    can_ask,
    command_line,
    require_consent,
    say,
    show,
    show_json,
    show_table,
    warn,
)

if TYPE_CHECKING:
    from sedma.client import Client
    from sedma.v1.tournaments_pb2 import Tournament

    from ...operations.local_store import LocalStore

app = options.new_app("List the tournaments, or create and steer a server's.")

_MOST_SCORED = 30
_MOST_LEADERS = 3

Wait = Annotated[bool, Option("--wait", help="Follow it to its end, and show the standings.")]


@app.callback(invoke_without_command=True)
def list_by_default(context: Context, is_json: Json = False, data: DataOrServer = None) -> None:
    if context.invoked_subcommand is None:
        list_(is_json, data)
    elif is_json or data is not None:
        raise InputError(f"put --json and --data after {context.invoked_subcommand}")


@app.command()
def create(
    event: options.EventFile,
    start: Annotated[bool, Option("--start", help="Start it as soon as it is made.")] = False,
    wait: Wait = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate its length, and say who is not ready.")
    ] = False,
    request_id: Annotated[
        str, Option(help="A retry with the same id creates nothing new.", show_default=False)
    ] = "",
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    """Make a tournament from an event file."""
    from ...events.toml_file import read_text
    from ...file_kinds import FileKind, require_kind

    require_kind(event, FileKind.EVENT)
    text = read_text(event)
    if wait and not (start or dry_run):
        raise InputError("--wait would wait for ever without --start")
    with connect(data) as client:
        if dry_run:
            show_dry_run(client.dry_run(text, file_name=event.name), is_json)
            return
        call = partial(
            client.create_tournament, text, file_name=event.name, start=start, request_id=request_id
        )
        made = _ask_about_extensions(call, is_json)
        report_tournament(client, made, is_json, wait)
    if made.state == "prepared":
        say(f"To begin: {command_line(data, 'tournaments', 'start', made.id)}")


@app.command()
def start(
    tournament: TournamentId, wait: Wait = False, is_json: Json = False, data: DataOrServer = None
) -> None:
    """Begin a prepared tournament."""
    with connect(data) as client:
        started = _ask_about_extensions(partial(client.start, tournament), is_json)
        report_tournament(client, started, is_json, wait)


@app.command()
def pause(tournament: TournamentId, is_json: Json = False, data: DataOrServer = None) -> None:
    """Let the matches in progress end, and begin no more."""
    with connect(data) as client:
        report_tournament(client, client.pause(tournament), is_json)


@app.command()
def resume(
    tournament: TournamentId, wait: Wait = False, is_json: Json = False, data: DataOrServer = None
) -> None:
    """Go on after a pause, and try held pairings again."""
    with connect(data) as client:
        report_tournament(client, client.resume(tournament), is_json, wait)


@app.command()
def cancel(tournament: TournamentId, is_json: Json = False, data: DataOrServer = None) -> None:
    """End a tournament, or a ladder, for good. Its results stay."""
    with connect(data) as client:
        report_tournament(client, client.cancel(tournament), is_json)


@app.command()
def get(
    tournament: NewestTournament = "", is_json: Json = False, data: DataOrServer = None
) -> None:
    """Show how far a tournament has come. This needs no running server."""
    with open_server_or_store(data) as source:
        found = source.tournament(tournament)
        if is_json:
            show_json(found)
        else:
            show_with_commitments(source, found)


@app.command()
def watch(
    tournament: NewestTournament = "", is_json: Json = False, data: DataOrServer = None
) -> None:
    """Follow a tournament to its end, and show the standings."""
    with connect(data) as client:
        report_tournament(client, client.tournament(tournament), is_json, wait=True)


@app.command("list")
def list_(is_json: Json = False, data: DataOrServer = None) -> None:
    """List the tournaments, newest first, with the latest scores. This needs no running server."""
    with open_source(data) as source:
        found = list(source.tournaments())
        scores = {} if is_json else {each.id: _score(source, each) for each in found[:_MOST_SCORED]}
    if is_json:
        show_json({"tournaments": found})
    else:
        rows = [
            (t.id, t.name, t.state, progress(t) if t.stages else "damaged", scores.get(t.id, ""))
            for t in found
        ]
        show_table(["Id", "Name", "State", "Progress", "Matches won"], rows)
        for each in found:
            if not each.stages:
                warn(each.warnings[0])


@app.command()
def disqualify(
    tournament: TournamentId,
    name: options.EntrantName,
    reason: options.Reason,
    note: options.RulingNote = "",
    undo: options.Undo = False,
    dry_run: options.Preview = False,
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    """Take an entrant out of a tournament.

    For a tournament of `sedma run`, use `sedma disqualify` with the same arguments.
    """
    from ..rulings import rule

    kind = "reinstate" if undo else "disqualify"
    rule(kind, tournament, name, reason, note, data, is_json, dry_run, on_server=True)


@app.command()
def void(
    tournament: TournamentId,
    pairing: options.PairingKey,
    reason: options.Reason,
    note: options.RulingNote = "",
    dry_run: options.Preview = False,
    wait: Wait = False,
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    """Set aside a pairing's matches, and play it again.

    For a tournament of `sedma run`, use `sedma void` with the same arguments.
    """
    from ..rulings import rule

    rule(
        "void", tournament, pairing, reason, note, data, is_json, dry_run, on_server=True, wait=wait
    )


@app.command()
def delete(
    tournament: Annotated[str, Argument(metavar="TOURNAMENT", help="Its id.")],
    yes: options.Yes = False,
    data: DataOrServer = None,
) -> None:
    """Delete a tournament that is not running, with its records and logs."""
    with connect(data) as client:
        if not yes:
            client.delete_tournament(tournament, dry_run=True)
            require_consent(f"Delete {tournament} for good?")
        client.delete_tournament(tournament)
    show(f"{tournament} is deleted.")


@app.command()
def rulings(
    tournament: NewestTournament = "", is_json: Json = False, data: DataOrServer = None
) -> None:
    """List a tournament's rulings, with their private notes. This needs no running server."""
    from ...operations.ruling_text import ruling_text

    with open_source(data) as source:
        found = list(source.rulings(tournament))
    if is_json:
        show_json({"rulings": found})
    else:
        rows = [(r.made_at, ruling_text(r.kind, r.subject), r.reason, r.note) for r in found]
        show_table(["When", "Ruling", "Reason", "Private note"], rows)


def _score(source: LocalStore | Client, tournament: Tournament) -> str:
    """Name the leaders in the order of the standings, each with the matches that it has won."""
    if not tournament.matches:
        return ""
    try:
        lines = source.standings(tournament.id).standings
    except DamagedStoreError:
        return "damaged"
    leaders = [f"{line.name} {line.wins:,}" for line in lines[:_MOST_LEADERS]]
    return ", ".join(leaders + ["…"] * (len(lines) > _MOST_LEADERS))


def _ask_about_extensions(call: Callable[..., Tournament], is_json: bool) -> Tournament:
    """Make a call that may start an event. Without a terminal, an open extension only warns."""
    from sedma.client import ApiError

    try:
        tournament = call(respect_extensions=can_ask())
    except ApiError as error:
        if error.reason != "EXTENSION_OPEN":
            raise
        warn(str(error))
        if not agrees("Start all the same?"):
            raise SedmaError("nothing was started") from None
        tournament = call()
    for warning in tournament.warnings if is_json else ():
        warn(warning)
    return tournament
