"""Disqualifying and voiding from a terminal."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sedma.v1 import tournaments_pb2 as pb

from ..director.tournament import Tournament
from ..errors import ConflictError, InputError, NotFoundError, SedmaError
from ..operations import ADMIN
from ..operations.rulings import ServedError, require_right_place
from ..operations.tournament_messages import standings_message, tournament_message
from ..store.origins import CommandOrigin
from ..store.tournaments import Kind, State
from ..text import count
from .output.summary import commitments
from .output.tables import show_standings
from .output.terminal import agrees, as_json, can_ask, command_line, say, show, show_json, warn
from .sources import LocalStore, open_store

if TYPE_CHECKING:
    from sedma.client import Client

Verb = Literal["disqualify", "void"]


def rule(
    source: LocalStore | Client, verb: Verb, tournament: str, what: str, reason: str
) -> pb.Tournament:
    """Make a ruling on `what`, which is an entrant's name or a pairing's key."""
    if not tournament:
        raise InputError("name the tournament to rule on")
    before = source.tournament(tournament)
    require_right_place(before.id, before.kind, on_server=not isinstance(source, LocalStore))
    if verb == "disqualify":
        return source.disqualify(before.id, what, reason)
    if before.state != State.CANCELLED and before.kind != Kind.DEMO:
        _confirm_void(before, source.pairings(before.id), what)
    return source.void(before.id, what, reason)


def _confirm_void(tournament: pb.Tournament, pairings: Iterable[pb.Pairing], key: str) -> None:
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
    if can_ask() and not agrees(f"Void {voided.key}?"):
        raise SedmaError("nothing was voided")


def rule_locally(
    verb: Verb, data: Path, tournament: str, what: str, reason: str, is_json: bool
) -> None:
    served = ("tournaments", verb, tournament, what, "--reason", reason)
    with contextlib.ExitStack() as stack:
        try:
            store = stack.enter_context(open_store(data))
        except NotFoundError as error:
            advice = f"On a server, use: {command_line(None, *served)}"
            raise NotFoundError(f"{error}. {advice}") from None
        try:
            id_ = rule(store, verb, tournament, what, reason).id
        except ServedError as error:
            raise ConflictError(f"{error}, so use: {command_line(data, *served)}") from None
        _report(data, store.reader.tournament(ADMIN, id_), is_json)


def _report(data: Path, tournament: Tournament, is_json: bool) -> None:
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
    if row.state == State.RUNNING:
        tell(f"{row.id} is running, and follows the ruling.")
        return
    file = Path(row.origin_as(CommandOrigin).file)
    # If its folder has been moved, the name alone is the better hint.
    run = ("run", str(file) if file.is_file() else file.name)
    words = ("match", "--resume") if row.kind == Kind.MATCH else run
    tell(f"There is more to play: {command_line(data, *words)}")
