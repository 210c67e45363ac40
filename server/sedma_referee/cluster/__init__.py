"""Playing pairings on the workers of a Dask cluster. Importing this does not load Dask.

On the coordinator, `dispatch` takes a pairing, `parts` splits it, `placement` finds a worker for
each part, and `report_checks` checks what comes back. On a worker, `worker` fetches the bots that
`transfer` packed, `bot_cache` keeps them, and `referee` plays them.
"""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from ..launch.sandbox import Sandbox
from .settings import ClusterSettings

if TYPE_CHECKING:
    from .dispatch import Cluster

__all__ = ["ClusterSettings", "open_cluster"]


@contextlib.asynccontextmanager
async def open_cluster(
    settings: ClusterSettings | None, sandbox: Sandbox | None
) -> AsyncIterator[Cluster | None]:
    """An unreachable scheduler is no error here: each `play` tries it again, and may fail."""
    if settings is None:
        yield None
        return
    from .dispatch import Cluster

    async with contextlib.aclosing(Cluster(settings, sandbox)) as cluster:
        await cluster.open()
        yield cluster
