"""Copying a data folder while it is in use, and checking the copy."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from ..director.tournament import Tournament
from ..errors import DamagedStoreError, SedmaError
from ..files import replacing, require_empty
from ..store import Database, accounts, backup_mark, ladders, submissions, tournaments
from ..store.database import FILE_NAME
from ..store.origins import LeagueOrigin
from ..submissions.storage import copy_uploads
from .league import snapshot_folder

_TRIES = 5


def back_up(data: Path, folder: Path) -> list[str]:
    """Make `folder` a data folder that reads back whole, or else leave it as it was.

    Return a warning for each upload or snapshot whose files the original has lost.
    """
    require_empty(folder)
    try:
        with Database(data) as database, contextlib.ExitStack() as undo:
            for new in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
                new.mkdir(0o700 if new == folder else 0o777)
                undo.callback(new.rmdir)
            with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
                draft = Path(name)
                warnings = _copy_store_and_uploads(database, draft)
                with Database(draft) as copy:
                    _read_everything(copy)
                    warnings += _copy_snapshots(data, copy)
                    with copy.writing() as connection:
                        backup_mark.set_to(connection, True)
                # The store comes last, so that a backup that is killed cannot be taken for one.
                for part in draft.iterdir():
                    if part.is_dir():
                        undo.callback(shutil.rmtree, part.rename(folder / part.name))
                with replacing(folder / FILE_NAME) as store:
                    (draft / FILE_NAME).replace(store)
            undo.pop_all()
            return warnings
    except DamagedStoreError as error:
        error.store = str(data / FILE_NAME)
        raise SedmaError(f"no backup was made: {error}") from None
    except OSError as error:
        raise SedmaError(f"no backup was made in {folder}: {error.strerror or error}") from None


def _copy_store_and_uploads(database: Database, draft: Path) -> list[str]:
    """If an archive expires before it is copied, the store is copied again, and then says so."""
    for _ in range(_TRIES):
        database.copy_to(draft / FILE_NAME)
        with Database(draft) as copy, copy.reading() as connection:
            named = submissions.kept_by_entrant(connection)
        copied = copy_uploads(database.folder, draft)
        missing = {(entrant, digest) for entrant, digest in named if digest not in copied}
        with database.reading() as connection:
            if missing.issubset(submissions.kept_by_entrant(connection)):
                return [
                    f"the upload {digest} of {entrant} is missing from {database.folder}, "
                    "and so from the backup"
                    for entrant, digest in sorted(missing)
                ]
    raise SedmaError("no backup was made: uploads kept expiring while it copied; try again")


def _copy_snapshots(data: Path, copy: Database) -> list[str]:
    with copy.reading() as connection:
        origins = [row.origin for row in tournaments.latest(connection)]
    warnings = []
    for league in (origin for origin in origins if isinstance(origin, LeagueOrigin)):
        for name, snapshot in league.snapshots.items():
            if (folder := snapshot_folder(data, snapshot)).is_dir():
                shutil.copytree(folder, snapshot_folder(copy.folder, snapshot), symlinks=True)
            else:
                warnings.append(f"the snapshot of {name} is missing from {data} and the backup")
    return warnings


def _read_everything(database: Database) -> None:
    database.check_integrity()
    with database.reading() as connection:
        accounts.everyone(connection)
        ids = [row.id for row in tournaments.latest(connection)]
    for id_ in ids:
        with database.reading() as connection:
            tournament = Tournament.load(connection, id_)
            if tournament.ladder:
                ladders.require_true_sums(connection, tournament.row)
        tournament.check_records(database)
