from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...errors import InputError
from .. import options
from ..connection import open_source
from ..output.terminal import require_writable, say, written_to
from ..stored_matches import is_records_file


def export(
    tournament: Annotated[
        str,
        Argument(
            metavar="[TOURNAMENT]",
            help="Its id or name; by default all. With --examples, also a records file.",
            show_default=False,
        ),
    ] = "",
    output: options.Output = None,
    examples: Annotated[
        Path | None,
        Option(metavar="FILE.npz", help="Write every move as NumPy arrays to train on instead."),
    ] = None,
    data: options.DataOrServer = None,
) -> None:
    """Write out records as JSON Lines, a match a line."""
    from ...operations.local_store import export_lines

    if examples is None:
        with open_source(data) as source, written_to(output) as file:
            file.writelines(export_lines(source, tournament))
    elif output is None:
        _export_examples(tournament, examples, data)
    else:
        raise InputError("--examples names the file to write, so leave out --output")


def _export_examples(tournament: str, path: Path, data: Path | None) -> None:
    from ...operations.local_store import exported_records
    from ...records import read_records
    from ...training.examples_file import write_examples

    if path.suffix.lower() != ".npz":
        raise InputError(f"--examples names the file to write, which must end in .npz, not {path}")
    require_writable(path)
    if is_records_file(tournament):
        moves = write_examples(read_records(tournament), path)
    else:
        with open_source(data) as source:
            moves = write_examples(exported_records(source, tournament), path)
    say(f"Wrote {moves:,} moves to {path}.")
