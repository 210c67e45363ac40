"""`sedma organisers`: who organises beside the admin."""

from typing import Annotated

from typer import Argument

from .. import options
from ..connection import connect
from ..options import DataOrServer, Json
from ..output.terminal import show, show_json, show_table
from .entrants import show_token

app = options.new_app("Manage a server's co-organisers.")

_Name = Annotated[str, Argument(metavar="NAME", help="The co-organiser.")]


@app.command()
def add(name: _Name, is_json: Json = False, data: DataOrServer = None) -> None:
    """Add a co-organiser, and print its token, this once."""
    with connect(data) as client:
        show_token(client.add_organiser(name), is_json)


@app.command("list")
def list_(is_json: Json = False, data: DataOrServer = None) -> None:
    """List the co-organisers."""
    with connect(data) as client:
        organisers = client.organisers()
    if is_json:
        show_json({"organisers": organisers})
    else:
        show_table(["Co-organiser", "Added"], [(each.name, each.created_at) for each in organisers])


@app.command()
def remove(name: _Name, data: DataOrServer = None) -> None:
    """Remove a co-organiser. Its token stops working at once."""
    with connect(data) as client:
        client.remove_organiser(name)
    show(f"{name} is no longer a co-organiser.")
