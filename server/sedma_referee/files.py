"""Replacing a file, so that a failure leaves the earlier one as it was."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path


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
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
