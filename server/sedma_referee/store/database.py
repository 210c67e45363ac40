"""Opening the SQLite file, bringing it up to date, and transactions on it."""

from __future__ import annotations

import asyncio
import contextlib
import errno
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from ..errors import DamagedStoreError, InputError, NotFoundError, SedmaError
from ..files import replacing
from ..text import count
from .damage import json_or_none
from .schema import REVISION, metadata

FILE_NAME = "sedma.db"
_OLDEST_SQLITE = (3, 35)  # It added RETURNING.
_BUSY_S = 30
_HEADER_BYTES = 100
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# These have no code of their own.
_DAMAGE_WORDS = re.compile(
    r"no such (table|column): \S+|table \S+ (already exists|has no column named \S+)"
    r"|Could not decode to UTF-8 column '\w+'|malformed JSON|unsupported file format"
)
_WRITABLE = "; it and its folder must be yours and writable, even for reading"
_ADVICE = {
    sqlite3.SQLITE_CANTOPEN: _WRITABLE,
    sqlite3.SQLITE_READONLY: _WRITABLE,
    sqlite3.SQLITE_IOERR: " (the disk may be full)",
}

_P = ParamSpec("_P")
_T = TypeVar("_T")


def cannot_keep_data(folder: Path, error: OSError) -> SedmaError:
    """Return the error to raise. Any cause but a full disk means that --data is wrong."""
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
        _require_sqlite()
        self._require_file(create)
        self._engine = _engine(self.path)
        self._writer = ThreadPoolExecutor(1, "store")
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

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

    async def compact(self) -> None:
        """Rewrite the file and empty its log, so that neither holds anything that was deleted."""

        def run() -> None:
            with self._connection("compact") as connection:
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise SedmaError(f"another process keeps reading {self.path}")

        await asyncio.get_running_loop().run_in_executor(self._writer, run)

    def copy_to(self, path: Path) -> None:
        """Write the store as it is at one moment into a new file, while others go on using it."""
        with replacing(path, 0o600) as draft, self._connection("copy") as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))

    def check_integrity(self) -> None:
        """Have SQLite look at every page and index, and see that each table is there."""
        with self.reading() as connection:
            query = connection.exec_driver_sql
            if (verdict := str(query("PRAGMA integrity_check(1)").scalar())) != "ok":
                raise DamagedStoreError(f"the file is damaged ({' '.join(verdict.split())})")
            for table in metadata.tables.values():
                connection.execute(table.select().limit(1)).all()
            for name, _, parent, _ in query("PRAGMA foreign_key_check"):
                raise DamagedStoreError(f"rows of {parent} are missing, which {name} refers to")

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
        except DamagedStoreError as error:
            error.store = str(self.path)
            raise
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            words = _DAMAGE_WORDS.match(str(error.orig))
            if words or code in _DAMAGE_CODES:
                damage = f"the file is damaged ({words[0] if words else error.orig})"
                raise DamagedStoreError(damage, str(self.path)) from None
            advice = _ADVICE.get(code, "")
            raise SedmaError(f"cannot {verb} {self.path}: {error.orig}{advice}") from None

    def _require_file(self, create: bool) -> None:
        """SQLite would take a file that has been emptied for a new one, and delete its log."""
        log = self.path.with_name(f"{FILE_NAME}-wal")
        if log.is_file() and not self.path.is_file():
            raise DamagedStoreError(f"it is missing, though {log.name} is there", str(self.path))
        if not self.path.is_file():
            if not create:
                raise NotFoundError(
                    f"nothing is stored in {self.folder}; name the folder with --data"
                )
            self._create_file()
        if (size := self.path.stat().st_size) < _HEADER_BYTES:
            damage = f"the file is damaged (it has been cut to {count(size, 'byte')})"
            raise DamagedStoreError(damage, str(self.path))

    def _create_file(self) -> None:
        """The file gets its name only when it has its tables, so an empty one is always damage."""
        from filelock import FileLock

        make_data_folder(self.folder)
        try:
            # Without the lock, a second creator would replace a store that is already in use.
            with FileLock(self.folder / f".{FILE_NAME}.lock", mode=0o600):
                if self.path.is_file():
                    return
                # It will hold the secrets of tournaments that are being played.
                with replacing(self.path, 0o600) as draft:
                    self._engine = _engine(draft)
                    try:
                        with self.writing() as connection:
                            _create_tables(connection)
                        # Closing would do this too, but would not report a full disk.
                        with self._connection("write to") as connection:
                            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                    finally:
                        self._engine.dispose()
        except OSError as error:
            raise cannot_keep_data(self.folder, error) from None

    def _migrate(self) -> None:
        with self.reading() as connection:
            if _revision(connection) == REVISION:
                return
        from alembic import command
        from alembic.config import Config

        from .ladder_rebuild import upgrade_all

        with self.writing() as connection:
            if (found := _revision(connection)) > REVISION:
                raise InputError(f"{self.path} was written by a later release; upgrade the referee")
            config = Config(attributes={"connection": connection})
            scripts = Path(__file__).with_name("migrations")
            config.set_main_option("script_location", str(scripts).replace("%", "%%"))
            command.upgrade(config, "head")
            # This uses today's code, and so must come after the last migration.
            upgrade_all(connection, found)


def _require_sqlite() -> None:
    """Otherwise a missing feature would fail in mid-tournament, or be taken for damage."""
    found = f"this Python has SQLite {sqlite3.sqlite_version}"
    if sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            try:
                connection.execute("SELECT value FROM json_each('[]')")
                return
            except sqlite3.OperationalError:
                found += " without them"
    raise SedmaError(
        f"the store needs SQLite 3.35 or later with its JSON functions, and {found}; "
        "install the referee with a Python that has a newer one, such as uv's or conda's"
    )


def _engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path.absolute())),
        connect_args={"timeout": _BUSY_S, "isolation_level": None},
        max_overflow=-1,
        hide_parameters=True,  # They may be secrets, and errors reach the log.
        json_deserializer=json_or_none,
    )
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # A record takes about 2 kB, which would leave half of each default page empty.
    connection.execute("PRAGMA page_size = 16384")
    _turn_on_wal(connection)
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS, a plain fsync leaves a commit in the drive's cache, where a power cut loses it.
    connection.execute("PRAGMA fullfsync = ON")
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


def _create_tables(connection: Connection) -> None:
    """Make what all the migrations would. Loading Alembic takes longer than a short match."""
    metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql(
        "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL, "
        "CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
    )
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (REVISION,))


def _revision(connection: Connection) -> str:
    query = connection.exec_driver_sql
    if not query("SELECT 1 FROM sqlite_master").scalar():
        return ""
    revision = str(query("SELECT version_num FROM alembic_version").scalar())
    if not re.fullmatch(r"(?!0000)[0-9]{4}", revision):
        raise DamagedStoreError("the number of its schema is damaged")
    return revision
