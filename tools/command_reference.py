"""Writes the manual's page of commands and flags from their help texts. Run it with `make docs`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from typer.main import get_command

from sedma_referee.cli.app import build_app

PAGE = Path(__file__).parents[1] / "docs/reference/commands.md"
_INTRODUCTION = """\
# Commands and flags

`make docs` generates this page from the commands' `--help`. Arguments and options that several
commands take are explained once, under [Shared options](#shared-options)."""


class Parameter(NamedTuple):
    """An argument or an option, as the page shows it."""

    name: str
    usage: str
    help: str

    @property
    def is_option(self) -> bool:
        return self.name.startswith("--")

    def line(self) -> str:
        return f"- `{self.usage if self.is_option else self.name}`: {self.help}"


def _parameter(source: Any) -> Parameter:
    text = re.sub(r"\\?\[default: (.*)\]", r"Default: \1.", source.help or "")
    if source.default and source.show_default:
        text += f" Default: {source.default}."
    if source.param_type_name == "argument":
        name = (source.metavar or source.name.upper()).strip("[]")
        return Parameter(name, name if source.required else f"[{name}]", text)
    flags = ", ".join(source.opts + source.secondary_opts)
    value = source.metavar or "VALUE"
    return Parameter(source.opts[0], flags if source.is_flag else f"{flags} {value}", text)


def _commands(group: Any, prefix: str) -> Iterator[tuple[str, str, list[Parameter]]]:
    for word, command in group.commands.items():
        if command.hidden:
            continue
        name = f"{prefix} {word}"
        yield name, command.help, [_parameter(one) for one in command.params if not one.hidden]
        if hasattr(command, "commands"):
            yield from _commands(command, name)


def _shared(parameters: list[Parameter]) -> list[Parameter]:
    """Choose the commonest meaning of each name that repeats, so that no name is listed twice."""
    commonest: dict[str, Parameter] = {}
    for parameter, count in Counter(parameters).most_common():
        if count > 1:
            commonest.setdefault(parameter.name, parameter)
    return sorted(commonest.values(), key=lambda one: (one.is_option, one.name))


def render() -> str:
    commands = list(_commands(get_command(build_app()), "sedma"))
    shared = _shared([one for _, _, parameters in commands for one in parameters])
    blocks = [_INTRODUCTION]
    for name, summary, parameters in commands:
        usage = " ".join([name, *(one.usage for one in parameters if not one.is_option)])
        blocks += [f"{'#' * len(name.split())} `{usage}`", summary]
        blocks.append("\n".join(one.line() for one in parameters if one not in shared))
        if flags := [f"`{one.name}`" for one in parameters if one in shared and one.is_option]:
            blocks.append(f"Shared: {', '.join(flags)}.")
    blocks += ["## Shared options", "\n".join(one.line() for one in shared)]
    return "\n\n".join(block for block in blocks if block) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
