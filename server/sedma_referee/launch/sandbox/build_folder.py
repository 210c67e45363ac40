"""Letting a build write in a bot's folder, and removing what is unsafe afterwards.

The work is left to the system's tools, which follow no links and manage any depth of folders.
"""

import contextlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...text import printable
from .bubblewrap import NOBODY, is_root, tool
from .limits import SandboxError
from .usage import folder_bytes

_LONGEST_PATH = 3000


@contextlib.contextmanager
def owned_by_build(folder: Path, mounted: Iterable[Path], most_bytes: int) -> Iterator[None]:
    """Give `folder` to the sandbox's user. New links may lead only into it or into `mounted`."""
    owner, old_files, old_links = folder.stat(), _find(folder), _links(folder)
    try:
        if is_root():
            _call("chown", "-hR", f"{NOBODY}:{NOBODY}", folder)
        yield
    finally:
        if is_root():
            _call("chown", "-hR", f"{owner.st_uid}:{owner.st_gid}", folder)
        _call("chmod", "-R", "u+rwX,ug-s", folder)
        # No tool could be given the name of what lies deeper.
        _call("find", folder, "-path", "?" * _LONGEST_PATH + "*", "-delete")
        # Two copies of the bot could talk through a named pipe, even on a read-only mount.
        _find(folder, "-type", "p", "-delete")
        # The referee goes on to hash what was made, and would follow a link or read any amount.
        if (folder_bytes(folder) or 0) > most_bytes:
            _remove(_find(folder) - old_files)
        allowed = {folder, *map(Path.resolve, mounted)}
        _remove(
            link
            for link, target in _links(folder) - old_links
            if allowed.isdisjoint((target, *target.parents))
        )


def finish_build(folder: Path) -> int:
    """Let the sandbox's user read a finished build, and put it on disk. Returns its size."""
    _call("chmod", "-R", "a+rX,go-w", folder)
    _call("sync", "--file-system", folder)
    return folder_bytes(folder) or 0


def remove_build(folder: Path) -> None:
    """Remove a build's folder, even if the build was cut short and left it unreadable."""
    if folder.exists():
        _call("chmod", "-R", "u+rwX", folder)
        _remove([os.fsencode(folder)])


def _find(folder: Path, *tests: str) -> set[bytes]:
    return set(_call("find", folder, *tests, "-print0").split(b"\0")[:-1])


def _links(folder: Path) -> set[tuple[bytes, Path]]:
    return {(link, _target(link)) for link in _find(folder, "-type", "l")}


def _target(link: bytes) -> Path:
    try:
        return Path(os.fsdecode(os.path.realpath(link)))
    except RecursionError:  # A chain of a thousand links.
        return Path("/")


def _remove(paths: Iterable[bytes]) -> None:
    _call("xargs", "-0r", "rm", "-rf", "--", given=b"\0".join(sorted(paths)))


def _call(name: str, *arguments: str | Path, given: bytes = b"") -> bytes:
    # With no locale, the tools take names as bytes.
    command, environment = [tool(name), *arguments], {"PATH": os.environ.get("PATH", os.defpath)}
    done = subprocess.run(command, input=given, env=environment, capture_output=True, check=False)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").partition("\n")[0][:300]
        raise SandboxError(printable(f"cannot prepare the bot's folder: {complaint}"))
    return done.stdout
