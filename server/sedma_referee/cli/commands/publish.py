from typing import Annotated

from typer import Option

from ...text import count
from .. import options
from ..connection import open_source
from ..output.terminal import show


def publish(
    tournament: options.TournamentId,
    output: options.OutputFolder,
    replays: Annotated[
        int | None,
        Option(metavar="N", min=0, help="Give at most this many matches a replay. [default: 1000]"),
    ] = None,
    data: options.DataOrServer = None,
) -> None:
    """Write a tournament's standings, replays and records as a site that needs no server."""
    import asyncio

    from ...operations.publishing import open_to_publish
    from ...web.publishing import USUAL_REPLAYS, write_site
    from ...web.static_site import StaticSite

    with open_source(data) as source, open_to_publish(source, tournament) as (reader, id_):
        site = StaticSite(reader, id_, USUAL_REPLAYS if replays is None else replays)
        asyncio.run(write_site(site, output))
    some = f", {site.replays:,} of them with a replay" if site.replays < site.matches else ""
    played = count(site.matches - site.set_aside, "match", "matches")
    aside = f" and {site.set_aside:,} more set aside" if site.set_aside else ""
    show(f"Published {played}{aside}{some}. Open {output / 'index.html'}")
