"""The one body of `void` and `disqualify`, with or without `tournaments` before them."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from sedma.v1 import tournaments_pb2 as pb

from ..errors import ConflictError, InputError, NotFoundError, SedmaError
from ..operations.local_store import LocalStore, Summary
from ..operations.rulings import ServedError, require_right_place
from ..text import count
from .connection import NoServerError, connect, open_source
from .output.local_play import commitments
from .output.tables import report_tournament, show_standings
from .output.terminal import agrees, can_ask, command_line, say, show, show_json, warn


def rule(
    verb: Literal["disqualify", "void"],
    tournament: str,
    what: str,
    reason: str,
    data: Path | None,
    is_json: bool,
    *,
    on_server: bool,
    wait: bool = False,
) -> None:
    """Make a ruling on `what`, which is an entrant's name or a pairing's key."""
    served = ("tournaments", verb, tournament, what, "--reason", reason)
    with contextlib.ExitStack() as stack:
        try:
            source = stack.enter_context(connect(data) if on_server else open_source(data))
        except NoServerError as error:
            raise InputError(f"{error}. For a tournament of sedma run, use sedma {verb}") from None
        except NotFoundError as error:
            advice = f"On a server, use: {command_line(None, *served)}"
            raise NotFoundError(f"{error}. {advice}") from None
        if not tournament:
            raise InputError("name the tournament to rule on")
        before = source.tournament(tournament)
        try:
            require_right_place(before.id, before.kind, on_server=on_server)
        except ServedError as error:
            raise ConflictError(f"{error}, so use: {command_line(data, *served)}") from None
        if verb == "void" and before.state != "cancelled" and before.kind != "demo":
            _confirm_void(before, source.pairings(before.id), what)
        after = (source.void if verb == "void" else source.disqualify)(before.id, what, reason)
        if isinstance(source, LocalStore):
            _report_local(source.summary(after.id), data, is_json)
        else:
            say(f"{what} is {'void' if verb == 'void' else 'disqualified'} in {after.id}.")
            report_tournament(source, after, is_json, wait)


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


def _report_local(summary: Summary, data: Path | None, is_json: bool) -> None:
    tournament, tell = summary.tournament, say if is_json else show
    if is_json:
        show_json(tournament)
    else:
        show_standings(summary.standings())
    if summary.has_ended or tournament.kind == "demo":
        return
    if not is_json:
        show()
    for line in commitments(summary):
        tell(line)
    if tournament.state == "running":
        tell(f"{tournament.id} is running, and follows the ruling.")
        return
    file = Path(summary.event_file())
    # If its folder has been moved, the name alone is the better hint.
    run = ("run", str(file) if file.is_file() else file.name)
    words = ("match", "--resume") if tournament.kind == "match" else run
    tell(f"There is more to play: {command_line(data, *words)}")
