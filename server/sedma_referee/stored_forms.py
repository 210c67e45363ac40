"""Checking the JSON that the store keeps against the types that it is read as.

This uses pydantic's core, since a `TypeAdapter` takes ten times as long to import and build,
and every command that opens a store would wait for it.
"""

from dataclasses import MISSING, fields
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as core

_T = TypeVar("_T")
_SCALARS = {str: "str", int: "int", float: "float", bool: "bool", NoneType: "none", Any: "any"}


def from_stored(kind: type[_T], stored: object) -> _T:
    """Build a dataclass from a JSON object, or raise `ValueError` if that does not fit it."""
    return cast(_T, validator(cast(Any, kind)).validate_python(stored))


@cache
def validator(kind: Any) -> SchemaValidator:
    return SchemaValidator(_schema(kind))


def _schema(kind: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return core.literal_schema(list(arguments))
    if origin in (Union, UnionType):
        return core.union_schema(list(map(_schema, arguments)))
    if origin is tuple:
        return core.tuple_schema([_schema(arguments[0])], variadic_item_index=0)
    if origin is list:
        return core.list_schema(_schema(arguments[0]))
    if origin is dict:
        return core.dict_schema(_schema(arguments[0]), _schema(arguments[1]))
    if kind in _SCALARS:
        return {"type": _SCALARS[kind]}
    if issubclass(kind, Enum):
        return core.enum_schema(kind, list(kind))
    hints, keys = get_type_hints(kind), {}
    for each in fields(kind):
        is_required = each.default is each.default_factory is MISSING
        keys[each.name] = core.typed_dict_field(_schema(hints[each.name]), required=is_required)
    # Otherwise a damaged key would silently give its field the default.
    schema = core.typed_dict_schema(keys, extra_behavior="forbid")
    return core.no_info_after_validator_function(lambda values: kind(**values), schema)
