"""Reading a roster as spreadsheets save it."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..events.toml_file import MAX_FILE_BYTES, read_text
from ..file_kinds import FileKind, require_kind
from ..text import clean_name

_SEPARATORS = ",;\t|"
_LATEST_HEADER_LINE = 20
# The file of tokens that an import writes is a roster too, and the server must not store those.
_NEVER_SENT = "token"

Row = tuple[int, list[str]]
"""A row is its line number and its cells."""


def read_roster(path: Path, name_column: str) -> tuple[dict[str, dict[str, str]], str]:
    """Return each entrant's other columns by its name, and the file's separator."""
    require_kind(path, FileKind.ROSTER)
    text = read_text(path)
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
    try:
        headings, rows, separator = _table(path, text, name_column.strip().casefold())
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from None
    names_at = [heading.casefold() for heading in headings].index(name_column.strip().casefold())
    roster: dict[str, dict[str, str]] = {}
    lines: dict[str, int] = {}
    for line, cells in rows:
        try:
            if any(cells[len(headings) :]):
                raise InputError("it has more cells than the header; put quotes around its text")
            name = clean_name(cells[names_at] if names_at < len(cells) else "")
            if lines.setdefault(name.casefold(), line) != line:
                raise InputError(f"{name!r} is on line {lines[name.casefold()]} too")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        roster[name] = {
            heading or f"column {at + 1}": cell
            for at, (heading, cell) in enumerate(zip(headings, cells, strict=False))
            if at != names_at and (heading or cell) and heading.casefold() != _NEVER_SENT
        }
    if not roster:
        raise InputError(f"{path} has no entrants under its header")
    return roster, separator


def _table(path: Path, text: str, name_column: str) -> tuple[list[str], list[Row], str]:
    """The header is the first row to have the name column, under whichever separator gives one."""
    found = []
    for separator in _SEPARATORS:
        for line, cells in _rows(text, separator):
            if name_column in map(str.casefold, cells):
                found.append((line, -len(cells), _SEPARATORS.index(separator), cells))
            if name_column in map(str.casefold, cells) or line > _LATEST_HEADER_LINE:
                break
    if not found:
        raise InputError(
            f"{path} has no column headed {name_column!r}; add one, or choose with --name-column"
        )
    header_line, _, at, headings = min(found)
    named = [heading.casefold() for heading in headings if heading]
    if twice := next((heading for heading in named if named.count(heading) > 1), None):
        raise InputError(f"{path}, line {header_line}: two columns are headed {twice!r}")
    # Strictly, since a quote that is never closed would swallow the entrants after it.
    rows = _rows(text, _SEPARATORS[at], strict=True)
    below = [row for row in rows if row[0] > header_line and row[1] != headings]
    return headings, below, _SEPARATORS[at]


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[Row]:
    file = io.StringIO(text)
    reader, line = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"{error}; check the quotes on line {line}") from None
