"""Reading a roster as spreadsheets save it, and writing the file of its tokens."""

import csv
import io
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from sedma.v1.entrants_pb2 import Credentials

from ..errors import InputError
from ..events.toml_file import MAX_FILE_BYTES
from ..file_kinds import FileKind, require_kind_of_data
from ..text import clean_name, name_from, printable, spelling_of_name
from .entrants import MAX_IMPORT
from .spreadsheets import to_csv

_SEPARATORS = ",;\t|"
_LATEST_HEADER_ROW = 20
_MOST_COLUMNS_LISTED = 40
# The file of tokens that an import writes is a roster too, and the server must not store those.
_TOKEN_COLUMN, _LINK_COLUMN = "token", "personal link"
_TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|average|mean|count|celkem|celkový součet|(?:mezi)?součet"
    r"|průměr|počet|spolu|gesamt|summe)(?: (?:of )?(?:students|entrants|studentů|žáků))?"
    r"(?:\s*[:=].*|[\s(]+\d.*)?",
    re.IGNORECASE,
)
_CODE_FENCE = "```"
_CHOSEN = "you chose so"
_FIGURE = re.compile(r"[\d\s.,%+-]*")


class NameColumnError(InputError):
    """The roster lacks the column that should hold the names."""


class _Line(NamedTuple):
    number: int
    cells: list[str]
    follows_gap: bool

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Row:
    line: int
    name: str
    details: dict[str, str]
    left_out: str = ""
    """This says why the row is not to become an entrant."""


@dataclass(frozen=True)
class Roster:
    file_name: str
    separator: str
    rows: list[Row]

    @property
    def entrants(self) -> dict[str, dict[str, str]]:
        """Each entrant's other columns by its name, without the rows that are left out."""
        taken: dict[str, Row] = {}
        for row in self.rows:
            if not row.left_out and (first := taken.setdefault(row.name.casefold(), row)) != row:
                raise InputError(
                    f"{self.file_name}, line {row.line}: {row.name!r} is on line {first.line} too"
                )
        if not taken:
            raise InputError(f"{self.file_name} has no entrants under its header")
        return {row.name: row.details for row in taken.values()}

    def choosing(self, *, keep: Iterable[str], skip: Iterable[str]) -> Self:
        """Overrule the reader about the rows with these names."""
        known = {row.name.casefold() for row in self.rows if row.name}
        reasons = {}
        for names, reason in ((keep, ""), (skip, _CHOSEN)):
            for name in map(spelling_of_name, names):
                if name.casefold() not in known:
                    raise InputError(f"{self.file_name} has no row with the name {name[:64]!r}")
                reasons[name.casefold()] = reason
        rows = [replace(r, left_out=reasons.get(r.name.casefold(), r.left_out)) for r in self.rows]
        return replace(self, rows=rows)

    def with_only(self, lines: Container[int]) -> Self:
        """Take the named rows on these lines, and leave out all others."""
        rows = [
            replace(row, left_out="" if row.name and row.line in lines else row.left_out or _CHOSEN)
            for row in self.rows
        ]
        return replace(self, rows=rows)


def read_roster(path: Path, name_columns: Sequence[str]) -> Roster:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(printable(f"cannot read {path}: {error.strerror}")) from None
    return RosterFile(str(path), data).read(name_columns)


class RosterFile:
    def __init__(self, name: str, data: bytes) -> None:
        self._name = printable(name)
        require_kind_of_data(name, data, FileKind.ROSTER)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{self._name} is larger than {MAX_FILE_BYTES >> 20} MiB")
        try:
            self._text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{self._name} is not UTF-8 text; save it as CSV UTF-8") from None

    def columns(self, name_columns: Sequence[str] = ()) -> list[str]:
        """Return the headings that the names could be under."""
        headings = self._header(name_columns)[0].cells
        return [heading for heading in headings if heading][:_MOST_COLUMNS_LISTED]

    def read(self, name_columns: Sequence[str]) -> Roster:
        """Read the rows. Each one's name is its cells in `name_columns`, joined by spaces."""
        header, separator = self._header(name_columns)
        headings = list(map(_folded, header.cells))
        if missing := [column for column in name_columns if _folded(column) not in headings]:
            found = ", ".join(repr(column[:40]) for column in self.columns(name_columns))
            raise NameColumnError(
                f"{self._name} has no column headed {missing[0][:64]!r}; its columns are {found}"
            )
        places = {heading: at for at, heading in enumerate(headings)}
        if twice := [each for at, each in enumerate(headings) if each and places[each] != at]:
            raise InputError(
                f"{self._name}, line {header.number}: two columns are headed {twice[0]!r}"
            )
        # Strictly, since a quote that is never closed would swallow the entrants after it.
        lines = self._lines(separator, strict=True)
        below = (
            each for each in lines if each.number > header.number and each.cells != header.cells
        )
        body = list(islice(below, 2 * MAX_IMPORT + 1))
        if len(body) > 2 * MAX_IMPORT:
            raise InputError(f"{self._name} is too long: a roster has at most {MAX_IMPORT:,} rows")
        names_at, notes_from = [places[_folded(each)] for each in name_columns], _notes_from(body)
        rows = []
        for at, line in enumerate(body):
            try:
                rows.append(_row(line, header.cells, names_at, is_note=at >= notes_from))
            except InputError as error:
                raise InputError(f"{self._name}, line {line.number}: {error}") from None
        return Roster(self._name, separator, rows)

    def _header(self, name_columns: Sequence[str]) -> tuple[_Line, str]:
        """The header is the first row to have a name column, or else the first that is wide."""
        tops = {each: list(islice(self._lines(each), _LATEST_HEADER_ROW)) for each in _SEPARATORS}
        wanted = set(map(_folded, name_columns))
        found = [
            (line, separator)
            for separator, lines in tops.items()
            for line in lines
            if not wanted.isdisjoint(map(_folded, line.cells))
        ]
        if found:
            return min(found, key=lambda each: (each[0].number, -len(each[0].cells)))
        separator = max(tops, key=lambda each: sum(line.filled > 1 for line in tops[each]))
        if not (lines := tops[separator]):
            raise InputError(f"{self._name} is empty")
        widest = max(line.filled for line in lines)
        return next(line for line in lines if 2 * line.filled > widest), separator

    def _lines(self, separator: str, *, strict: bool = False) -> Iterator[_Line]:
        file = io.StringIO(self._text, newline=None)
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
        number, follows_gap = 1, False
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells) and not cells[0].startswith(_CODE_FENCE):
                    yield _Line(number, cells, follows_gap)
                number, follows_gap = reader.line_num + 1, not any(cells)
        except csv.Error as error:
            raise InputError(
                f"{self._name} cannot be read as CSV: {error}; check the quotes on line {number}"
            ) from None


def _folded(heading: str) -> str:
    return spelling_of_name(heading).casefold()


def _notes_from(body: Sequence[_Line]) -> int:
    """Find the lone cells that end the file, after a gap below a table whose rows all have more."""
    end = len(body)
    while end and body[end - 1].filled == 1:
        end -= 1
    if not end or any(line.filled == 1 for line in body[:end]):
        return len(body)
    return next((at for at in range(end, len(body)) if body[at].follows_gap), len(body))


def _row(line: _Line, headings: Sequence[str], names_at: Sequence[int], *, is_note: bool) -> Row:
    cells = line.cells
    name = spelling_of_name(" ".join(cells[at] for at in names_at if at < len(cells)))
    details = {
        heading or f"column {at + 1}": cell
        for at, (heading, cell) in enumerate(zip(headings, cells, strict=False))
        if [at] != names_at
        and (heading or cell)
        and heading.casefold() not in (_TOKEN_COLUMN, _LINK_COLUMN)
    }
    # The word may also stand in another column, with a figure or nothing where the name would be.
    label = next(filter(None, cells)) if _FIGURE.fullmatch(name) else name
    if is_note or _TOTAL.fullmatch(label):
        reason = f"{label[:40]!r} looks like {'a note' if is_note else 'a total'}"
        return Row(line.number, name and name_from(name, ""), details, reason)
    if any(cells[len(headings) :]):
        raise InputError("it has more cells than the header; put quotes around its text")
    return Row(line.number, clean_name(name), details)


def columns_of(rows: Iterable[Mapping[str, str]]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def tokens_csv(
    credentials: Iterable[Credentials], details: Mapping[str, Mapping[str, str]], separator: str
) -> str:
    """Make a row for each entrant, with its other columns, from which to mail it its link."""
    columns = columns_of(details.values())
    rows = [[e.name, e.token, *map(details[e.name].get, columns), e.link] for e in credentials]
    return to_csv([["name", _TOKEN_COLUMN, *columns, _LINK_COLUMN], *rows], separator)
