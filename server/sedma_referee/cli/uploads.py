"""Packing a folder into an upload, and unpacking a download into a folder."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from ..bots.archives import MB, ArchiveLimits, unpack
from ..bots.upload_formats import standard_archive
from ..bots.uploads import NO_LIMITS, pack_upload
from ..errors import InputError
from .output.terminal import say


@contextlib.contextmanager
def packed(bot: Path, keep: Path | None, limits: Mapping[str, int] | None) -> Iterator[IO[bytes]]:
    """Open what to send for a folder or file, and write the files that a host gets into `keep`.

    `limits` are the server's, or None for a dry run.
    """
    if not (bot.is_dir() or bot.is_file()):
        raise InputError(f"{bot} does not exist; name the bot's folder, archive or .py file")
    if keep is not None:
        require_new(keep)
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sedma-")))
        sent = scratch / "sent" if bot.is_dir() else bot
        try:
            archive = stack.enter_context(sent.open("w+b" if bot.is_dir() else "rb"))
        except OSError as error:
            raise InputError(f"cannot read {bot}: {error.strerror}") from None
        if bot.is_dir():
            pack_upload(bot.resolve(), archive, say)
        size = archive.seek(0, os.SEEK_END)
        say(f"The upload is {f'{size / MB:,.1f} MB' if size > MB else f'{size / 1024:,.1f} kB'}.")
        if keep is not None or (limits is None and bot.is_file()):
            most = NO_LIMITS if bot.is_dir() else ArchiveLimits()
            with standard_archive(sent, bot.name, scratch, most).open("rb") as standard:
                write_folder(standard, keep or scratch / "files")
        if keep is not None:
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
