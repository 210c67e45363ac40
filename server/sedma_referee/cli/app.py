"""Every command, in the order in which help lists them."""

from __future__ import annotations

from typing import Annotated

import typer

from .. import __version__
from . import authoring, play, results
from .commands import check, entrants, serve, submissions, tournaments, view
from .options import new_app

app = new_app("A referee for Sedma bots. Begin with: sedma demo")

for command in (
    play.demo,
    play.match,
    play.run,
    authoring.new,
    check.check,
    authoring.practice,
    submissions.submit,
    submissions.logs,
    authoring.bridge,
    results.standings,
    results.pairings,
    results.replay,
    view.view,
    results.export,
    results.verify,
    results.disqualify,
    results.void,
    serve.serve,
    serve.backup,
):
    # What follows the program's name in `sedma bridge` is the program's.
    is_wrapper = command is authoring.bridge
    app.command(context_settings={"allow_interspersed_args": not is_wrapper})(command)
app.add_typer(entrants.app, name="entrants")
app.add_typer(submissions.app, name="submissions")
app.add_typer(tournaments.app, name="tournaments")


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
