from pathlib import Path
from typing import Annotated

from typer import Argument

from .. import options
from ..output.terminal import show, warn


def backup(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that is new or empty.")],
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Copy a store, even while it is in use, into a new data folder."""
    from ...operations.backup import back_up

    for warning in back_up(data, folder):
        warn(warning)
    show(f"Copied. Every result reads back. To use the copy, give any command --data {folder}")
