"""Usual reasons why a bot ends before its hello, which its own output does not make plain."""

from __future__ import annotations

import os
import re
import sys

from . import commands
from .processes import describe_status
from .program import Program

_KIT_MODULES = frozenset(("sedma", "grpc", "google"))


def start_hint(program: Program, clause: str, output: str = "") -> str:
    """A sentence for a program that `clause`, as in "exited with status 1", or else nothing.

    `output` is the last that it wrote.
    """
    if program.is_stdio:
        return _windows_lines(program, program.command[len(commands.BRIDGE)])
    if hint := _windows_lines(program, program.command[0]):
        return hint
    script = commands.script_of(program.command) or ""
    is_python = script.lower().endswith(".py")
    if clause == describe_status(0):
        stdio = (
            "A bot that reads its turns from standard input needs the stdio protocol: "
            'stdio: before its command, or protocol = "stdio" in bot.toml.'
        )
        return "A bot on the Python kit must call sedma.run(choose). " * is_python + stdio
    if is_python and clause == describe_status(1):
        beside = (program.folder / script).parent
        for module in sorted(_KIT_MODULES | sys.stdlib_module_names):
            if os.path.isfile(beside / f"{module}.py"):
                return f"Python imports its {module}.py in place of the module; rename that file."
        if missing := re.search(r"^ModuleNotFoundError: No module named ('.+?')", output, re.M):
            return (
                f"The Python that ran it has no {missing[1]}. `python` means the referee's own, "
                "unless the bot's folder has a virtual environment named .venv: install it there."
            )
    return ""


def _windows_lines(program: Program, executable: str) -> str:
    """The system looks for an interpreter whose name ends in a carriage return."""
    try:
        with (program.folder / executable).open("rb") as file:
            first_line = file.readline(256)
    except OSError:
        return ""
    if first_line.startswith(b"#!") and first_line.endswith(b"\r\n"):
        return f"{executable} has Windows line endings (CRLF); save it with LF."
    return ""
