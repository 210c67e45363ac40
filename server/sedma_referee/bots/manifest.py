"""A bot folder's bot.toml."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..events.toml_file import TomlFile, read_text
from ..text import name_from
from . import commands

MANIFEST = "bot.toml"

Words = tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    """A bot.toml, with the commands for this operating system split into words."""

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
    return parse_manifest(read_text(path), path)


def parse_manifest(text: str, path: Path) -> Manifest:
    from .manifest_keys import ManifestTable  # Importing pydantic takes a tenth of a second.

    file = TomlFile(text, str(path))
    top = ManifestTable.from_file(file)
    if commands.WINDOWS:
        top = top.model_copy(update=top.windows.model_dump(exclude_unset=True))
    if not top.run:
        raise file.error((), 'run is missing; add the command that starts the bot: run = "…"')
    hints = map(commands.backslash_hint, (top.run, *top.build, *top.vendor))
    return Manifest(
        name=top.name or name_from(path.parent.name[:60], "bot"),
        run=tuple(commands.split_words(top.run)),
        build=tuple(tuple(commands.split_words(line)) for line in top.build),
        vendor=tuple(tuple(commands.split_words(line)) for line in top.vendor),
        stdio=top.protocol == "stdio",
        exclude=tuple(top.exclude),
        backslash_hint=next(filter(None, hints), ""),
    )
