"""A bot that is ready to be started."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from .commands import BRIDGE


@dataclass(frozen=True)
class Program:
    kind: Literal["builtin", "folder", "command"]
    source: str
    """The BOT text that it came from, without `NAME=`."""
    command: tuple[str, ...]
    """What to execute, with the interpreter filled in. No shell reads it."""
    folder: Path
    """Where it runs: its own folder, or else the one that its BOT text is relative to."""
    digest: str = ""
    """The SHA-256 of a folder's files, or of the files that a command names or imports, in hex."""
    files: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The SHA-256 of each file behind `digest`, by its relative path. An upload lists none."""
    is_stdio: bool = False
    """Whether it reads its turns from standard input, and does not speak gRPC."""

    def with_bridge(self) -> Self:
        """The same bot as a gRPC client, for where the referee cannot hold its pipes."""
        if not self.is_stdio:
            return self
        return replace(self, command=(*BRIDGE, *self.command), is_stdio=False)
