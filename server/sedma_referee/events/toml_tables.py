"""Checking a TOML file against a pydantic model, and explaining the first mistake in it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from ..errors import InputError
from ..text import clean_name, did_you_mean
from .toml_file import Place, TomlFile, quote_value, spelling, unknown_key

_EXPECTED = {
    "int": "a whole number",
    "finite": "a whole number",
    "bool": "true or false",
    "string": "text in quotes",
    "list": "a list",
}
_BOUNDS = {
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le:,}",
    "too_long": "may have at most {max_length:,} items",
    "string_too_long": "may have at most {max_length:,} characters",
    "string_too_short": "cannot be empty",
}


class TomlTable(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def from_file(cls, file: TomlFile) -> Self:
        try:
            return cls.model_validate(file.values)
        except ValidationError as error:
            # A misspelt key is often the cause of another mistake, so it is reported first.
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            message = cls._explain(
                first["loc"], first["type"], first["input"], first.get("ctx", {})
            )
            raise file.error(first["loc"], message) from None

    @classmethod
    def _explain(cls, place: Place, kind: str, value: object, context: dict[str, Any]) -> str:
        key, tables = next(part for part in reversed(place) if isinstance(part, str)), cls._tables()
        if kind == "extra_forbidden":
            for header, table in tables.values():
                if key in table.model_fields:
                    where = f"under {header}" if header else "at the top, before any table"
                    return f"{key} belongs {where}"
            return unknown_key(key, tables[place[0] if place[1:] else ""][1].model_fields)
        if kind == "value_error":
            cause = context["error"].args[0]
            return str(cause) if isinstance(cause, InputError) else f"{key} {cause}"
        if kind in _BOUNDS:
            return f"{key} {_BOUNDS[kind].format(**context)}"
        if key not in tables:
            expected = _EXPECTED.get(kind.partition("_")[0], "something else")
            return f"{key} must be {expected}, not {quote_value(value)}"
        if tables[key][0].startswith("[["):
            return f"each of the {key} needs a table of its own, headed [[{key}]]"
        return f"{key} must be a table, not {quote_value(value)}; write [{key}]"

    @classmethod
    def _tables(cls) -> dict[str | int, tuple[str, type[TomlTable]]]:
        """The header and the model of each table, by its key. The file's top has an empty key."""
        tables: dict[str | int, tuple[str, type[TomlTable]]] = {"": ("", cls)}
        for key, field in cls.model_fields.items():
            is_list = get_origin(field.annotation) is list
            model = get_args(field.annotation)[0] if is_list else field.annotation
            if isinstance(model, type) and issubclass(model, TomlTable):
                tables[key] = f"[[{key}]]" if is_list else f"[{key}]", model
        return tables


def one_of(*choices: str) -> BeforeValidator:
    def choose(value: object) -> str:
        word = spelling(value[:60]) if isinstance(value, str) else ""
        for choice in choices:
            if word.replace("_", "") == choice.replace("_", ""):
                return choice
        listed = " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))
        raise ValueError(f"must be {listed}, not {quote_value(value)}{did_you_mean(word, choices)}")

    return BeforeValidator(choose)


def checked(check: Callable[[Any], Any], opening: str = "") -> Callable[[Any], Any]:
    """Turn `check`'s InputError into a mistake, which names the key if it has an `opening`."""

    def validate(value: object) -> object:
        try:
            return check(value)
        except InputError as error:
            raise ValueError(f"{opening} {error}" if opening else error) from None

    return validate


Name = Annotated[str, AfterValidator(checked(clean_name, "will not do:"))]
ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
