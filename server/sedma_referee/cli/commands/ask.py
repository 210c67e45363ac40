from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ...errors import InputError
from .. import options
from ..connection import open_source
from ..output.terminal import require_writable, say, warn
from ..stored_matches import record_in_file

if TYPE_CHECKING:
    from ...check.position_file import SavedPosition

_FORMS = "MATCH:DEAL:MOVE, as in match-1.r1-p1.0a:3:12, or a file of positions"


def ask(
    bot: options.Bot,
    position: Annotated[
        str,
        Argument(metavar="POSITION", help="MATCH:DEAL:MOVE, or a file of positions to test with."),
    ],
    records_file: Annotated[
        str | None, Option("--from", metavar="FILE", help="The records file that has MATCH.")
    ] = None,
    accept: Annotated[
        str | None, Option(metavar="MOVES", help="The right answers, as in 7S,stop.")
    ] = None,
    save: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add the position here, with --accept or else this answer."),
    ] = None,
    move_time: options.MoveTime = None,
    bank: options.Bank = None,
    startup_time: options.StartupTime = None,
    no_clock: options.NoClock = False,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Ask a bot what it plays at a position. It exits with 1 on a wrong answer."""
    from ...bots.arguments import parse_bots
    from ...check.position_file import add_positions, read_positions
    from ...operations.ask import ask as ask_bot
    from ...operations.host import Host
    from ..flags import startup_seconds, with_clock_flags
    from ..output import answers

    if not Path(position).is_file() and not position.lower().endswith(".toml"):
        positions = [_stored_position(position, records_file, accept, data)]
    elif records_file or accept is not None or save:
        raise InputError("--from, --accept and --save are for one MATCH:DEAL:MOVE, not for a file")
    elif position.lower().endswith((".json", ".jsonl")):
        raise InputError(f"POSITION is {_FORMS}. A records file goes after --from")
    else:
        positions = read_positions(Path(position))
    if save:
        require_writable(save)
    positions = [
        replace(each, play=with_clock_flags(each.play, move_time, bank, no_clock))
        for each in positions
    ]
    host = Host(data or options.DEFAULT_DATA, say, warn, 1)
    [built] = host.bots(host.build(parse_bots([bot], Path.cwd()))).values()
    on_result = (lambda _: None) if is_json else answers.show_result
    results, log = ask_bot(
        host, built, positions, startup_seconds(startup_time, no_clock), on_result
    )
    answers.show_summary(built.name, results, log, is_json)
    if save:
        [result] = results
        given = [result.answer.move] if result.answer and result.answer.move else []
        if not (accepted := result.position.accepted or given):
            warn("the position was not saved: name its right answers with --accept")
        elif add_positions(save, [replace(result.position, accepted=accepted)]):
            say(f"The position was added to {save}.")
        else:
            warn(f"{save} has this position already; to change its answers, edit accept there")
    if not all(result.is_right for result in results):
        raise Exit(1)


def _stored_position(
    text: str, records_file: str | None, accept: str | None, data: Path | None
) -> SavedPosition:
    from ...check.position_file import SavedPosition, parse_moves, why_not_acceptable
    from ...check.recorded_play import RecordedPlay

    found = re.fullmatch(r"(.+):([0-9]{1,9}):([0-9]{1,9})", text.strip())
    if not found:
        raise InputError(f"POSITION is {_FORMS}, not {text[:80]!r}")
    if records_file:
        record = record_in_file(records_file, found[1])
    else:
        with open_source(data) as source:
            record = source.record(found[1])
    play = RecordedPlay.up_to(record, int(found[2]), int(found[3]))
    try:
        accepted = parse_moves(accept or "")
    except ValueError as error:
        raise InputError(f"--accept {error}") from None
    if accept is not None and (problem := why_not_acceptable(accepted, play.end.deal)):
        raise InputError(f"--accept {problem}")
    return SavedPosition(found[0], play, accepted)
