"""The folders that keep what bots printed: one for each pairing, with one inside for each bot."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from ..store import Connection, Database, pairings
from ..store.pairings import PairingRow
from ..store.tournaments import TournamentRow

KEPT_LOGS = 20


def tournament_logs(data: Path, tournament: str) -> Path:
    return data / "logs" / tournament


def log_folder(data: Path, tournament: str, pairing: PairingRow) -> Path:
    """Return where a pairing's bots' output goes. One that is played again gets a new one."""
    return tournament_logs(data, tournament) / f"{pairing.pairing.key}.{pairing.seq}"


def pairings_with_logs(
    database: Database, tournament: TournamentRow, name: str
) -> list[PairingRow]:
    """Return an entrant's pairings that have a folder, oldest first. A ladder has few folders."""
    try:
        folders = list(tournament_logs(database.folder, tournament.id).iterdir())
    except OSError:
        return []
    endings = (folder.name.rpartition(".")[2] for folder in folders)
    numbers = [int(ending) for ending in endings if ending.isdecimal()]
    with database.reading() as connection:
        return pairings.among(connection, tournament.seq, numbers, name)


def remove_logs(data: Path, tournament: str) -> None:
    shutil.rmtree(tournament_logs(data, tournament), ignore_errors=True)


def remove_old_logs(database: Database, ladder: TournamentRow, entrants: Iterable[str]) -> None:
    """Keep only the logs of each entrant's latest pairings, or a ladder would fill the disk."""
    for name in entrants:
        for row in pairings_with_logs(database, ladder, name)[:-KEPT_LOGS]:
            folder = log_folder(database.folder, ladder.id, row)
            for logs in _own_folders(folder, row, name):
                shutil.rmtree(logs, ignore_errors=True)
            with contextlib.suppress(OSError):  # The opponent's may still be there.
                folder.rmdir()


def remove_logs_of(connection: Connection, data: Path, row: TournamentRow, name: str) -> None:
    """Remove all of an entrant's logs in a tournament."""
    for pairing in pairings.each(connection, row.seq, pairings.has_entrant(name)):
        for logs in _own_folders(log_folder(data, row.id, pairing), pairing, name):
            shutil.rmtree(logs)


def _own_folders(folder: Path, pairing: PairingRow, name: str) -> Iterable[Path]:
    return folder.glob(f"{pairing.pairing.entrants.index(name) + 1}-*")
