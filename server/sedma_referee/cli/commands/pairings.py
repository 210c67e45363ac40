from .. import options
from ..connection import open_source
from ..output import tables
from ..output.terminal import show_json


def pairings(
    tournament: options.NewestTournament = "",
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """List a tournament's pairings, with their keys and scores."""
    with open_source(data) as source:
        found = list(source.pairings(tournament))
    if is_json:
        show_json({"pairings": found})
    else:
        tables.show_pairings(found)
