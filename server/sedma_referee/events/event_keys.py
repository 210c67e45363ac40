"""The keys of an event file, the values that each takes, and the words for a wrong one."""

from __future__ import annotations

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from sedma import Clock, Rules

from ..errors import InputError
from ..formats import Format, Seating
from ..text import clean_name, did_you_mean, parse_duration_ms
from .event import MAX_MATCHES, Event
from .toml_file import Place, quote_value, spelling, unknown_key

MAX_BOTS = 2000
MAX_STAGES = 16
MAX_RUN_CHARACTERS = 4096


def _one_of(*choices: str) -> BeforeValidator:
    def choose(value: object) -> str:
        word = spelling(value[:60]) if isinstance(value, str) else ""
        for choice in choices:
            if word.replace("_", "") == choice.replace("_", ""):
                return choice
        listed = " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))
        raise ValueError(f"must be {listed}, not {quote_value(value)}{did_you_mean(word, choices)}")

    return BeforeValidator(choose)


def _name(value: str) -> str:
    try:
        return clean_name(value)
    except InputError as error:
        raise ValueError(f"will not do: {error}") from None


def _duration(value: object) -> int:
    try:
        return parse_duration_ms(str(value)[:60])
    except InputError as error:
        raise ValueError(f"= {error}") from None


def _not_a_truth(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a whole number, not {quote_value(value)}")
    return value


def _players(value: int) -> int:
    if value not in (2, 4):
        raise ValueError(f"must be 2 or 4, not {value}")
    return value


_Name = Annotated[str, AfterValidator(_name)]
_Duration = Annotated[int, BeforeValidator(_duration)]
_Number = Annotated[int, BeforeValidator(_not_a_truth)]
_Names = Annotated[
    list[_Name],
    Field(max_length=MAX_BOTS),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
_All = Annotated[Literal["all"], _one_of("all")]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class RulesTable(_Table):
    players: Annotated[_Number, AfterValidator(_players)] = Rules().players
    target: _Number = Field(default=Rules().target, ge=1, le=1000)
    turning: Annotated[str, _one_of("always", "when_beaten")] = Rules().turning
    sevens: Annotated[str, _one_of("equal", "supreme")] = Rules().sevens


class ClockTable(_Table):
    move_time: _Duration = Clock().move_time_ms
    bank: _Duration = Clock().bank_ms
    increment: _Duration = Clock().increment_ms
    margin: _Duration = Clock().margin_ms
    startup_time: _Duration = Field(default=Event.startup_ms, gt=0)
    no_show: _Duration = Event.no_show_ms


class BotTable(_Table):
    name: _Name | None = None
    run: str = Field("", max_length=MAX_RUN_CHARACTERS)
    entrant: _Name | None = None
    submission: _Name | None = None


class _StageKeys(_Table):
    """A key that is left out takes the default of `Stage`."""

    format: Annotated[Format, _one_of(*get_args(Format))] | None = None
    matches: _Number | None = Field(None, le=MAX_MATCHES)
    rounds: _Number | None = None
    seating: Annotated[Seating, _one_of(*get_args(Seating))] | None = None
    challengers: _Names | None = None
    third_place: bool | None = None
    extra_pairs: _Number | None = Field(None, le=MAX_MATCHES)


class StageTable(_StageKeys):
    advance: _Number | None = None


class EventTable(_StageKeys):
    name: _Name | None = None
    stages: list[StageTable] = Field([], max_length=MAX_STAGES)
    duplicate: bool = True
    seed: str | None = Field(None, min_length=1)
    testing: bool = False
    entrants: _All | None = None
    submissions: _All | None = None
    rules: RulesTable = RulesTable()
    clock: ClockTable = ClockTable()
    bots: list[BotTable] = Field([], max_length=MAX_BOTS)


_TABLES: dict[str, tuple[str, type[_Table]]] = {
    "": ("at the top, before any table", EventTable),
    "rules": ("under [rules]", RulesTable),
    "clock": ("under [clock]", ClockTable),
    "bots": ("under [[bots]]", BotTable),
    "stages": ("under [[stages]]", StageTable),
}
_EXPECTED = {
    "int": "a whole number",
    "finite": "a whole number",
    "bool": "true or false",
    "string": "text in quotes",
    "list": "a list",
    "model": "a table",
}
_BOUNDS = {
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le:,}",
    "too_long": "may have at most {max_length:,} items",
    "string_too_long": "may have at most {max_length:,} characters",
    "string_too_short": "cannot be empty",
}


def explain(error: ValidationError) -> tuple[Place, str]:
    """The place of the first mistake, and a sentence about it."""
    first = error.errors(include_url=False)[0]
    place, kind, value = first["loc"], first["type"], first["input"]
    context: dict[str, Any] = first.get("ctx", {})
    key = next(part for part in reversed(place) if isinstance(part, str))
    if kind == "extra_forbidden":
        return place, _misplaced(key, str(place[0]) if len(place) > 1 else "")
    if kind == "value_error":
        return place, f"{key} {context['error']}"
    if kind in _BOUNDS:
        return place, f"{key} {_BOUNDS[kind].format(**context)}"
    if key in ("bots", "stages"):
        return place, f"each of the {key} needs a table of its own, headed [[{key}]]"
    expected = _EXPECTED.get(kind.partition("_")[0], "something else")
    return place, f"{key} must be {expected}, not {quote_value(value)}"


def _misplaced(key: str, table: str) -> str:
    for where, model in _TABLES.values():
        if key in model.model_fields:
            return f"{key} belongs {where}"
    return unknown_key(key, _TABLES[table][1].model_fields)
