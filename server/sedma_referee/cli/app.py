"""Every command, in the order in which help lists them."""

import importlib
from typing import Annotated

import typer

from .. import __version__
from .options import new_app

app = new_app("A referee for Sedma bots. Begin with: sedma demo")

# Each is the function of that name in the file of that name under commands/.
_COMMANDS = """
    demo match run
    new check practice submit logs bridge
    standings pairings replay view export verify disqualify void
    serve backup
"""

for name in _COMMANDS.split():
    command = getattr(importlib.import_module(f".commands.{name}", __package__), name)
    # What follows the program's name in `sedma bridge` is the program's.
    app.command(context_settings={"allow_interspersed_args": name != "bridge"})(command)
for name in ("entrants", "submissions", "tournaments"):
    app.add_typer(importlib.import_module(f".commands.{name}", __package__).app, name=name)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"sedma {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass
