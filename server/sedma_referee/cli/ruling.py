"""Disqualifying and voiding from a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import typer

from sedma.v1 import tournaments_pb2 as pb

from ..director import locks, rulings
from ..director.tournament import Tournament
from ..errors import ConflictError, NotFoundError, SedmaError
from ..operations.messages import standings_message, tournament_message
from ..store import Database, tournaments
from ..store.tournaments import Kind, State
from ..text import count
from .sources import LocalStore
from .summary import commitments
from .tables import show_standings
from .terminal import as_json, can_draw, command_line, say, show, show_json, warn


def confirm_void(tournament: pb.Tournament, pairings: Iterable[pb.Pairing], key: str) -> None:
    """Warn of what else may have to be played again. At a terminal, ask whether to go on."""
    played = {each.key: each for each in pairings if each.matches and not each.void_reason}
    voided = played.get(key.strip().lower())
    if voided is None:
        return
    is_knockout = tournament.stages[voided.stage].format == "knockout"
    later = [
        each
        for each in played.values()
        if each.stage > voided.stage
        or (is_knockout and each.stage == voided.stage and each.round > voided.round)
    ]
    if not later:
        return
    warn(
        f"if the new result of {voided.key} changes who goes on, or their seeding, later pairings "
        f"are set aside and played again too: up to {count(len(later), 'pairing')} "
        f"with {sum(each.matches for each in later):,} matches"
    )
    if can_draw() and sys.stdin.isatty() and not _agrees(f"Void {voided.key}?"):
        raise SedmaError("nothing was voided")


def _agrees(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        return False


def rule_locally(
    ruling: Callable[..., None], data: Path, tournament: str, what: str, reason: str, is_json: bool
) -> None:
    """`what` is an entrant's name or a pairing's key."""
    served = ("tournaments", ruling.__name__, tournament, what, "--reason", reason)
    try:
        database = Database(data)
    except NotFoundError as error:
        raise NotFoundError(f"{error}. On a server, use: {command_line(None, *served)}") from None
    with database:
        source = LocalStore(database)
        before = source.tournament(tournament)
        if before.kind in (Kind.SERVED, Kind.PRACTICE):
            raise ConflictError(f"{before.id} is a server's, so use: {command_line(data, *served)}")
        if ruling is rulings.void and before.kind != Kind.DEMO:
            confirm_void(before, source.pairings(before.id), what)
        with database.writing() as connection:
            had_ended = tournaments.get(connection, before.id).has_ended
            ruling(connection, before.id, what, reason)
            is_reopened = had_ended and not tournaments.get(connection, before.id).has_ended
            if before.kind == Kind.DEMO and is_reopened:
                raise ConflictError(f"{before.id} is a demo and cannot be resumed; try sedma run")
        locks.pause_abandoned(database)
        with database.reading() as connection:
            _report(data, Tournament.load(connection, before.id), is_reopened, is_json)


def _report(data: Path, tournament: Tournament, is_reopened: bool, is_json: bool) -> None:
    row, tell = tournament.row, say if is_json else show
    if is_json:
        show_json(as_json(tournament_message(tournament)))
    else:
        show_standings(standings_message(tournament, {}))
    if row.has_ended or row.kind == Kind.DEMO:
        return
    if not is_json:
        show()
    for line in commitments(tournament):
        tell(line)
    if row.state == State.RUNNING and not is_reopened:
        tell(f"{row.id} is running, and follows the ruling.")
        return
    file = Path(row.origin["file"])
    # If its folder has been moved, the name alone is the better hint.
    run = ("run", str(file) if file.is_file() else file.name)
    words = ("match", "--resume") if row.kind == Kind.MATCH else run
    tell(f"There is more to play: {command_line(data, *words)}")
