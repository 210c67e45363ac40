"""The keys of an event file, and the values that each takes."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from sedma import Clock, Rules

from ..formats import Format, Seating
from ..text import parse_duration_ms
from .event import MAX_MATCHES, Event
from .toml_file import quote_value
from .toml_tables import ONE_OR_MANY, Name, TomlTable, checked, one_of

MAX_BOTS = 2000
MAX_STAGES = 16
MAX_RUN_CHARACTERS = 4096


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a whole number, not {quote_value(value)}")
    return value


def _players(value: int) -> int:
    if value not in (2, 4):
        raise ValueError(f"must be 2 or 4, not {value}")
    return value


def _percent(value: object) -> float:
    try:
        number = float(str(value)[:60].strip().removesuffix("%").replace(",", "."))
    except ValueError:
        number = 0
    # Whoever writes 0.55 or 1 means a share, not a percentage.
    if not 1 < number <= 100:
        raise ValueError(f"must be above 1 and at most 100, such as 55, not {quote_value(value)}")
    return number


_Duration = Annotated[int, BeforeValidator(checked(lambda v: parse_duration_ms(str(v)[:60]), "="))]
_Number = Annotated[int, BeforeValidator(_refuse_boolean)]
_Names = Annotated[list[Name], Field(max_length=MAX_BOTS), ONE_OR_MANY]
_All = Annotated[Literal["all"], one_of("all")]


class RulesTable(TomlTable):
    players: Annotated[_Number, AfterValidator(_players)] = Rules().players
    target: _Number = Field(default=Rules().target, ge=1, le=1000)
    turning: Annotated[str, one_of("always", "when_beaten")] = Rules().turning
    sevens: Annotated[str, one_of("equal", "supreme")] = Rules().sevens


class ClockTable(TomlTable):
    move_time: _Duration = Clock().move_time_ms
    bank: _Duration = Clock().bank_ms
    increment: _Duration = Clock().increment_ms
    margin: _Duration = Clock().margin_ms
    startup_time: _Duration = Field(default=Event.startup_ms, gt=0)
    no_show: _Duration = Event.no_show_ms


class PassMarkTable(TomlTable):
    opponent: Name | None = None
    percent: Annotated[float, BeforeValidator(_percent)] = 50


class BotTable(TomlTable):
    name: Name | None = None
    run: str = Field("", max_length=MAX_RUN_CHARACTERS)
    entrant: Name | None = None
    submission: Name | None = None


class _StageKeys(TomlTable):
    """A key that is left out takes the default of `Stage`."""

    format: Annotated[Format, one_of(*get_args(Format))] | None = None
    matches: _Number | None = Field(None, le=MAX_MATCHES)
    rounds: _Number | None = None
    seating: Annotated[Seating, one_of(*get_args(Seating))] | None = None
    challengers: _Names | None = None
    third_place: bool | None = None
    extra_pairs: _Number | None = Field(None, le=MAX_MATCHES)


class StageTable(_StageKeys):
    advance: _Number | None = None


class EventTable(_StageKeys):
    name: Name | None = None
    stages: list[StageTable] = Field([], max_length=MAX_STAGES)
    duplicate: bool = True
    same_decks: bool = False
    seed: str | None = Field(None, min_length=1)
    testing: bool = False
    entrants: _All | None = None
    submissions: _All | None = None
    group: Name | None = None
    rules: RulesTable = RulesTable()
    clock: ClockTable = ClockTable()
    pass_mark: PassMarkTable = PassMarkTable()
    bots: list[BotTable] = Field([], max_length=MAX_BOTS)
