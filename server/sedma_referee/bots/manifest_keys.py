"""The keys of a bot.toml, and the values that each takes."""

from typing import Annotated

from pydantic import AfterValidator, Field, StrictStr

from ..events.toml_tables import ONE_OR_MANY, Name, TomlTable, checked, one_of
from .commands import split_words

_Command = Annotated[StrictStr, AfterValidator(checked(lambda line: split_words(line) and line))]


class CommandsTable(TomlTable):
    run: _Command = ""
    build: Annotated[list[_Command], ONE_OR_MANY] = Field(default=[])
    vendor: Annotated[list[_Command], ONE_OR_MANY] = Field(default=[])


class ManifestTable(CommandsTable):
    name: Name | None = None
    protocol: Annotated[str, one_of("grpc", "stdio")] = "grpc"
    exclude: Annotated[list[StrictStr], ONE_OR_MANY] = Field(default=[])
    windows: CommandsTable = CommandsTable()
