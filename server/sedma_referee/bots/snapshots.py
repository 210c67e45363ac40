"""A copy of a bot's files, which plays the same while work goes on in the original."""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..text import printable
from . import folders
from .archives import pack, unpack
from .builds import ensure_built
from .manifest import MANIFEST, read_manifest
from .program import Program
from .uploads import NO_LIMITS


def take_snapshot(original: Program, folder: Path, announce: Callable[[str], None]) -> Program:
    """Copy a folder's or a command's files into `folder`, which is new, and build them there."""
    if original.kind == "command":
        return _of_command(original, folder)
    for word in folders.named_digests(original.command, original.folder):
        if os.path.isabs(word) and Path(word).is_relative_to(original.folder):
            problem = f"run in {MANIFEST} names {word}, so a copy would still play that file"
            raise InputError(printable(f"{problem}; give its path from the bot's folder"))
    _copy(original.folder, list(original.files), folder)
    copy = folders.folder_program(folder, original.source, read_manifest(folder))
    copy = ensure_built(copy, announce)
    # A virtual environment cannot be copied, so the original's serves unless the build made one.
    words = zip(copy.command, original.command, strict=False)
    return replace(copy, command=tuple(old if new == sys.executable else new for new, old in words))


def _of_command(original: Program, folder: Path) -> Program:
    if not original.files:
        raise InputError(
            printable(f"the command {original.source!r} names no file to copy; ")
            + f"give the bot a folder with a {MANIFEST}"
        )
    paths = {Path(os.path.abspath(original.folder / path)) for path in original.files}
    root = original.folder
    if not all(path.is_relative_to(root) for path in paths):
        root = Path(os.path.commonpath([path.parent for path in paths]))
    copied = [path.relative_to(root).as_posix() for path in paths]
    _copy(root, copied, folder)

    def moved(word: str) -> str:
        if (path := Path(os.path.abspath(original.folder / word))) in paths:
            return os.path.join(".", path.relative_to(root))
        # An interpreter, as in .venv/bin/python, stays where it is.
        return str(path) if os.path.dirname(word) and os.path.isfile(path) else word

    files = {path: folders.hash_file(folder / path) for path in copied}
    return replace(
        original, command=tuple(map(moved, original.command)), folder=folder, files=files
    )


def _copy(source: Path, paths: list[str], folder: Path) -> None:
    with tempfile.TemporaryFile() as archive:
        pack(source, paths, archive, follow=True)
        archive.seek(0)
        unpack(archive, folder, NO_LIMITS)
