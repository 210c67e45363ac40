"""Talking to the user. Whatever a name or a bot's message holds, it stays text."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import typer

from ...errors import InputError, SedmaError
from ...text import printable
from ..options import DEFAULT_DATA, Level

if TYPE_CHECKING:
    from google.protobuf.message import Message

_logs_json = False


def start_logging(level: Level | None, as_json: bool, usual: Level = Level.WARNING) -> None:
    from ...logs import configure_logs

    global _logs_json
    _logs_json = as_json
    configure_logs(level or (Level.INFO if as_json else usual), as_json)


def can_draw() -> bool:
    return sys.stderr.isatty() and not _logs_json


def can_ask() -> bool:
    return can_draw() and sys.stdin.isatty()


def agrees(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        return False


def require_consent(question: str) -> None:
    """Ask before something that cannot be undone, for a command that was given no --yes."""
    if not (can_ask() and agrees(question)):
        raise InputError("nothing was done; this cannot be undone, so confirm it with --yes")


def show(text: str = "") -> None:
    """Print a line of a command's result."""
    print(printable(text), flush=True)


def show_lines(lines: Iterable[str]) -> None:
    for line in lines:
        show(line)


def say(text: str) -> None:
    """Print a line about how the work is going, which is no part of its result."""
    _tell("info", "", text)


def warn(text: str) -> None:
    _tell("warning", "warning: ", text)


def complain(text: str) -> None:
    _tell("error", "sedma: ", text)


def _tell(level: str, prefix: str, text: str) -> None:
    if _logs_json:
        from ...logs import log

        getattr(log, level)(text)
    else:
        print(prefix + "\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    """Print JSON. The value may be, or may hold, messages of the API."""
    print(json.dumps(value, default=as_json), flush=True)


def as_json(message: Message) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, uncut. A column whose heading begins with `>` is aligned to the right."""
    from rich.cells import cell_len

    titles = [heading.removeprefix(">") for heading in headings]
    cells = [titles, *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def line(row: Sequence[str]) -> str:
        padded = []
        for heading, width, cell in zip(headings, widths, row, strict=True):
            gap = " " * (width - cell_len(cell))
            padded.append(gap + cell if heading.startswith(">") else cell + gap)
        return "  ".join(padded)

    top, *body = map(line, cells)
    print("\n".join(map(str.rstrip, [top, "─" * cell_len(top), *body])), flush=True)


def command_line(data: Path | None, *words: str) -> str:
    """Return a command for the user to copy. It names the data folder unless that is implied."""
    is_implied = data is None or (data == DEFAULT_DATA and not os.environ.get("SEDMA_ADDRESS"))
    return shlex.join(["sedma", *words, *(() if is_implied else ("--data", str(data)))])


@contextlib.contextmanager
def written_to(path: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open the file, or else standard output, which `-` names too.

    An earlier file is replaced only when the block has ended without an error.
    """
    from ...files import replacing

    if path is None or path == Path("-"):
        yield sys.stdout
        return
    require_writable(path)
    try:
        with (
            contextlib.nullcontext(path) if _is_stream(path) else replacing(path) as draft,
            draft.open("w", encoding=encoding, newline="") as file,
        ):
            yield file
    except OSError as error:
        raise SedmaError(f"cannot write {path}: {error.strerror}") from None


def require_writable(path: Path) -> None:
    if Path(os.path.realpath(path)).name.startswith("sedma.db"):
        raise InputError(f"{path} is the store itself; name another file")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if not (_is_stream(path) or os.access(os.path.dirname(os.path.realpath(path)), os.W_OK)):
        raise InputError(f"cannot write {path}: its folder is missing or read-only")


def _is_stream(path: Path) -> bool:
    """A pipe, a device or a name for an open file, such as /dev/stdout, cannot be replaced."""
    is_special = path.exists() and not path.is_file()
    return is_special or path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
