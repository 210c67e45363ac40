"""`sedma tournaments`: thin clients of a server's API."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...errors import InputError, SedmaError
from .. import options
from ..output.terminal import (
    agrees,
    as_json,
    can_ask,
    command_line,
    say,
    show,
    show_json,
    show_table,
    warn,
)

if TYPE_CHECKING:
    from sedma.client import Client
    from sedma.v1.tournaments_pb2 import Tournament

app = options.new_app("Create and steer a server's tournaments.")

Wait = Annotated[bool, Option("--wait", help="Follow it to its end, and show the standings.")]


@app.command()
def create(
    event: options.EventFile,
    start: Annotated[bool, Option("--start", help="Begin at once; else only prepare.")] = False,
    wait: Wait = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what it would take, and who is not ready.")
    ] = False,
    request_id: Annotated[
        str, Option(help="With the same one, a second try creates nothing new.", show_default=False)
    ] = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Make a tournament from an event file."""
    from ...events.toml_file import read_text
    from ...file_kinds import FileKind, require_kind
    from ..connection import connect
    from ..output.tables import show_dry_run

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
        _report(client, made, wait, is_json)
    if made.state == "prepared":
        say(f"To begin: {command_line(data, 'tournaments', 'start', made.id)}")


@app.command()
def start(
    tournament: options.TournamentId,
    wait: Wait = False,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Begin a prepared tournament."""
    _do(
        data,
        lambda client: _ask_about_extensions(partial(client.start, tournament), is_json),
        is_json,
        wait,
    )


@app.command()
def pause(
    tournament: options.TournamentId,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Let the matches in progress end, and begin no more."""
    _do(data, lambda client: client.pause(tournament), is_json)


@app.command()
def resume(
    tournament: options.TournamentId,
    wait: Wait = False,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Go on after a pause, and try held pairings again."""
    _do(data, lambda client: client.resume(tournament), is_json, wait)


@app.command()
def cancel(
    tournament: options.TournamentId,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """End a tournament, or a ladder, for good. Its results stay."""
    _do(data, lambda client: client.cancel(tournament), is_json)


@app.command()
def get(
    tournament: options.NewestTournament = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Show how far a tournament has come."""
    _do(data, lambda client: client.tournament(tournament), is_json)


@app.command()
def watch(
    tournament: options.NewestTournament = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Follow a tournament to its end, and show the standings."""
    _do(data, lambda client: client.tournament(tournament), is_json, wait=True)


@app.command("list")
def list_(is_json: options.Json = False, data: options.DataOrServer = None) -> None:
    """List the tournaments, newest first. This needs no running server."""
    from ..output.tables import progress
    from ..sources import open_source

    with open_source(data) as source:
        found = list(source.tournaments())
    if is_json:
        show_json({"tournaments": list(map(as_json, found))})
    else:
        rows = [
            (each.id, each.name, each.state, progress(each) if each.stages else "damaged")
            for each in found
        ]
        show_table(["Id", "Name", "State", "Progress"], rows)
        for each in found:
            if not each.stages:
                warn(each.warnings[0])


@app.command()
def disqualify(
    tournament: options.TournamentId,
    name: options.EntrantName,
    reason: options.Reason,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Take an entrant out of a tournament.

    For a tournament of `sedma run`, use `sedma disqualify` with the same arguments.
    """
    from ..ruling import rule

    with _or_locally("disqualify"):
        _do(data, lambda client: rule(client, "disqualify", tournament, name, reason), is_json)


@app.command()
def void(
    tournament: options.TournamentId,
    pairing: options.PairingKey,
    reason: options.Reason,
    wait: Wait = False,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Set aside a pairing's matches, and play it again.

    For a tournament of `sedma run`, use `sedma void` with the same arguments.
    """
    from ..ruling import rule

    with _or_locally("void"):
        _do(data, lambda client: rule(client, "void", tournament, pairing, reason), is_json, wait)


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


@contextlib.contextmanager
def _or_locally(verb: str) -> Iterator[None]:
    from ..connection import NoServerError

    try:
        yield
    except NoServerError as error:
        raise InputError(f"{error}. For a tournament of sedma run, use sedma {verb}") from None


def _do(
    data: Path | None, call: Callable[[Client], Tournament], is_json: bool, wait: bool = False
) -> None:
    from ..connection import connect

    with connect(data) as client:
        _report(client, call(client), wait, is_json)


def _report(client: Client, tournament: Tournament, wait: bool, is_json: bool) -> None:
    from ..output import tables
    from ..output.progress import progress_display

    if not is_json:
        tables.show_tournament(tournament)
    if not is_json and tournament.commitment:
        tables.show_seal(tournament)
        for pairing in client.pairings(tournament.id) if tournament.secret else ():
            is_due = pairing.expected_matches and not (tournament.ended_at or pairing.disqualified)
            if pairing.commitment and not pairing.void_reason and (pairing.matches or is_due):
                show(f"Commitment for {pairing.key}, which is played again: {pairing.commitment}")
    if not wait:
        if is_json:
            show_json(as_json(tournament))
        return
    warned = set(tournament.warnings)
    with progress_display() as update:
        for now in client.watch(tournament.id):
            update(now.matches, now.expected_matches or None, tables.progress(now))
            for warning in set(now.warnings) - warned:
                say(warning)
            warned.update(now.warnings)
    response = client.standings(tournament.id)
    if is_json:
        show_json(as_json(response.tournament) | {"standings": as_json(response)["standings"]})
    else:
        show()
        tables.show_standings(response)
        if response.tournament.secret and not tournament.secret:
            show()
            show(f"Secret: {response.tournament.secret}")
    # Cancelling is how a ladder ends.
    if response.tournament.state == "cancelled" and tournament.stages[0].format != "ladder":
        raise SedmaError(f"{tournament.id} was cancelled")
