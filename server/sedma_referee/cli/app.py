"""Every command, in the order in which help lists them."""

import importlib
from typing import Annotated

import typer

from .. import __version__
from .options import new_app

# Each is the function of that name in the file of that name under commands/.
_COMMANDS = """
    demo match run play
    new check ask diff join practice submit logs bridge
    standings grades pairings replay analyse view export publish verify disqualify void
    serve backup disk audit
"""
_GROUPS = ("league", "entrants", "invitations", "organisers", "submissions", "tournaments")


def build_app(asked: str = "") -> typer.Typer:
    """Return the app. If `asked` names a command it has only that one, since all load slowly."""
    app = new_app("A referee for Sedma bots. Begin with: sedma demo")
    app.callback()(_options)
    names = [*_COMMANDS.split(), *_GROUPS]
    for name in [asked] if asked in names else names:
        module = importlib.import_module(f".commands.{name}", __package__)
        if name in _GROUPS:
            app.add_typer(module.app, name=name)
        else:
            # What follows the program's name in `sedma bridge` is the program's.
            settings = {"allow_interspersed_args": name != "bridge"}
            app.command(context_settings=settings)(getattr(module, name))
    return app


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"sedma {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass
