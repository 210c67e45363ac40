"""The commands for writing a bot and trying it out."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options
from .output.terminal import command_line, show

Bot = Annotated[
    str,
    Argument(metavar="BOT", help="A built-in, a folder with a bot.toml, COMMAND or stdio:COMMAND."),
]


def new(
    language: Annotated[str, Argument(help="python, typescript, go, java, rust or cpp.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that is new or empty.")],
    stdio: Annotated[
        bool, Option("--stdio", help="For java and cpp: no gRPC, so only a compiler is needed.")
    ] = False,
) -> None:
    """Write a starter bot that already plays."""
    from ..bots.starters import new_project

    name = new_project(language, folder, stdio=stdio)
    bot = str(folder) if len(folder.parts) > 1 else f"./{folder}"
    show(f"{name} is in {folder}. Its README.md says which file to edit. Next:")
    show(f"  {command_line(None, 'check', bot)}")
    show(f"  {command_line(None, 'match', bot, 'greedy')}")


def bridge(
    command: Annotated[list[str], Argument(metavar="-- COMMAND", help="A stdio program.")],
) -> None:
    """Connect a stdio program to the server at SEDMA_ADDRESS."""
    from ..launch.bridge import run_bridge

    raise typer.Exit(run_bridge(command))


def practice(
    bot: Bot,
    against: Annotated[str, Option(help="A built-in bot.")] = "greedy",
    matches: Annotated[int, Option(min=2, max=1000, help="An even number.")] = 10,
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

    from .flags import clock_from, rules_from
    from .practising import practise

    rules = rules_from(Rules(), players, target, turning, sevens)
    clock = clock_from(Clock(), move_time, bank, increment, margin)
    practise(data, bot, against, matches, rules, clock, is_json)
