from typing import Annotated

from typer import Argument

from .. import options
from ..connection import open_source
from ..output.terminal import written_to


def export(
    tournament: Annotated[
        str,
        Argument(
            metavar="[TOURNAMENT]", help="Its id or name; by default all.", show_default=False
        ),
    ] = "",
    output: options.Output = None,
    data: options.DataOrServer = None,
) -> None:
    """Write out records as JSON Lines, a match a line."""
    from ...operations.local_store import export_lines

    with open_source(data) as source, written_to(output) as file:
        file.writelines(export_lines(source, tournament))
