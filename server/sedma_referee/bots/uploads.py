"""Packing a bot folder as an upload, and the rules for an upload's bot.toml."""

import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO

from ..errors import InputError
from ..text import printable
from . import folders
from .archives import ArchiveLimits, pack, unpack
from .builds import run_step
from .manifest import MANIFEST, Manifest, read_manifest

MOST_BUILD_COMMANDS = 8
NO_LIMITS = ArchiveLimits(1 << 24, 1 << 24)
VENDORED = "vendored.tar"
"""The label of an archive that has what its `vendor` commands made."""
VENDOR_HINT = (
    f"This bot needs what the vendor command of its {MANIFEST} fetches. The server has no network, "
    "and never runs vendor. Upload the folder with `sedma submit`, or run that command in it "
    "yourself and include the new files in the archive."
)


def pack_upload(folder: Path, file: IO[bytes], announce: Callable[[str], None]) -> None:
    """Pack a trusted folder, with what its `vendor` makes in a copy of it."""
    manifest = read_upload(folder)
    if not manifest.vendor:
        pack(folder, folders.folder_files(folder), file)
        return
    with tempfile.TemporaryDirectory(prefix="sedma-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / "bot"
        with tempfile.TemporaryFile() as sources:
            pack(folder, folders.folder_files(folder), sources)
            sources.seek(0)
            unpack(sources, copy, NO_LIMITS)
        for words in manifest.vendor:
            announce(f"Fetching for {manifest.name}: {printable(shlex.join(words))}")
            run_step(words, copy, manifest.name)
        paths = folders.all_files(copy)
        if any(PurePath(path).name == folders.VENV_MARK for path in paths):
            raise InputError(
                "vendor made a virtual environment, which would work only on this machine; "
                "use pip install --target instead"
            )
        pack(copy, paths, file, label=VENDORED)


def read_upload(folder: Path) -> Manifest:
    """Read an upload's bot.toml, and refuse one that leads outside its folder."""
    if (folder / MANIFEST).is_symlink():
        raise InputError(f"the {MANIFEST} of an upload must be a file, not a link")
    manifest = read_manifest(folder)
    if len(manifest.build) > MOST_BUILD_COMMANDS:
        raise InputError(f"an upload may have {MOST_BUILD_COMMANDS} build commands; use a script")
    for word in (word for words in (manifest.run, *manifest.build) for word in words):
        if word.startswith("~"):
            raise InputError(
                printable(f"{MANIFEST} names {word[:60]}, but a host has no home folder for bots")
            )
    return manifest
