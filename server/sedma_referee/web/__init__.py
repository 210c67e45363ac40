"""The pages."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

from ..arena import PublicTable
from ..operations import Desk


@dataclass(frozen=True)
class Site:
    address: str
    public_tables: Callable[[str, int], list[PublicTable]]
    metrics: Callable[[], bytes]


@contextlib.asynccontextmanager
async def serve_pages(
    desk: Desk, site: Site, address: tuple[str, int] | None, tls: tuple[Path, ...] | None
) -> AsyncIterator[str]:
    yield ""
