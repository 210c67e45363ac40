from typing import Annotated

from typer import Argument, Option

from .. import options
from ..connection import connect_as_token_holder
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
    """Show what your uploaded bot printed, in the pairings that are over."""
    log = None
    with connect_as_token_holder(data) as client:
        found = client.logs(tournament, pairing, entrant)
        if is_json:
            show_json({"logs": list(found)})
            return
        for log in found:
            show(f"== {log.tournament} {log.pairing} {log.process}")
            show_lines(log.text.splitlines())
    if log is None:
        say("The bot has printed nothing in a pairing that is over.")
        say("If it forfeited a match, the server's pages say why, under its name.")
