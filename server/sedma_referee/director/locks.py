"""Which process is playing what. The system frees a lock however its process ends."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..errors import ConflictError, SedmaError
from ..store import Database, tournaments
from ..store.database import cannot_keep_data, make_data_folder
from ..store.tournaments import Kind, State

_PLAYED_BY_A_COMMAND = (Kind.DEMO, Kind.MATCH, Kind.RUN, Kind.LEAGUE, Kind.PLAY)


@contextlib.contextmanager
def only_process(data: Path, name: str, busy: str) -> Iterator[None]:
    """Hold the lock `name`. If another process has it, fail with the message `busy`."""
    make_data_folder(data)
    with contextlib.ExitStack() as held:
        with _lock_of_locks(data):
            if not _take(held, data, name):
                raise ConflictError(busy)
        yield


def is_held(data: Path, name: str) -> bool:
    with _lock_of_locks(data), contextlib.ExitStack() as held:
        return not _take(held, data, name)


def pause_abandoned(database: Database) -> None:
    """Stop calling a tournament running when its command has gone, as after a kill."""
    with database.reading() as connection:
        rows = tournaments.latest(connection, kinds=_PLAYED_BY_A_COMMAND, state=State.RUNNING)
    for id_ in (row.id for row in rows):
        # Results must be readable on a full disk too.
        with (
            contextlib.suppress(SedmaError),
            _lock_of_locks(database.folder),
            contextlib.ExitStack() as held,
        ):
            if _take(held, database.folder, id_):
                with database.writing() as connection:
                    if (row := tournaments.get(connection, id_)).state == State.RUNNING:
                        tournaments.set_state(connection, row, State.PAUSED)


@contextlib.contextmanager
def _lock_of_locks(data: Path) -> Iterator[None]:
    """Testing a lock takes it for a moment, which must not turn away a process that wants it."""
    from filelock import FileLock

    try:
        with FileLock(data / "locks" / ".all.lock"):
            yield
    except OSError as error:
        raise cannot_keep_data(data, error) from None


def _take(held: contextlib.ExitStack, data: Path, name: str) -> bool:
    from filelock import FileLock, Timeout

    try:
        held.enter_context(FileLock(data / "locks" / f"{name}.lock", blocking=False))
    except Timeout:
        return False
    return True
