"""Playing pairings on the workers of a Dask cluster."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from ...launch.sandbox import Sandbox
from ..venue import Venue


@dataclass(frozen=True)
class ClusterSettings:
    address: str
    ca: Path | None
    certificate: Path | None
    key: Path | None


@contextlib.asynccontextmanager
async def open_cluster(
    settings: ClusterSettings | None, sandbox: Sandbox | None
) -> AsyncIterator[Venue | None]:
    yield None
