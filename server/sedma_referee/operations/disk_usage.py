"""What takes the space in a data folder."""

import contextlib
import os
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..store import Database, matches, submissions, tournaments
from ..store.database import FILE_NAME

_FOLDERS = ("logs", "uploads", "builds", "league")


@dataclass(frozen=True)
class SpaceUsed:
    """The bytes that one tournament takes, or one entrant with its practices."""

    name: str
    records: int
    logs: int
    uploads: int = 0
    builds: int = 0

    @property
    def total(self) -> int:
        return self.records + self.logs + self.uploads + self.builds


@dataclass(frozen=True)
class DiskUsage:
    free: int
    parts: dict[str, int]
    tournaments: list[SpaceUsed]
    """The largest comes first, here and among the entrants."""
    entrants: list[SpaceUsed]


def disk_usage(database: Database) -> DiskUsage:
    """This blocks while it looks at every file."""
    data = database.folder
    logs, uploads, builds, league = (_sizes_in(data / name) for name in _FOLDERS)
    store = sum(map(_size, data.glob(f"{FILE_NAME}*")))
    parts = {"store": store, "logs": logs.total(), "uploads": uploads.total()}
    parts |= {"builds": builds.total(), "league": league.total()}
    with database.reading() as connection:
        rows, records = tournaments.latest(connection), matches.bytes_by_tournament(connection)
        owned = submissions.kept_by_entrant(connection)
    events, entrants = [], dict[str, Counter[str]]()
    for row in rows:
        sizes = {"records": records.get(row.seq, 0), "logs": logs[row.id]}
        if row.owner:
            entrants.setdefault(row.owner, Counter()).update(sizes)
        else:
            events.append(SpaceUsed(str(row.id), **sizes))
    for name, digest in owned:
        sizes = {"records": 0, "logs": 0, "uploads": uploads[digest], "builds": builds[digest]}
        entrants.setdefault(name, Counter()).update(sizes)
    shares = [SpaceUsed(str(name), **sizes) for name, sizes in entrants.items()]
    return DiskUsage(
        shutil.disk_usage(data).free, parts, _largest_first(events), _largest_first(shares)
    )


def _largest_first(shares: list[SpaceUsed]) -> list[SpaceUsed]:
    return sorted(shares, key=lambda share: -share.total)


def _sizes_in(folder: Path) -> Counter[str]:
    return Counter({path.name.removesuffix(".tar.gz"): _size(path) for path in folder.glob("*")})


def _size(path: Path) -> int:
    """A build may hold links to anywhere, so none is followed."""
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    total = 0
    for file in inside if path.is_dir() else [path]:
        with contextlib.suppress(OSError):  # A running server may just have removed it.
            total += os.lstat(file).st_size
    return total
