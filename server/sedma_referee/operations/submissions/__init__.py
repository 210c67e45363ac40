"""Bots that entrants upload, and that the host runs."""

from __future__ import annotations

from pathlib import Path
from typing import Self

from ...arena import Arena
from ...launch.sandbox import Limits
from ..reading import Reader


class Submissions:
    def __init__(self, reader: Reader, arena: Arena, limits: Limits, refusal: str) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass


def copy_uploads(data: Path, backup: Path) -> None:
    pass
