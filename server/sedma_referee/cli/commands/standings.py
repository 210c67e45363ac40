import contextlib
import gc
import os
from collections.abc import Iterator

from ...errors import InputError
from .. import options
from ..connection import open_source
from ..output import tables
from ..output.terminal import show, show_json, written_to


def standings(
    tournament: options.NewestTournament = "",
    is_json: options.Json = False,
    is_csv: options.Csv = False,
    output: options.CsvOutput = None,
    data: options.DataOrServer = None,
) -> None:
    """Show a tournament's standings."""
    from ...operations.spreadsheets import standings_csv

    if is_json and (is_csv or output):
        raise InputError("choose one of --json and --csv")
    with _tuned_for_one_table(), open_source(data) as source:
        response = source.standings(tournament)
    if is_json:
        show_json(response)
    elif is_csv or output:
        # Without the byte-order mark, Excel misreads accents.
        with written_to(output, "utf-8-sig") as file:
            file.write(standings_csv(response))
    else:
        tables.show_tournament(response.tournament)
        show()
        tables.show_standings(response)
        show()
        tables.show_commitment_and_secret(response.tournament)


@contextlib.contextmanager
def _tuned_for_one_table() -> Iterator[None]:
    """Large standings make many objects and no garbage, and gain nothing from NumPy's threads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
