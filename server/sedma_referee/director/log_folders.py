"""Where the output of a pairing's bots goes, and for how long a ladder keeps it."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from ..store.pairings import PairingRow
from .tournament import Tournament

KEPT_ON_A_LADDER = 20


def log_folder(data: Path, tournament: str, pairing: PairingRow) -> Path:
    """One that is played again gets a new folder."""
    return data / "logs" / tournament / f"{pairing.pairing.key}.{pairing.seq}"


def remove_old_logs(data: Path, ladder: Tournament, entrants: Iterable[str]) -> None:
    """Keep those of each entrant's latest pairings. A ladder never ends, but the disk does."""
    rows = [row for _, row in sorted(ladder.pairings.items())]
    for name in entrants:
        own = [row for row in rows if name in row.pairing.entrants]
        # Still older ones went after earlier pairings.
        for row in own[-2 * KEPT_ON_A_LADDER : -KEPT_ON_A_LADDER]:
            folder = log_folder(data, ladder.id, row)
            for logs in folder.glob(f"{row.pairing.entrants.index(name) + 1}-*"):
                shutil.rmtree(logs, ignore_errors=True)
            with contextlib.suppress(OSError):  # The opponent's may still be there.
                folder.rmdir()
