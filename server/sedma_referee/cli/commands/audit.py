"""`sedma audit`: who did what, and when."""

from itertools import islice
from typing import Annotated

from typer import Option

from ..connection import open_source
from ..options import DataOrServer, Json
from ..output.terminal import show_json, show_table


def audit(
    last: Annotated[int, Option(min=0, help="How many entries to show; 0 for all.")] = 50,
    is_json: Json = False,
    data: DataOrServer = None,
) -> None:
    """Show who changed what, newest first."""
    from ...operations.audit import action_text, actor_text

    with open_source(data) as source:
        entries = list(islice(source.audit_log(), last or None))
    if is_json:
        show_json({"entries": entries})
        return
    rows = [
        (e.time, actor_text(e), action_text(e), e.tournament, e.entrant, e.details) for e in entries
    ]
    show_table(["When", "Who", "What", "Tournament", "Entrant", "Details"], rows)
