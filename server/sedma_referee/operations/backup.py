"""Copying a data folder while it is in use, and checking the copy."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from ..director.tournament import Tournament
from ..errors import DamagedStoreError, SedmaError
from ..files import replacing, require_empty
from ..store import Database, accounts, ladders, tournaments
from ..store.database import FILE_NAME
from ..submissions.storage import copy_uploads


def back_up(data: Path, folder: Path) -> None:
    """Make `folder` a data folder that reads back whole, or else leave it as it was."""
    require_empty(folder)
    try:
        with Database(data) as database, contextlib.ExitStack() as undo:
            for new in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
                new.mkdir(0o700 if new == folder else 0o777)
                undo.callback(new.rmdir)
            with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as name:
                draft = Path(name)
                database.copy_to(draft / FILE_NAME)
                _read_everything(draft)
                # After the store, so that each upload that the copy names is there.
                copy_uploads(data, draft)
                # The store comes last, so that a backup that is killed cannot be taken for one.
                for part in draft.iterdir():
                    if part.is_dir():
                        undo.callback(shutil.rmtree, part.rename(folder / part.name))
                with replacing(folder / FILE_NAME) as store:
                    (draft / FILE_NAME).replace(store)
            undo.pop_all()
    except DamagedStoreError as error:
        error.store = str(data / FILE_NAME)
        raise SedmaError(f"no backup was made: {error}") from None
    except OSError as error:
        raise SedmaError(f"no backup was made in {folder}: {error.strerror}") from None


def _read_everything(data: Path) -> None:
    with Database(data) as database:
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
