"""Playing pairings on the workers of a Dask cluster. Importing this does not load Dask.

On the coordinator, `dispatch` splits a pairing into parts, `placing` sees each through, `link`
talks to Dask, and `checking` judges what comes back. On a worker, `worker` gathers the bots that
`parcels` packed and has `referee` play them. `orders` is what passes between the two.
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
    """A scheduler that cannot be reached is an error of each `play`, which tries it again."""
    if settings is None:
        yield None
        return
    from .dispatch import Cluster

    async with contextlib.aclosing(Cluster(settings, sandbox)) as cluster:
        await cluster.open()
        yield cluster
