"""The files that make up a bot, and the digest that says whether they have changed."""

from __future__ import annotations

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..text import printable
from . import commands
from .build_mark import MARK_FOLDER, BuildMark
from .imports import imported_files
from .manifest import MANIFEST, Manifest, read_manifest
from .program import Program

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ALWAYS_EXCLUDED = frozenset(
    (".git", ".DS_Store", "__pycache__", "sedma-data", "sedma-turns", MARK_FOLDER)
)
VENV_MARK = "pyvenv.cfg"
_DATA_FOLDER_FILE = (
    "sedma.db"  # A data folder by another name changes with every match, and has secrets.
)


def folder_program(folder: Path, source: str, manifest: Manifest, digest: str = "") -> Program:
    """The folder's files are read only if no `digest` is given."""
    command = run_command(folder, manifest)
    if manifest.stdio:
        command = (*commands.BRIDGE, *command)
    files = {} if digest else folder_digests(folder, manifest)
    return Program("folder", source, command, folder, digest or digest_of(files), files)


def run_command(folder: Path, manifest: Manifest) -> tuple[str, ...]:
    """A virtual environment that is named .venv, or that a build may have made, is the bot's."""
    is_own = bool(manifest.build) or os.path.isdir(folder / ".venv")
    return commands.resolve(manifest.run, folder, needs_grpc=not (manifest.stdio or is_own))


def file_digests(program: Program) -> dict[str, str]:
    """The SHA-256 of each file behind `program.digest`, by its relative path."""
    return dict(program.files)


def folder_files(folder: Path) -> list[str]:
    """What is hashed and uploaded of a bot folder: relative paths with `/`, in order."""
    return list(folder_digests(folder, read_manifest(folder)))


def folder_digests(folder: Path, manifest: Manifest) -> dict[str, str]:
    strays = BuildMark.read(folder).strays
    digests = {path: hash_file(folder / path) for path in unexcluded_files(folder, manifest)}
    return {path: digest for path, digest in digests.items() if strays.get(path) != digest}


def named_digests(command: Sequence[str], folder: Path) -> dict[str, str]:
    return {
        Path(word).as_posix(): hash_file(folder / word)
        for word in command
        if os.path.isfile(folder / word) and not commands.is_interpreter(word)
    }


def command_digests(command: Sequence[str], folder: Path) -> dict[str, str]:
    named = named_digests(command, folder)
    known = {folder / path for path in named}
    imported = [path for path in imported_files(command, folder) if path not in known]
    for path in imported:
        name = path.relative_to(folder) if path.is_relative_to(folder) else path
        named[name.as_posix()] = hash_file(path)
    return named


def digest_of(digests: Mapping[str, str]) -> str:
    """One hash for many files. Times, modes and macOS's spelling of accents do not count."""
    listing = sorted((unicodedata.normalize("NFC", path), one) for path, one in digests.items())
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def hash_file(path: Path) -> str:
    """The hash of a file's content, or of the target's name for a link to anything else."""
    try:
        if path.is_symlink() and not path.is_file():
            return hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(printable(f"cannot read {path}: {error.strerror}")) from None


def unexcluded_files(folder: Path, manifest: Manifest) -> list[str]:
    from pathspec import GitIgnoreSpec

    try:
        excluded = GitIgnoreSpec.from_lines([*manifest.exclude, f"!/{MANIFEST}"])
    except ValueError as error:
        raise InputError(printable(f"{folder / MANIFEST}: exclude: {error}")) from None
    return sorted(_walk(folder, excluded))


def all_files(folder: Path) -> list[str]:
    """Excluded files too. One file stands for each virtual environment."""
    return sorted(_walk(folder, None))


def _walk(folder: Path, excluded: GitIgnoreSpec | None) -> Iterator[str]:
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            entries = [
                one for one in os.scandir(folder / prefix) if one.name not in _ALWAYS_EXCLUDED
            ]
        except OSError as error:
            raise InputError(printable(f"cannot read {error.filename}: {error.strerror}")) from None
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = prefix + entry.name + "/" * is_folder
            if excluded is not None and excluded.match_file(path):
                continue
            if os.path.isfile(os.path.join(entry.path, VENV_MARK)):
                if excluded is None:
                    yield f"{prefix}{entry.name}/{VENV_MARK}"
            elif is_folder:
                if not os.path.isfile(os.path.join(entry.path, _DATA_FOLDER_FILE)):
                    waiting.append(path)
            elif entry.is_symlink() or entry.is_file():
                yield path
