"""Opening the SQLite file, bringing it up to date, and transactions on it."""

from __future__ import annotations

import asyncio
import contextlib
import errno
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from ..errors import InputError, NotFoundError, SedmaError
from .schema import REVISION

FILE_NAME = "sedma.db"
_BUSY_S = 30
_RESTORE = "; restore a backup, or name another folder with --data"
_WRITABLE = "; it and its folder must be yours and writable, even for reading"
_ADVICE = {
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
    sqlite3.SQLITE_CANTOPEN: _WRITABLE,
    sqlite3.SQLITE_READONLY: _WRITABLE,
    sqlite3.SQLITE_IOERR: " (the disk may be full)",
}

_P = ParamSpec("_P")
_T = TypeVar("_T")


def cannot_keep_data(folder: Path, error: OSError) -> SedmaError:
    """A full disk is no mistake of the user's. Anything else is a wrong --data."""
    kind = SedmaError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
    return kind(f"cannot keep data in {folder}: {error.strerror}")


def make_data_folder(folder: Path) -> None:
    """Only its owner may look inside: bots' logs name the cards of matches in progress."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"cannot keep data in {folder}: it is not a folder") from None
    except OSError as error:
        raise cannot_keep_data(folder, error) from None


class Database:
    """The store of one data folder. Several threads and processes may use it at once."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        if not self.path.is_file():
            if not create:
                raise NotFoundError(f"nothing is stored in {folder}; name the folder with --data")
            self._create_file()
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path.absolute())),
            connect_args={"timeout": _BUSY_S, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,  # They may be secrets, and errors reach the log.
        )
        event.listen(self._engine, "connect", _configure)
        self._writer = ThreadPoolExecutor(1, "store")
        self._migrate()

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._writer.shutdown()
        self._engine.dispose()

    def reading(self) -> contextlib.AbstractContextManager[Connection]:
        """One consistent view of the store."""
        return self._transaction("BEGIN", "read")

    def writing(self) -> contextlib.AbstractContextManager[Connection]:
        """A transaction that is on disk when the block has ended."""
        return self._transaction("BEGIN IMMEDIATE", "write to")

    async def read(
        self, work: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        """Run `work` in `reading`, off the event loop."""

        def run() -> _T:
            with self.reading() as connection:
                return work(connection, *args, **kwargs)

        return await asyncio.to_thread(run)

    async def write(
        self, work: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        """Run `work` in `writing`, off the event loop and in the order of the calls."""

        def run() -> _T:
            with self.writing() as connection:
                return work(connection, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._writer, run)

    def copy_to(self, path: Path) -> None:
        """Write the store as it is at one moment into a new file, while others go on using it."""
        path.touch(0o600, exist_ok=False)
        with self._connection("copy") as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    @contextlib.contextmanager
    def _transaction(self, begin: str, verb: str) -> Iterator[Connection]:
        with self._connection(verb) as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    @contextlib.contextmanager
    def _connection(self, verb: str) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            advice = _ADVICE.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF, "")
            raise SedmaError(f"cannot {verb} {self.path}: {error.orig}{advice}") from None

    def _create_file(self) -> None:
        make_data_folder(self.folder)
        try:
            self.path.touch(0o600)  # It holds the secrets of tournaments that are being played.
        except OSError as error:
            raise cannot_keep_data(self.folder, error) from None

    def _migrate(self) -> None:
        with self.reading() as connection:
            if _revision(connection) == REVISION:
                return
        from alembic import command
        from alembic.config import Config

        with self.writing() as connection:
            if _revision(connection) > REVISION:
                raise InputError(f"{self.path} was written by a later release; upgrade the referee")
            config = Config(attributes={"connection": connection})
            scripts = Path(__file__).with_name("migrations")
            config.set_main_option("script_location", str(scripts).replace("%", "%%"))
            command.upgrade(config, "head")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # A record takes about 2 kB, which would leave half of each default page empty.
    connection.execute("PRAGMA page_size = 16384")
    _turn_on_wal(connection)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")


def _turn_on_wal(connection: sqlite3.Connection) -> None:
    """When two processes do this to a new file at once, SQLite refuses one without waiting."""
    deadline = time.monotonic() + _BUSY_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _revision(connection: Connection) -> str:
    query = connection.exec_driver_sql
    if not query("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").scalar():
        return ""
    return str(query("SELECT version_num FROM alembic_version").scalar() or "")
