"""What the pages know of the process that serves them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..table.public import PublicTable


@dataclass(frozen=True)
class Site:
    """The defaults are those of `sedma view`, which referees nothing."""

    address: str = ""
    """What bots set SEDMA_ADDRESS to."""
    public_tables: Callable[[str, int], list[PublicTable]] = lambda tournament, most: []
    """To be called on the event loop."""
    metrics: Callable[[], bytes] | None = None
