"""CSV that a spreadsheet opens with every name as text, and never as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from sedma.v1.tournaments_pb2 import GetStandingsResponse

from ..table import FaultKind

_FIELDS = (
    *("rank", "name", "matches", "wins", "losses", "forfeits", "excused", "game_point_difference"),
    *("elo", "elo_low", "elo_high", "think_mean_ms", "think_worst_ms"),
    *("points", "buchholz", "byes", "disqualified", "on_honour"),
)
_LAST_FIELDS = ("decided_by", "disqualified_reason", "provisional")
# A spreadsheet that expects another separator begins a new cell in the middle of ours.
_FORMULA_START = re.compile(r"^(?=[\t\r\n]| *[=+\-@])|(?<=[,;\t\r\n])(?=[=+\-@])")


def to_csv(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    """Semicolons come with decimal commas, as a spreadsheet that expects the one does the other."""
    text, decimal_mark = io.StringIO(), "," if separator == ";" else "."
    cells = ([_cell(value, decimal_mark) for value in row] for row in rows)
    csv.writer(text, delimiter=separator).writerows(cells)
    return text.getvalue()


def standings_csv(response: GetStandingsResponse) -> str:
    lines = response.standings
    names = [line.name for line in lines]
    extras = list(dict.fromkeys(detail.column for line in lines for detail in line.details))
    headings = [*_FIELDS, *(f"forfeits_{kind}" for kind in FaultKind)]
    taken = [*headings, *_LAST_FIELDS]
    headings += [f"roster {column}" if column.lower() in taken else column for column in extras]
    headings += [f"wins against {name}" for name in names]
    rows: list[Sequence[object]] = [[*headings, *_LAST_FIELDS]]
    reasons = {each.name: each.disqualified_reason for each in response.tournament.entrants}
    for line in lines:
        cells = {field: getattr(line, field) for field in _FIELDS}
        if not line.HasField("points"):
            cells |= {"points": None, "buchholz": None}
        if not line.rated:
            cells |= {"elo": None, "elo_low": None, "elo_high": None}
        details = {detail.column: detail.value for detail in line.details}
        wins = {opponent.name: opponent.wins for opponent in line.opponents}
        forfeits = [line.forfeits_by_kind.get(kind, 0) for kind in FaultKind]
        row = [*cells.values(), *forfeits, *map(details.get, extras), *map(wins.get, names)]
        rows.append([*row, line.decided_by, reasons.get(line.name), response.provisional])
    return to_csv(rows)


def _cell(value: object, decimal_mark: str) -> object:
    if isinstance(value, str):
        return _FORMULA_START.sub("'", value)
    return str(round(value, 3)).replace(".", decimal_mark) if isinstance(value, float) else value
