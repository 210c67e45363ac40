"""The mark of a backup on which no server has started yet. It is in the file's own header."""

from sqlalchemy import Connection


def is_set(connection: Connection) -> bool:
    return bool(connection.exec_driver_sql("PRAGMA user_version").scalar())


def set_to(connection: Connection, is_backup: bool) -> None:
    connection.exec_driver_sql(f"PRAGMA user_version = {int(is_backup)}")
