import contextlib
from time import monotonic
from typing import Annotated

import typer
from typer import Argument, Option

from ...text import format_duration
from .. import options
from ..connection import data_folder
from ..output.progress import progress_display
from ..output.terminal import show_json, warn
from ..stored_matches import first_records, is_records_file, record_in_file

_INTERRUPTED = 130


def analyse(
    what: Annotated[
        str,
        Argument(
            metavar="[MATCH|TOURNAMENT|FILE]",
            help="A match, a tournament or a records file; by default the newest tournament.",
            show_default=False,
        ),
    ] = "",
    match: Annotated[
        str,
        Argument(
            metavar="[MATCH]", help="A match's id in FILE; by default all.", show_default=False
        ),
    ] = "",
    entrant: Annotated[
        str, Option(metavar="NAME", help="Judge only this entrant's moves.", show_default=False)
    ] = "",
    matches: Annotated[int | None, Option(min=1, help="Only the first so many matches.")] = None,
    top: Annotated[int, Option(min=0, help="How many mistakes to list. JSON has all.")] = 10,
    json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """Find the moves that lost most, and what was better."""
    from ...analysis.report import Report
    from ...operations.analysis import judge_records, with_entrant
    from ..output.analysis import Source, report_json, show_report

    if match:
        records = [record_in_file(what, match)]
    else:
        records = first_records(what, None if entrant else matches, data)
    if entrant:
        entrant, records = with_entrant(records, entrant)
    records = records[:matches]

    report, deals, began = Report(), sum(len(each.deals) for each in records), monotonic()
    with (
        contextlib.suppress(KeyboardInterrupt),
        progress_display() as show_progress,
        contextlib.closing(judge_records(records, entrant)) as judged,
    ):
        for deal in judged:
            report.add(*deal)
            done = report.deals
            left = format_duration(max(1, round((monotonic() - began) * (deals / done - 1))))
            text = f"{done:,} of {deals:,} deals, about {left} left; Ctrl-C reports on these"
            show_progress(done, deals, text)
    if json:
        show_json(report_json(report))
    else:
        is_file = is_records_file(what)
        show_report(report, Source(what, None) if is_file else Source("", data_folder(data)), top)
    if report.deals < deals:
        warn(f"stopped after {report.deals:,} of {deals:,} deals")
        raise typer.Exit(_INTERRUPTED)
