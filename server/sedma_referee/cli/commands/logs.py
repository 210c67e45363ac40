import os
from typing import Annotated

from typer import Argument, Option

from .. import options
from ..connection import connect_as_token_holder, open_source
from ..output.terminal import say, show, show_json, show_lines


def logs(
    tournament: Annotated[
        str,
        Argument(
            metavar="[TOURNAMENT]",
            help="Its id or name; by default the newest that the bot is in.",
            show_default=False,
        ),
    ] = "",
    pairing: Annotated[
        str, Option(metavar="KEY", help="Only this pairing, such as r2-p1.", show_default=False)
    ] = "",
    entrant: options.Entrant = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Show what bots printed: all in the data folder, or with a token your upload's."""
    log = None
    opened = connect_as_token_holder if os.environ.get("SEDMA_TOKEN") else open_source
    with opened(data) as source:
        found = source.logs(tournament, pairing, entrant)
        if is_json:
            show_json({"logs": list(found)})
            return
        for log in found:
            show(f"== {log.tournament} {log.pairing} {log.process}")
            show_lines(log.text.splitlines())
    if log is None:
        say("Nothing was printed. On a server, only the pairings that are over are shown.")
        say("If a bot forfeited a match, its replay says why.")
