"""What a bot folder remembers of its last build."""

from __future__ import annotations

import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import SedmaError

MARK_FOLDER = ".sedma-build"


@dataclass(frozen=True)
class BuildMark:
    built: str = ""
    """The system and the folder's digest, if the build succeeded."""
    outputs: list[str] = field(default_factory=list)
    """The files that were there afterwards and are no part of the digest."""
    strays: dict[str, str] = field(default_factory=dict)
    """The hashes of files that a build made although `exclude` does not mention them."""

    @staticmethod
    def read(folder: Path) -> BuildMark:
        """A missing or damaged stamp only means another build."""
        path = folder / MARK_FOLDER / "stamp.json"
        try:
            if path.is_file():
                kept = json.loads(path.read_bytes())
                return BuildMark(
                    kept["built"], list(map(str, kept["outputs"])), dict(kept["strays"])
                )
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            pass
        return BuildMark()

    def write(self, folder: Path) -> None:
        home = mark_folder(folder)
        for name, text in (("stamp.json", json.dumps(asdict(self))), (".gitignore", "*\n")):
            with tempfile.NamedTemporaryFile("w", dir=home, delete=False) as file:
                file.write(text)
            os.replace(file.name, home / name)


def mark_folder(folder: Path) -> Path:
    home = folder / MARK_FOLDER
    # A sandboxed build can write here, and must not steer the referee's writes elsewhere.
    if home.is_symlink():
        raise SedmaError(f"{home} must not be a link; remove it")
    home.mkdir(exist_ok=True)
    return home
