"""The build cache: a mark that says what was last built, for bot folders and uploads alike.

A bot folder holds its own mark. An upload's is in the folder above, which its build cannot reach.
"""

from __future__ import annotations

import json
import os
import platform
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import SedmaError

MARK_FOLDER = ".sedma-build"
_FILE = "stamp.json"


@dataclass(frozen=True)
class BuildMark:
    """The fields' names are the keys of the file, which released versions have written too."""

    built: str = ""
    """The `build_key` of the last build, if it succeeded."""
    outputs: list[str] = field(default_factory=list)
    """The files whose loss calls for another build."""
    strays: dict[str, str] = field(default_factory=dict)
    """The hashes of files that a build made although `exclude` does not mention them."""
    size: int = 0
    """The bytes that an upload's build takes on the disk."""

    @staticmethod
    def read(home: Path) -> BuildMark:
        """A missing or damaged mark reads as an empty one, which only means another build."""
        path = home / MARK_FOLDER / _FILE
        try:
            kept = json.loads(path.read_bytes()) if path.is_file() else {}
            outputs, size = list(map(str, kept["outputs"])), int(kept.get("size", 0))
            return BuildMark(kept["built"], outputs, dict(kept["strays"]), size)
        except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
            return BuildMark()

    def write(self, home: Path) -> None:
        folder = mark_folder(home)
        for name, text in ((_FILE, json.dumps(asdict(self))), (".gitignore", "*\n")):
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
                file.write(text)
            os.replace(file.name, folder / name)

    def is_current(self, folder: Path, key: str) -> bool:
        """Whether the build in `folder` was made with `key`, and has lost nothing since."""
        return self.built == key and all(os.path.lexists(folder / path) for path in self.outputs)


def build_key(sources: str) -> str:
    """A build is good only for the same `sources`, on the same kind of machine."""
    return f"{sys.platform} {platform.machine()} {sources}"


def mark_folder(home: Path) -> Path:
    folder = home / MARK_FOLDER
    # A bot that is not trusted must not steer the referee's writes elsewhere.
    if folder.is_symlink():
        raise SedmaError(f"{folder} must not be a link; remove it")
    folder.mkdir(exist_ok=True)
    return folder
