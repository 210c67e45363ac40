from typing import Annotated

from typer import Option

from ...errors import InputError
from .. import options
from ..connection import open_source
from ..output.terminal import show, show_json, show_table, warn, written_to


def grades(
    tournament: options.NewestTournament = "",
    is_json: options.Json = False,
    is_csv: options.Csv = False,
    separator: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Write CSV with comma, tab, or semicolon, which also gives decimal commas.",
        ),
    ] = None,
    output: options.CsvOutput = None,
    data: options.DataOrServer = None,
) -> None:
    """Show a result for everyone on the roster, and who has passed."""
    from ...operations import grade_tables

    is_csv = is_csv or output is not None or separator is not None
    if is_json and is_csv:
        raise InputError("choose one of --json and --csv")
    separator = grade_tables.separator_named("," if separator is None else separator)
    with open_source(data) as source:
        response = source.grades(tournament)
    if is_json:
        show_json(response)
    elif is_csv:
        # Without the byte-order mark, Excel misreads accents.
        with written_to(output, "utf-8-sig") as file:
            file.write(grade_tables.grades_csv(response, separator))
    else:
        headings, *rows = grade_tables.grade_rows(response)
        show_table(headings, rows)
        show()
        show(" ".join(grade_tables.grade_remarks(response)))
    if warning := grade_tables.provisional_warning(response):
        warn(warning)
