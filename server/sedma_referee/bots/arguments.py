"""BOT, as it is written on a command line or in an event file."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from .. import house
from ..errors import InputError
from ..file_kinds import FileKind, require_kind
from ..text import clean_name, did_you_mean, name_from, printable, unused_name
from . import commands, folders
from .hints import folder_hint, with_hint
from .manifest import MANIFEST, read_manifest
from .program import Program

_NAMED = re.compile(r"""([^\s=/\\:'"]*)\s*=(.*)""", re.DOTALL)
_STDIO = re.compile(r"stdio:", re.IGNORECASE)
# Parts of a path that every project has, and so do not tell one bot from another.
_COMMON_PARTS = frozenset(
    ("bot", "main", "__main__", "index", "run", "app", "a", "src", "bin", "build", "dist")
) | {"target", "release", "debug", "out", "..", "~"}


def parse_bots(texts: Iterable[str], base: Path) -> dict[str, Program]:
    """The bots by name, in order. A repeated name gets `-2`."""
    bots: dict[str, Program] = {}
    for text in texts:
        name, program = parse_bot(text, base)
        bots[unused_name(name, bots)] = program
    return bots


def parse_bot(text: str, base: Path) -> tuple[str, Program]:
    """The name and program that a BOT stands for. Its paths are relative to `base`."""
    name, source = split_name(text)
    base = base.absolute()
    if builtin := builtin_name(source):
        command = (sys.executable, "-P", "-m", "sedma_referee.house", builtin)
        return name or builtin, Program("builtin", builtin, command, base)
    if folder := _folder_named(source, base):
        manifest = read_manifest(folder)
        run = folders.run_command(folder, manifest)
        # What a build is to make cannot be looked for yet.
        if not manifest.build and (missing := commands.why_not_runnable(run, folder)):
            problem = f"{folder / MANIFEST}: cannot run this bot: {missing}"
            raise InputError(printable(with_hint(problem, folder_hint(folder))))
        return name or manifest.name, folders.folder_program(folder, source, manifest)
    program = _command_program(source, base)
    return name or default_name(source, base), program


def name_bot(text: str, base: Path | None) -> tuple[str, bool, str]:
    """The `BotNamer` for event files. It does not check that the bot can be run."""
    name, source = split_name(text)
    return name or default_name(source, base), bool(name), builtin_name(source) or source


def split_name(text: str) -> tuple[str | None, str]:
    """The `NAME=` of a BOT, if it has one, and the rest."""
    text = text.strip()
    named = _NAMED.fullmatch(text)
    name, source = (clean_name(named[1]), named[2].strip()) if named else (None, text)
    if not source or _STDIO.fullmatch(source):
        raise InputError(f"{text!r} names no bot: give a built-in, a folder or a command")
    return name, source


def builtin_name(source: str) -> str | None:
    return source.lower() if source.lower() in house.NAMES else None


def default_name(source: str, base: Path | None = None) -> str:
    """A name for a BOT: `python ann/bot.py` is `ann`. Only with `base` is the disk looked at."""
    if builtin := builtin_name(source):
        return builtin
    if base and (folder := _folder_named(source, base)):
        with contextlib.suppress(InputError):  # `parse_bot` reports it.
            name = read_manifest(folder).name
            if name != folder.name or name.lower() not in _COMMON_PARTS:
                return name
        with contextlib.suppress(ValueError):  # On Windows, no path leads to another drive.
            folder = Path(os.path.relpath(folder, base.resolve()))
        return _distinctive_part(folder.parts[bool(folder.anchor) :] or ["bot"])
    try:
        line = _without_stdio(source)
        words = _words_of(line, base) if base else commands.split_words(line)
    except InputError:
        words = [source]  # A path with an apostrophe, perhaps.
    program, *arguments = words[commands.program_index(words) :]
    path = PurePath(commands.script_of(words) or program)
    parts = [*path.parts[bool(path.anchor) : -1], path.stem]
    if commands.is_interpreter(program) and "-m" in arguments[:-1]:
        parts = arguments[arguments.index("-m") + 1].split(".")
    return _distinctive_part(parts)


def _distinctive_part(parts: Sequence[str]) -> str:
    distinctive = [part for part in parts if part.lower() not in _COMMON_PARTS]
    return name_from((distinctive or parts)[-1].strip(". "), "bot")


def _without_stdio(source: str) -> str:
    return source[len("stdio:") :].strip() if _STDIO.match(source) else source


def _words_of(line: str, base: Path) -> list[str]:
    """A file's path is one word, whatever spaces or quotes it has."""
    return [line] if os.path.isfile(base / line) else commands.split_words(line)


def _folder_named(source: str, base: Path) -> Path | None:
    for text in (source, source.strip("\"'")):
        path = base / os.path.expanduser(text)
        if path.name == MANIFEST and os.path.isfile(path):
            return path.parent.resolve()
        if text and os.path.isdir(path):
            return path.resolve()
    return None


def _folder_holding(file: Path) -> Path | None:
    is_held = os.path.isfile(file) and os.path.isfile(file.parent / MANIFEST)
    return file.parent if is_held else None


def _command_program(source: str, base: Path) -> Program:
    line = _without_stdio(source)
    stdio = line != source
    words = _words_of(line, base)
    if len(words) == 1:
        require_kind(base / words[0], FileKind.PROGRAM)
    command = commands.resolve(words, base, needs_grpc=not stdio)
    if missing := commands.why_not_runnable(command, base):
        if hint := commands.backslash_hint(line):
            missing = with_hint(missing, hint)
        elif stdio and _folder_named(line, base):
            missing = f'{line} is a folder; drop stdio: and set protocol = "stdio" in {MANIFEST}'
        elif len(words) == 1 and (folder := _folder_holding(base / words[0])):
            missing = f"it is a file of a bot that has a {MANIFEST}; name the folder, {folder}"
        elif not stdio and len(words) == 1 and re.fullmatch(r"[\w-]+", command[0]):
            known = (f"{line}.py",) if os.path.isfile(base / f"{line}.py") else house.NAMES
            near = did_you_mean(line, known) or f"; built in are {', '.join(house.NAMES)}"
            raise InputError(f"{line!r} is not a built-in bot, a folder or a program{near}")
        elif not stdio and len(words) == 1 and not os.path.lexists(base / line):
            missing = f"there is no file or folder {os.path.normpath(base / line)}"
        raise InputError(printable(f"cannot run the bot {source!r}: {missing}"))
    files = folders.command_digests(command, base)
    return Program("command", source, command, base, folders.digest_of(files), files, stdio)
