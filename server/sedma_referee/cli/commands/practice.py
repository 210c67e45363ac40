from __future__ import annotations

import contextlib
import os
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ...errors import InputError, SedmaError
from ...text import describe_status
from .. import options
from ..connection import connect, data_folder
from ..output import tables
from ..output.progress import progress_display
from ..output.terminal import command_line, say, show, show_json

if TYPE_CHECKING:
    from sedma.client import Client
    from sedma.v1.tournaments_pb2 import Tournament

    from ...bots.program import Program

_STDERR = 2


def practice(
    bot: Annotated[
        str | None,
        Argument(metavar="[BOT]", help="A folder with a bot.toml, COMMAND or stdio:COMMAND."),
    ] = None,
    uploaded: Annotated[
        bool, Option("--uploaded", help="Let the server play your current upload, in place of BOT.")
    ] = False,
    against: Annotated[str, Option(help="The built-in bot to play against.")] = "greedy",
    matches: Annotated[
        int, Option(min=2, max=1000, help="The number of matches, which is even.")
    ] = 10,
    players: options.Players = None,
    target: options.Target = None,
    turning: options.Turning = None,
    sevens: options.Sevens = None,
    move_time: options.MoveTime = None,
    bank: options.Bank = None,
    increment: options.Increment = None,
    margin: options.Margin = None,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Play your bot on a server, with your SEDMA_TOKEN."""
    from sedma import Clock, Rules

    from ...bots.arguments import parse_bot
    from ...bots.builds import ensure_built
    from ..flags import clock_from, rules_from

    if uploaded == (bot is not None):
        raise InputError("name a BOT to run here, or else give --uploaded")
    rules = rules_from(Rules(), players, target, turning, sevens)
    clock = clock_from(Clock(), move_time, bank, increment, margin)
    program = None if bot is None else parse_bot(bot, Path.cwd())[1]
    # Otherwise the practice would go on without its bot.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with connect(data, as_entrant=True) as client:
        if program is None:
            chosen = None if clock == Clock() else clock
            id_ = client.practice(against, matches, rules=rules, clock=chosen, hosted=True).id
            _require_finished(_follow(client, id_))
        else:
            program = ensure_built(program, say)
            id_ = client.practice(against, matches, rules=rules, clock=clock).id
            variables = {"SEDMA_ADDRESS": client.address, "SEDMA_TOURNAMENT": "practice"}
            if ca_file := os.environ.get("SEDMA_CA_FILE"):
                variables["SEDMA_CA_FILE"] = "" if data_folder(data) else os.path.abspath(ca_file)
            _play(client, id_, program, variables)
        response = client.standings(id_)
        example = next(client.records(id_, forfeits_only=True), None) or next(client.records(id_))
    if is_json:
        show_json(response)
        return
    tables.show_standings(response)
    for fault in example.faults:
        show(f"The first forfeit: {fault.explanation}")
    show(f"To see a match: {command_line(data, 'replay', example.id)}")
    show(f"For all the records: {command_line(data, 'export', id_)}")


def _play(client: Client, id_: str, program: Program, variables: dict[str, str]) -> None:
    """Run the bot, which writes to this terminal, until the practice is over."""
    from concurrent.futures import ThreadPoolExecutor

    from sedma.client import ApiError

    from ...launch.processes import CannotExecuteError, Launcher

    def cancel() -> None:
        with contextlib.suppress(ApiError):  # The practice may have ended, or the server gone.
            client.cancel(id_)

    command = shlex.join(program.command)
    # The bot is killed at the end, and would lose what it had not flushed.
    environment = {"PYTHONUNBUFFERED": "1", **os.environ, **variables}
    with ThreadPoolExecutor(1) as thread, contextlib.ExitStack() as stack:
        launcher = stack.enter_context(contextlib.closing(Launcher()))
        try:
            bot, _ = launcher.spawn(
                program.with_bridge().command,
                program.folder,
                environment,
                stdout=_STDERR,
                stderr=_STDERR,
            )
        except CannotExecuteError as error:
            cancel()
            raise SedmaError(f"the bot ({command}) cannot be started: {error}") from None
        stack.callback(bot.kill)
        # The bot ends however this block does, and so no practice is left running.
        thread.submit(bot.wait).add_done_callback(lambda _: cancel())
        now = _follow(client, id_)
        status = bot.returncode
    if now.state != "finished" and status is not None:
        raise SedmaError(
            f"the bot ({command}) {describe_status(status)} before the practice was over"
        )
    _require_finished(now)


def _follow(client: Client, id_: str) -> Tournament:
    with progress_display() as update:
        for now in client.watch(id_):
            if now.state != "running":
                break
            update(now.matches, now.expected_matches, tables.progress(now))
    return now


def _require_finished(now: Tournament) -> None:
    if now.state != "finished":
        raise SedmaError(
            f"{now.id} was {now.state}, after {tables.progress(now)}: by the organiser, "
            "by a later practice with the same token, or for taking too long"
        )
