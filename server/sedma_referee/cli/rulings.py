"""The one body of `void` and `disqualify`, with or without `tournaments` before them."""

import contextlib
from pathlib import Path

from sedma.v1 import tournaments_pb2 as pb

from ..errors import ConflictError, InputError, NotFoundError, SedmaError
from ..operations.local_store import LocalStore, Summary
from ..operations.ruling_text import pairing_rows, place_rows, places_note, ruling_text
from ..operations.rulings import ServedError, require_right_place
from ..text import count
from .connection import NoServerError, connect, open_source
from .output.local_play import commitments
from .output.tables import report_tournament, show_standings
from .output.terminal import agrees, can_ask, command_line, say, show, show_json, show_table, warn


def rule(
    kind: str,
    tournament: str,
    what: str,
    reason: str,
    note: str,
    data: Path | None,
    is_json: bool,
    is_dry_run: bool,
    *,
    on_server: bool,
    wait: bool = False,
) -> None:
    """Make a ruling on `what`, which is an entrant's name or a pairing's key."""
    verb = "void" if kind == "void" else "disqualify"
    served = ["tournaments", verb, tournament, what, "--reason", reason]
    served += ["--undo"] * (kind == "reinstate") + ["--dry-run"] * is_dry_run
    served += ["--note", note] * bool(note)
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
        preview = source.preview_ruling(before.id, kind, what)
        if is_json and is_dry_run:
            show_json(preview)
        elif not is_json and (is_dry_run or can_ask()):
            _show_preview(preview)
        if is_dry_run:
            return
        _confirm(preview, kind, what.strip())
        methods = {"disqualify": source.disqualify, "reinstate": source.reinstate}
        after = methods.get(kind, source.void)(before.id, what, reason, note=note)
        if isinstance(source, LocalStore):
            _report_local(source.summary(after.id), data, is_json)
        else:
            say(f"{ruling_text(kind, what)} in {after.id}.")
            report_tournament(source, after, is_json, wait)


def _show_preview(preview: pb.PreviewRulingResponse) -> None:
    for headings, *rows in (place_rows(preview), pairing_rows(preview)):
        if rows:
            show_table(headings, rows)
            show()
    if preview.reopens:
        show(f"{preview.tournament} has finished, and would have more to play.")
    if note := places_note(preview):
        show(note)


def _confirm(preview: pb.PreviewRulingResponse, kind: str, what: str) -> None:
    """Warn of what else may have to be played again. At a terminal, ask whether to go on."""
    effects = ("waits",) if kind == "void" else ("waits", "set_aside")
    later = [each.matches for each in preview.pairings if each.effect in effects and each.matches]
    if not later:
        return
    cause = "because of this ruling, other pairings may be"
    if kind == "void":
        cause = f"if the new result of {what.lower()} changes who goes on, or their seeding, "
        cause += "later pairings are"
    warn(
        f"{cause} set aside and played again too: up to {count(len(later), 'pairing')} "
        f"with {count(sum(later), 'match', 'matches')}"
    )
    if can_ask() and not agrees(f"{kind.capitalize()} {what}?"):
        raise SedmaError("no ruling was made")


def _report_local(summary: Summary, data: Path | None, is_json: bool) -> None:
    tournament, tell = summary.tournament, say if is_json else show
    if is_json:
        show_json(tournament)
    else:
        show_standings(summary.standings())
    if summary.has_ended or tournament.kind in ("demo", "league", "play"):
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
