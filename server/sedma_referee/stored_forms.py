"""Dataclasses as the store keeps them: as JSON objects, which pydantic checks on reading."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any, TypeVar, cast

_T = TypeVar("_T")

# Importing pydantic would delay `sedma match`, which reads back only what it has just written.
_last_written: dict[type, tuple[Any, Any]] = {}


def to_stored(value: Any, *omitted: str) -> dict[str, Any]:
    """Return a frozen dataclass's fields, without those named, which must have their defaults."""
    fields = {key: each for key, each in asdict(value).items() if key not in omitted}
    _last_written[type(value)] = json.loads(json.dumps(fields)), value
    return fields


def from_stored(kind: type[_T], fields: object) -> _T:
    """Raise `ValueError` if the fields are not those of a `kind`."""
    written = _last_written.get(kind)
    if written and written[0] == fields:
        return cast(_T, written[1])
    return cast(_T, _parser(cast(type, kind))(fields))


@cache
def _parser(kind: type) -> Callable[[object], Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python
