"""TOML files that people write: reading one, and naming the place of a mistake in it."""

import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..text import did_you_mean, printable

MAX_FILE_BYTES = 1 << 20

Place = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""

_HEADER = re.compile(r"(\[\[?)([^\[\]=,]+)\]\]?\s*(?:#.*)?")
_ASSIGNMENT = re.compile(r"([^=#{]+)=")
# The parser's time and memory grow with the square of a dotted key's length.
_ENDLESS_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}"""
)


def spelling(word: str) -> str:
    """The one form of `Round Robin`, `round-robin` and `round_robin`."""
    return "_".join(word.lower().replace("-", " ").split())


def quote_value(value: object) -> str:
    """A value as an error message quotes it."""
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    text = repr(value) if isinstance(value, str) else str(value).lower()
    return text if len(text) <= 60 else text[:60] + "…"


def unknown_key(key: str, known: Collection[str]) -> str:
    advice = did_you_mean(key[:60], known) or f"; the keys here are {', '.join(known)}"
    return f"unknown key {quote_value(key)}{advice}"


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(printable(f"cannot read {path}: {error.strerror}")) from None
    except UnicodeDecodeError:
        raise InputError(printable(f"{path} is not UTF-8 text; save it as UTF-8")) from None


class TomlFile:
    """A parsed file, with its keys in their one spelling. `source` is its name in messages."""

    def __init__(self, text: str, source: str) -> None:
        self._source = source
        self._text = text.removeprefix("\ufeff")
        if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
            raise self.error((), f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
        if _ENDLESS_KEY.search(self._text):
            raise self.error((), "a key has too many dots")
        try:
            self.values: dict[str, Any] = self._respell(tomllib.loads(self._text), ())
        except RecursionError:
            raise self.error((), "lists or tables are nested too deeply") from None
        except ValueError as error:
            raise self._syntax_error(str(error)) from None

    def error(self, place: Place, message: str) -> InputError:
        """`message`, after the file's name, the line, and the table if it is one of a list."""
        where = [self._source]
        lines = dict(self._places()) if place else {}
        for end in range(len(place), 0, -1):
            if place[:end] in lines:
                where.append(f"line {lines[place[:end]]}")
                break
        if len(place) > 2 and isinstance(place[1], int):
            where.append(f"[[{place[0]}]] number {place[1] + 1}")
        return InputError(printable(f"{', '.join(where)}: {message}"))

    def _respell(self, value: Any, place: Place) -> Any:
        if isinstance(value, list):
            return [self._respell(item, (*place, index)) for index, item in enumerate(value)]
        if isinstance(value, int) and value.bit_length() > 256:
            raise self.error(place, "this number is too large")
        if not isinstance(value, dict):
            return value
        table: dict[str, Any] = {}
        for written, item in value.items():
            key = spelling(written)
            if key in table:
                raise self.error((*place, key), f"{quote_value(key)} is set twice")
            table[key] = self._respell(item, (*place, key))
        return table

    def _places(self) -> Iterator[tuple[Place, int]]:
        """The line of each table and key, which the parser does not keep."""
        table: Place = ()
        seen: dict[Place, int] = {}
        for number, line in enumerate(self._text.split("\n"), 1):
            if header := _HEADER.fullmatch(line.strip()):
                table = _dotted(header[2])
                if header[1] == "[[":
                    seen[table] = seen.get(table, -1) + 1
                    table = (*table, seen[table])
                yield table, number
                if table[-1] == 0:
                    yield table[:-1], number
            elif assignment := _ASSIGNMENT.match(line):
                yield (*table, *_dotted(assignment[1])), number

    def _syntax_error(self, complaint: str) -> InputError:
        found = re.fullmatch(r"(.{1,200}) \(at line (\d+), column \d+\)", complaint)
        if not found:
            return self.error((), f"this is not valid TOML: {complaint[:200]}")
        line = self._text.split("\n")[int(found[2]) - 1].strip()
        cause = found[1][0].lower() + found[1][1:]
        if re.search("[“”„‘’]", line):
            cause = 'use straight quotes (") in place of curly ones'
        elif "\xa0" in line:
            cause = "it has a no-break space (\\xa0); type an ordinary one"
        elif line.startswith("```"):
            cause = "this marks code in Markdown; delete the line"
        elif "overwrite" in cause or "twice" in cause:
            cause = "this is set twice; a table that repeats needs [[double brackets]]"
        elif "\\" in line:
            cause += "; write paths with / or in 'single quotes'"
        elif "=" in line and not re.search("[\"']", line):
            cause += '; text and durations need "quotes"'
        return InputError(
            printable(f"{self._source}, line {found[2]}: cannot read {quote_value(line)}: {cause}")
        )


def _dotted(text: str) -> Place:
    return tuple(spelling(part.strip(" \t\"'")) for part in text.split("."))
