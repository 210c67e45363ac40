"""The files that make up a bot, and the digest that says whether they have changed."""

from __future__ import annotations

import hashlib
import json
import os
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..text import printable
from . import commands
from .build_mark import MARK_FOLDER, BuildMark
from .imports import imported_files
from .manifest import MANIFEST, Manifest, read_manifest
from .program import Program

ALWAYS_EXCLUDED = frozenset(
    (".git", ".DS_Store", "__pycache__", "sedma-data", "sedma-turns", MARK_FOLDER)
)
VENV_MARK = "pyvenv.cfg"
# A data folder by another name changes with every match, and has secrets.
DATA_FOLDER_FILE = "sedma.db"


def folder_program(folder: Path, source: str, manifest: Manifest, digest: str = "") -> Program:
    """The program in `folder`, whose files are hashed unless `digest` is given."""
    command = run_command(folder, manifest)
    files = {} if digest else folder_digests(folder, manifest)
    return Program(
        "folder", source, command, folder, digest or digest_of(files), files, manifest.stdio
    )


def run_command(folder: Path, manifest: Manifest) -> tuple[str, ...]:
    """The folder's `run`, with its own Python if that is in .venv or may have been built."""
    is_own = bool(manifest.build) or os.path.isdir(folder / ".venv")
    return commands.resolve(manifest.run, folder, needs_grpc=not (manifest.stdio or is_own))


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
    return sorted(_walk(folder, exclusions(folder, manifest)))


def exclusions(folder: Path, manifest: Manifest) -> Callable[[str], bool]:
    """Return a test of whether the manifest's `exclude` matches a relative path."""
    from pathspec import GitIgnoreSpec

    try:
        excluded = GitIgnoreSpec.from_lines([*manifest.exclude, f"!/{MANIFEST}"])
    except ValueError as error:
        raise InputError(printable(f"{folder / MANIFEST}: exclude: {error}")) from None
    return excluded.match_file


def all_files(folder: Path) -> list[str]:
    """Every file, even if it is excluded. A virtual environment is listed as its pyvenv.cfg."""
    return sorted(_walk(folder, None))


def _walk(folder: Path, is_excluded: Callable[[str], bool] | None) -> Iterator[str]:
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            entries = list(os.scandir(folder / prefix))
        except OSError as error:
            raise InputError(printable(f"cannot read {error.filename}: {error.strerror}")) from None
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = prefix + entry.name + "/" * is_folder
            if entry.name in ALWAYS_EXCLUDED or (is_excluded and is_excluded(path)):
                continue
            if os.path.isfile(os.path.join(entry.path, VENV_MARK)):
                if is_excluded is None:
                    yield f"{prefix}{entry.name}/{VENV_MARK}"
            elif is_folder:
                if not os.path.isfile(os.path.join(entry.path, DATA_FOLDER_FILE)):
                    waiting.append(path)
            elif entry.is_symlink() or entry.is_file():
                yield path
