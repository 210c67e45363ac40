"""Writing files and folders without harming what is there already."""

import contextlib
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from .errors import InputError
from .text import printable


def require_empty(folder: Path) -> None:
    """Refuse a path to write into unless it is new, or an empty folder."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            printable(f"{folder} exists and is not an empty folder; choose another name")
        )


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield an empty draft, which takes the place of `path` if the block ends without an error.

    An earlier file passes on its permissions, and a link to it stays a link.
    """
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.part")
    draft.touch(mode, exist_ok=False)
    try:
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("r+b") as file:
            _write_to_disk(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_to_disk(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Some network drives can do no more.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
