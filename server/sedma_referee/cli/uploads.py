"""Packing a folder into an upload, and unpacking a download into a folder."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from ..bots.archives import MB, unpack
from ..bots.uploads import NO_LIMITS, pack_upload
from ..errors import InputError
from .output.terminal import say


@contextlib.contextmanager
def packed(
    folder: Path, keep: Path | None, limits: Mapping[str, int] | None
) -> Iterator[IO[bytes]]:
    """Pack `folder` into an archive, and also write its files into `keep`."""
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}; name the folder that holds the bot's bot.toml")
    if keep is not None:
        require_new(keep)
    with tempfile.TemporaryFile() as archive:
        pack_upload(folder.resolve(), archive, say)
        size = archive.tell()
        say(f"The upload is {f'{size / MB:,.1f} MB' if size > MB else f'{size / 1024:,.1f} kB'}.")
        if keep is not None:
            write_folder(archive, keep)
            say(f"Its files are in {keep}. Try them with: sedma check --sandbox {keep}")
        if limits and size > limits["upload_mb"] * MB:
            raise InputError(
                f"the server takes at most {limits['upload_mb']:,} MB; "
                "list what the bot does not need under exclude in bot.toml"
            )
        archive.seek(0)
        yield archive


def require_new(folder: Path) -> None:
    if folder.exists() or folder.is_symlink():
        raise InputError(f"{folder} exists already; choose another name")


def write_folder(archive: IO[bytes], folder: Path) -> None:
    archive.seek(0)
    try:
        unpack(archive, folder, NO_LIMITS)
    except (InputError, OSError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(f"cannot write {folder}: {error}") from None
