"""`sedma check`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from .. import options
from ..authoring import Bot
from ..options import DEFAULT_DATA
from ..output.terminal import show, show_json

if TYPE_CHECKING:
    from sedma import Clock

    from ...check import Report, Step
    from ..playing import Session


def check(
    bot: Bot,
    move_time: options.MoveTime = None,
    bank: options.Bank = None,
    margin: options.Margin = None,
    startup_time: options.StartupTime = None,
    is_json: options.Json = False,
    data: options.Data = DEFAULT_DATA,
    sandbox: options.Sandboxed = False,
    limit: options.Limit = None,
    mount: options.Mount = None,
) -> None:
    """Walk a bot through the protocol. It says how to fix each failure."""
    from sedma import Clock

    from ..flags import clock_from, startup_from
    from ..playing import Session, sandbox_from

    clock = clock_from(Clock(), move_time, bank, None, margin)
    startup_ms = startup_from(startup_time)
    session = Session(data, sandbox=sandbox_from(sandbox, limit, mount, data), as_json=is_json)
    if not _check(session, bot, clock, startup_ms).passed:
        raise typer.Exit(1)


def _check(session: Session, text: str, clock: Clock, startup_ms: int) -> Report:
    import asyncio

    from ...arena import Arena
    from ...bots.arguments import parse_bots
    from ...check import check_bot, log_file
    from ...errors import SedmaError
    from ...operations.event_loop import on_stop_signal, run_referee
    from ...store.database import make_data_folder

    [bot] = session.bots(session.build(parse_bots([text], Path.cwd()))).values()
    make_data_folder(session.data)
    logs = session.data / "logs" / "check"

    async def walk() -> Report:
        on_step = None if session.as_json else _show_step
        async with Arena(1, sandbox=session.sandbox) as arena:
            work = check_bot(arena, bot, logs, clock=clock, startup_ms=startup_ms, on_step=on_step)
            task = asyncio.create_task(work)
            on_stop_signal(lambda: task.cancelling() or task.cancel())
            return await task

    try:
        report = run_referee(walk())
    except asyncio.CancelledError:
        raise SedmaError("interrupted") from None
    if session.as_json:
        show_json(report.to_json())
        return report
    show()
    if not report.passed and log_file(logs, bot).exists():
        show(f"Its output is in {log_file(logs, bot)}")
    for line in report.summary():
        show(line)
    return report


def _show_step(step: Step) -> None:
    for line in step.lines():
        show(line)
