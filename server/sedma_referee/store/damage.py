"""Telling damage from other failures, when stored forms are read back."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import JSON, Table

from ..errors import DamagedStoreError

PARSING_ERRORS = (ValueError, TypeError, LookupError, AttributeError)
"""What code raises when a stored form does not have the shape that it was written in."""


@contextlib.contextmanager
def parsing(what: str) -> Iterator[None]:
    """Report a failure to make sense of a stored form as damage to `what`."""
    try:
        yield
    except PARSING_ERRORS:
        raise DamagedStoreError(f"{what} is damaged") from None


def json_or_none(text: str) -> Any:
    """Read a JSON column. A failure is left to the code that knows which row it is."""
    try:
        return json.loads(text)
    except ValueError:
        return None


def damaged_column(table: Table, row: Mapping[Any, Any]) -> str:
    """The first column with a value of the wrong type, which SQLite allows, or else "".

    The table's JSON columns hold objects, unless their `info` says otherwise.
    """
    for column in table.columns:
        is_json = isinstance(column.type, JSON)
        kind = column.info.get("holds", dict) if is_json else column.type.python_type
        value = row[column.name]
        if not (isinstance(value, kind) or (value is None and column.nullable)):
            return column.name
    return ""
