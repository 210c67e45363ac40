"""How much of the disk one entrant may take. Old versions make room for new ones."""

from collections.abc import Collection, Iterable

from ..store import Connection, submissions
from ..store.submissions import WAITING, SubmissionState, Version

MOST_KEPT_VERSIONS = 100


def make_room(
    connection: Connection, entrant: str, most_bytes: int, new_bytes: int, in_use: Collection[str]
) -> bool:
    """Expire versions that nothing needs. If a new one cannot fit, expire none and say so."""
    kept, spare = submissions.kept(connection, entrant), []

    def is_full() -> bool:
        return _size(kept) + new_bytes > most_bytes or len(kept) > MOST_KEPT_VERSIONS

    if not is_full():
        return True
    current = next((row for row in kept if row.state == SubmissionState.PASSED), None)
    # The latest upload may yet become the current one, unless a new one is coming after it.
    held = kept[0] if kept and kept[0].state == SubmissionState.HELD and not new_bytes else None
    needed = {*in_use, *submissions.pinned_digests(connection, entrant)}
    for row in sorted(kept, key=lambda row: (row.state != SubmissionState.FAILED, row.version)):
        copies = sum(
            each.digest == row.digest and each.state == SubmissionState.PASSED for each in kept
        )
        is_needed = row.state == SubmissionState.PASSED and row.digest in needed and copies == 1
        if not (row in (current, held) or row.state in WAITING or is_needed) and is_full():
            kept.remove(row)
            spare.append(row)
    if new_bytes and _size(kept) + new_bytes > most_bytes:
        return False
    for row in spare:
        submissions.update(connection, row, expired=True)
    return True


def _size(rows: Iterable[Version]) -> int:
    sizes: dict[str, int] = {}
    for row in rows:
        sizes[row.digest] = max(sizes.get(row.digest, 0), row.archive_bytes + row.built_bytes)
    return sum(sizes.values())
