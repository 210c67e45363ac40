from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...errors import InputError
from .. import options
from ..output.terminal import show, start_logging


def view(
    records_file: Annotated[
        Path | None,
        Argument(metavar="[RECORDS_FILE]", help="Show this file, and not the data folder."),
    ] = None,
    web: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT",
            help="The address of the pages. Port 0 picks one. [default: 127.0.0.1:7771]",
        ),
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Let other machines look, with no token or TLS.")
    ] = False,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Show standings and replays in a browser."""
    import asyncio

    from ...operations import Access, Dispatcher
    from ...operations.analysis import AnalysisQueue
    from ...operations.event_loop import on_stop_signal, run_referee
    from ...operations.local_store import open_store, open_store_or_records
    from ...web import Site, serve_pages
    from ..flags import Address

    start_logging(None, as_json=False)
    address = None if web is None else Address.parse("--web", web, may_be_public=True)
    if address and not (insecure or address.is_loopback):
        raise InputError(f"--web {web} would show every result to other machines; add --insecure")

    is_for_owner = address is None or address.is_loopback

    async def show_pages(dispatcher: Dispatcher) -> None:
        stop = asyncio.Event()
        on_stop_signal(stop.set)
        host_and_port = (address.host, address.port) if address else None
        site = Site(analyses=AnalysisQueue(only_when_idle=not is_for_owner))
        async with serve_pages(dispatcher, site, host_and_port, None) as url:
            show(f"Pages: {url}")
            show("Press Ctrl-C to stop.")
            await stop.wait()

    with open_store_or_records(records_file) if records_file else open_store(data) as store:
        store.reader.shows_all_notes = is_for_owner
        run_referee(show_pages(Dispatcher(Access(), store.reader)))
