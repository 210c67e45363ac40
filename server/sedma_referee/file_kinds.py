"""Telling which kind of file a user has named, when a command needs another."""

import enum
import os
import re
from pathlib import Path

from .errors import InputError
from .text import printable

_HEAD_BYTES = 1 << 16


class FileKind(enum.Enum):
    """Each value is the kind's name in a message, and what to do with such a file."""

    EVENT = "an event file", "sedma run plays it"
    RECORDS = "a records file", "sedma verify, sedma replay and sedma view read it"
    POSITIONS = "a file of positions", "sedma ask BOT FILE tests a bot with it"
    ROSTER = "a CSV file", "sedma entrants import reads a roster"
    MANIFEST = "a bot's bot.toml", "sedma match and sedma check take its folder"
    PROGRAM = "a program", "sedma match and sedma check take a bot"
    STORE = "a database", "name a store's folder with --data, and sedma export writes its records"
    SPREADSHEET = "a spreadsheet", "for sedma entrants import, save it as CSV UTF-8"
    DOCUMENT = "a PDF or word processor document", "save what it says as plain text"
    ARCHIVE = "an archive", "unpack it first"


_BY_START = {
    b"SQLite format 3\0": FileKind.STORE,
    b"\x7fELF": FileKind.PROGRAM,
    b"#!/": FileKind.PROGRAM,
    b"%PDF-": FileKind.DOCUMENT,
    b"{\\rtf": FileKind.DOCUMENT,
}
# Zip, gzip, xz, zstd, and Microsoft's older container. Office files are such archives too.
_ARCHIVE_STARTS = (b"PK\3\4", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"\xd0\xcf\x11\xe0")
_ARCHIVES_BY_SUFFIX = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), FileKind.SPREADSHEET),
    **dict.fromkeys((".docx", ".doc", ".odt", ".pages"), FileKind.DOCUMENT),
    **dict.fromkeys((".jar", ".pyz"), FileKind.PROGRAM),
}
_TEXTS_BY_SUFFIX = {
    ".toml": FileKind.EVENT,
    **dict.fromkeys((".csv", ".tsv"), FileKind.ROSTER),
    **dict.fromkeys((".py", ".js", ".ts", ".pl", ".rb", ".sh"), FileKind.PROGRAM),
}
_RECORD = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*\{(?=.*"format" ?:)(?=.*"(seats|deals)" ?:)', re.M)
_EVENT_TABLE = re.compile(rb"^\[\[(bots|stages)\]\]", re.M | re.I)
_POSITION_TABLE = re.compile(rb"^(?:\xef\xbb\xbf)?\[\[positions\]\]", re.M | re.I)


def require_kind(path: str | os.PathLike[str], wanted: FileKind) -> None:
    """Refuse a file that is plainly of another kind. Any other mistake is left to its reader."""
    _require(os.fspath(path), kind_of(Path(path)), wanted)


def require_kind_of_data(file_name: str, data: bytes, wanted: FileKind) -> None:
    """Do as `require_kind` does, for a file that has been read or received already."""
    _require(file_name, _kind_of_head(Path(file_name), data[:_HEAD_BYTES]), wanted)


def _require(file_name: str, found: FileKind | None, wanted: FileKind) -> None:
    if found is not None and found is not wanted:
        name, advice = found.value
        needed = "a bot" if wanted is FileKind.PROGRAM else wanted.value[0]
        raise InputError(printable(f"{file_name} is {name}, not {needed}; {advice}"))


def kind_of(path: Path) -> FileKind | None:
    # What is read from a pipe would be lost to the file's own reader.
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with path.open("rb") as file:
        return _kind_of_head(path, file.read(_HEAD_BYTES))


def _kind_of_head(path: Path, head: bytes) -> FileKind | None:
    suffix = path.suffix.lower()
    if head.startswith(_ARCHIVE_STARTS):
        return _ARCHIVES_BY_SUFFIX.get(suffix, FileKind.ARCHIVE)
    for start, kind in _BY_START.items():
        if head.startswith(start):
            return kind
    by_suffix = _TEXTS_BY_SUFFIX.get(suffix)
    if by_suffix is FileKind.PROGRAM:
        return by_suffix
    if _RECORD.search(head):
        return FileKind.RECORDS
    if _POSITION_TABLE.search(head):
        return FileKind.POSITIONS
    if _EVENT_TABLE.search(head):
        return FileKind.EVENT
    return FileKind.MANIFEST if path.name == "bot.toml" else by_suffix
