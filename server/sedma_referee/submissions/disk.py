"""Noticing that the disk under the uploads is full, which is the host's failure and no bot's."""

import asyncio
import contextlib
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from ..bots.archives import MB
from ..errors import SedmaError

FULL_BYTES = MB
"""With less room a disk counts as full, since writes begin to fail before the last block."""

_BYTES_FOR_A_FILE = 64 << 10
_POLL_S = 0.02
_NO_SPACE = re.compile("no space left on device|disk quota exceeded", re.IGNORECASE)


class DiskFullError(SedmaError):
    def __init__(self) -> None:
        super().__init__("the disk that holds the data folder is full")


def free_bytes(folder: Path) -> int:
    """The free space, or less if the disk has room for only a few more files."""
    try:
        if sys.platform == "win32":
            return shutil.disk_usage(folder).free
        disk = os.statvfs(folder)
    except OSError:  # Nothing can be written there either.
        return 0
    free = disk.f_bavail * disk.f_frsize
    return min(free, disk.f_favail * _BYTES_FOR_A_FILE) if disk.f_files else free


def is_full(folder: Path) -> bool:
    return free_bytes(folder) < FULL_BYTES


async def wait_for_room(folder: Path, longest_s: int) -> None:
    """Wait for `longest_s`, or until the disk has twice the room that it has now."""
    enough = 2 * free_bytes(folder) + FULL_BYTES
    for _ in range(longest_s):
        await asyncio.sleep(1)
        if free_bytes(folder) >= enough:
            return


@contextlib.contextmanager
def watch_for_full_disk(folder: Path, allowed_bytes: int) -> Iterator[list[str]]:
    """Raise DiskFullError, however the block ends, if the disk was full at some time during it.

    A build that lacks room may fail, or go on with half a file, and may tidy up before it ends. So
    the disk is watched throughout. A large write can fail without filling it, so the block adds its
    commands' output to the list. That is believed only if `allowed_bytes` would not have fitted.
    """
    least, outputs, ended = free_bytes(folder), list[str](), threading.Event()
    if least < FULL_BYTES:
        raise DiskFullError

    def watch() -> None:
        nonlocal least
        while not ended.wait(_POLL_S):
            least = min(least, free_bytes(folder))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield outputs
    finally:
        ended.set()
        watcher.join()
        least = min(least, free_bytes(folder))
        if least < (allowed_bytes if any(map(_NO_SPACE.search, outputs)) else FULL_BYTES):
            raise DiskFullError
