"""`sedma join`: take up an invitation without a browser."""

from typing import Annotated

from typer import Argument

from ..connection import connect
from ..options import DataOrServer, Json
from ..output.terminal import say
from .entrants import show_token


def join(
    link: Annotated[str, Argument(metavar="LINK", help="The invitation's link, or its code.")],
    name: Annotated[
        str, Argument(metavar="NAME", help="Your name or your team's, for all to see.")
    ],
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    """Become an entrant of the server at SEDMA_ADDRESS, and print your token, this once."""
    with connect(data) as client:
        joined = client.join(link, name)
    show_token(joined.credentials, is_json)
    if joined.waiting:
        say("The token will work once the organiser has approved you.")
