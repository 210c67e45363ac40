from typing import Annotated

import typer
from typer import Argument


def bridge(
    command: Annotated[list[str], Argument(metavar="-- COMMAND", help="A stdio program.")],
) -> None:
    """Connect a stdio program to the server at SEDMA_ADDRESS."""
    from ...launch.bridge import run_bridge

    raise typer.Exit(run_bridge(command))
