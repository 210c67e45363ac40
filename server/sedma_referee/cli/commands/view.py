"""`sedma view`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ...errors import InputError
from .. import options
from ..options import DEFAULT_DATA
from ..output.terminal import show, start_logging

if TYPE_CHECKING:
    from ...store import Database


def view(
    records_file: Annotated[
        Path | None,
        Argument(metavar="[RECORDS_FILE]", help="Show this file, and not the data folder."),
    ] = None,
    web: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="Port 0 takes any. [default: 127.0.0.1:7771]"),
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Let other machines look, with no token or TLS.")
    ] = False,
    data: options.Data = DEFAULT_DATA,
) -> None:
    """Show standings and replays in a browser."""
    from ...operations.event_loop import run_referee
    from ..addresses import Address

    start_logging(None, as_json=False)
    address = None if web is None else Address.parse("--web", web, may_be_public=True)
    if address and not (insecure or address.is_loopback):
        raise InputError(f"--web {web} would show every result to other machines; add --insecure")
    with _opened(records_file, data) as database:
        run_referee(_show(database, (address.host, address.port) if address else None))


@contextlib.contextmanager
def _opened(records_file: Path | None, data: Path) -> Iterator[Database]:
    import tempfile

    from ...director.locks import pause_abandoned
    from ...operations.records_file import store_records
    from ...store.database import FILE_NAME, Database

    if records_file and records_file.name == FILE_NAME:
        records_file = records_file.parent
    if records_file is None or records_file.is_dir():
        with Database(records_file or data) as database:
            pause_abandoned(database)
            yield database
        return
    with (
        tempfile.TemporaryDirectory(prefix="sedma-view-") as folder,
        Database(Path(folder), create=True) as database,
    ):
        store_records(database, records_file)
        yield database


async def _show(database: Database, address: tuple[str, int] | None) -> None:
    import asyncio

    from ...operations import Access, Dispatcher, ResultOperations
    from ...operations.event_loop import on_stop_signal
    from ...web import Site, serve_pages

    stop = asyncio.Event()
    on_stop_signal(stop.set)
    async with serve_pages(
        Dispatcher(Access(), ResultOperations(database)), Site(), address, None
    ) as url:
        show(f"Pages: {url}")
        show("Press Ctrl-C to stop.")
        await stop.wait()
