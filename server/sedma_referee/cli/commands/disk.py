"""`sedma disk`: what takes the space in a data folder."""

from dataclasses import asdict, astuple
from typing import Annotated

from typer import Option

from .. import options
from ..output.terminal import show, show_json, show_table


def disk(
    top: Annotated[
        int, Option(min=0, help="How many tournaments and entrants to show; 0 for all.")
    ] = 10,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Show what takes the space in the data folder."""
    from ...operations.disk_usage import disk_usage
    from ...operations.local_store import open_store
    from ...text import format_bytes

    with open_store(data) as store:
        usage = disk_usage(store.reader.database)
    if is_json:
        show_json(asdict(usage))
        return
    show_table(["Part", ">Size"], [(name, format_bytes(n)) for name, n in usage.parts.items()])
    for headings, shares in (
        (["Tournament", ">Records", ">Logs"], usage.tournaments),
        (["Entrant", ">Practices", ">Their logs", ">Uploads", ">Builds"], usage.entrants),
    ):
        if shares:
            rows = (astuple(share)[: len(headings)] for share in shares[: top or None])
            show("")
            show_table(headings, [(name, *map(format_bytes, sizes)) for name, *sizes in rows])
    show("")
    show(f"{format_bytes(sum(usage.parts.values()))} in all; {format_bytes(usage.free)} free.")
