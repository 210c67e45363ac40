from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..output.terminal import command_line, show


def new(
    language: Annotated[str, Argument(help="python, typescript, go, java, rust or cpp.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that is new or empty.")],
    stdio: Annotated[
        bool, Option("--stdio", help="For java and cpp: no gRPC, so only a compiler is needed.")
    ] = False,
    search: Annotated[
        bool, Option("--search", help="Start from a bot that looks ahead by playing deals out.")
    ] = False,
) -> None:
    """Write a starter bot that already plays."""
    from ...bots.starters import new_project

    name = new_project(language, folder, stdio=stdio, search=search)
    bot = str(folder) if len(folder.parts) > 1 else f"./{folder}"
    show(f"{name} is in {folder}. Its README.md says which file to edit. Next:")
    show(f"  {command_line(None, 'check', bot)}")
    show(f"  {command_line(None, 'match', bot, 'greedy')}")
