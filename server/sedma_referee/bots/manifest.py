"""A bot folder's bot.toml."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..events.toml_file import Place, TomlFile, quote_value, read_text, spelling, unknown_key
from ..text import clean_name, did_you_mean
from . import commands

MANIFEST = "bot.toml"

_COMMAND_KEYS = ("run", "build", "vendor")
_KEYS = ("name", *_COMMAND_KEYS, "protocol", "exclude", "windows")
_PROTOCOLS = ("grpc", "stdio")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    """The commands are this system's, split into words, for `commands.resolve`."""

    name: str
    run: Words
    build: tuple[Words, ...]
    vendor: tuple[Words, ...]
    stdio: bool
    exclude: tuple[str, ...]
    backslash_hint: str = ""
    """What to say after a failure, if a command was written with a Windows path."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"the folder {str(folder)!r} has no {MANIFEST}; write one with "
            'run = "COMMAND", or start a bot with sedma new'
        )
    file = TomlFile(read_text(path), str(path))
    top = file.values
    windows = top.get("windows", {})
    if not isinstance(windows, dict):
        raise file.error(("windows",), "windows must be a table: write [windows]")
    for place, table, known in (((), top, _KEYS), (("windows",), windows, _COMMAND_KEYS)):
        for key in table:
            if key not in known:
                raise file.error((*place, key), unknown_key(key, known))

    lines = _commands(file, (), top)
    for_windows = _commands(file, ("windows",), windows)
    if commands.WINDOWS:
        lines |= for_windows
    if "run" not in lines:
        raise file.error((), 'run is missing; add the command that starts the bot: run = "…"')
    protocol = spelling(_text(file, ("protocol",), top.get("protocol", "grpc")))
    if protocol not in _PROTOCOLS:
        advice = did_you_mean(protocol, _PROTOCOLS)
        raise file.error(
            ("protocol",), f"protocol must be grpc or stdio, not {quote_value(protocol)}{advice}"
        )
    name = _text(file, ("name",), top.get("name", folder.name[:60] or "bot"))
    try:
        name = clean_name(name)
    except InputError as error:
        raise file.error(("name",), str(error)) from None
    written = [line for key in _COMMAND_KEYS for line in _texts(file, (key,), top.get(key, []))]
    return Manifest(
        name=name,
        run=lines["run"][0],
        build=lines.get("build", ()),
        vendor=lines.get("vendor", ()),
        stdio=protocol == "stdio",
        exclude=_texts(file, ("exclude",), top.get("exclude", [])),
        backslash_hint=next(filter(None, map(commands.backslash_hint, written)), ""),
    )


def _commands(file: TomlFile, at: Place, table: dict[str, Any]) -> dict[str, tuple[Words, ...]]:
    found = {}
    for key in _COMMAND_KEYS:
        if key in table:
            place, value = (*at, key), table[key]
            lines = (_text(file, place, value),) if key == "run" else _texts(file, place, value)
            try:
                found[key] = tuple(tuple(commands.split_words(line)) for line in lines)
            except InputError as error:
                raise file.error(place, str(error)) from None
    return found


def _text(file: TomlFile, place: Place, value: object) -> str:
    if not isinstance(value, str):
        raise file.error(place, f"{place[-1]} must be text in quotes, not {quote_value(value)}")
    return value


def _texts(file: TomlFile, place: Place, value: object) -> tuple[str, ...]:
    return tuple(_text(file, place, one) for one in (value if isinstance(value, list) else [value]))
