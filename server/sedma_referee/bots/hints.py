"""Usual reasons why a bot cannot be built or started, which its own output does not make plain."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from ..errors import InputError
from ..text import describe_status, printable
from . import commands
from .manifest import MANIFEST, read_manifest
from .program import Program

_KIT_MODULES = frozenset(("sedma", "grpc", "google"))
_SHELLS = frozenset(("sh", "bash", "dash", "zsh", "ksh"))
_SCRIPT_BYTES = 1 << 14
_CALLED_SCRIPT = re.compile(r"(?<![\w./])(?:\./[\w./-]+|\w[\w./-]*\.sh\b)")
_MOST_SCRIPTS = 32


def start_hint(program: Program, clause: str, output: str = "") -> str:
    """A likely reason why a program ended, or else nothing.

    `clause` is how it ended, as in "exited with status 1", and `output` is the last that it wrote.
    """
    command = program.command
    script = commands.script_of(command) or ""
    is_python = script.lower().endswith(".py")
    missing = re.search(r"^ModuleNotFoundError: No module named ('.+?')", output, re.M)
    library_hint = _missing_library(program, command, missing[1]) if missing else ""
    if program.kind == "folder":
        windows_hint = folder_hint(program.folder)
    else:
        windows_hint = _line_endings_hint([command], program.folder)
        windows_hint = windows_hint or commands.backslash_hint(program.source)
    if windows_hint or program.is_stdio:
        return library_hint or windows_hint
    stdio = (
        "A bot that reads its turns from standard input needs the stdio protocol: "
        'stdio: before its command, or protocol = "stdio" in bot.toml.'
    )
    if clause == describe_status(0):
        return "A bot on the Python kit must call sedma.run(choose). " * is_python + stdio
    if re.search(r"^EOFError\b", output, re.M):
        return stdio
    if is_python and clause == describe_status(1):
        beside = (program.folder / script).parent
        for module in sorted(_KIT_MODULES | sys.stdlib_module_names):
            if os.path.isfile(beside / f"{module}.py"):
                return f"Python imports its {module}.py in place of the module; rename that file."
    return library_hint


def folder_hint(folder: Path) -> str:
    """A sentence about Windows paths or line endings in a folder's commands, or else nothing."""
    with contextlib.suppress(InputError):
        manifest = read_manifest(folder)
        lines = [*manifest.build, manifest.run, *manifest.vendor]
        if manifest.backslash_hint:
            return (
                f"{manifest.backslash_hint} In {MANIFEST}, commands for Windows go under [windows]."
            )
        return _line_endings_hint(lines, folder, within=folder.resolve())
    return ""


def with_hint(problem: str, hint: str) -> str:
    return f"{problem}. {hint}" if hint else problem


def _missing_library(program: Program, command: Sequence[str], module: str) -> str:
    python, ran = commands.python_for(program.folder), command[commands.program_index(command)]
    lacks = f"The Python that ran it has no {module}."
    if python == sys.executable and ran == python:
        return (
            f"{lacks} `python` means the referee's own, unless the bot's folder has a virtual "
            "environment: make one named .venv, and install it there."
        )
    environment = Path(python).parents[1].name
    if ran == python and module in ("'grpc'", "'google'", "'google.protobuf'"):
        is_listed = "grpcio" in _read_start(program.folder / "requirements.txt", None)
        own = os.path.relpath(python, program.folder)
        return (
            f"{lacks} It is that of the virtual environment {environment}, which lacks the kit's "
            f"packages. In the folder where the bot runs, install them with: {own} -m pip install "
            + ("-r requirements.txt" if is_listed else "grpcio protobuf")
        )
    if ran == python:
        return (
            f"{lacks} It is that of the virtual environment {environment}, in the folder where "
            "the bot runs: install it there, or name another Python by its path."
        )
    if ran == sys.executable:
        return (
            f"{lacks} It is the referee's own, because the virtual environment {environment} "
            "has no gRPC: install both the bot's libraries and the kit there."
        )
    return lacks


def _line_endings_hint(
    lines: Sequence[Sequence[str]], folder: Path, within: Path | None = None
) -> str:
    """A sentence naming a script whose CRLF line endings break a shell or `#!`, or else nothing."""
    waiting = [name for words in lines for name in _scripts_named(words)]
    for name in waiting:
        text = _read_start(folder / name, within)
        first_line = text.partition("\n")[0]
        is_for_shell = name.endswith(".sh") or not text.startswith("#!") or "sh" in first_line
        if "\r\n" in text and "\0" not in text and (is_for_shell or first_line.endswith("\r")):
            return printable(f"{name[:200]} has Windows line endings (CRLF); save it with LF.")
        if is_for_shell and "\0" not in text:
            waiting += _CALLED_SCRIPT.findall(text)[: max(_MOST_SCRIPTS - len(waiting), 0)]
    return ""


def _scripts_named(words: Sequence[str]) -> Iterator[str]:
    program, *arguments = words[commands.program_index(words) :]
    if commands.WINDOWS and PurePath(program).stem not in _SHELLS:
        return
    if PurePath(program).name not in _SHELLS:
        yield from [program] * (not program.lower().endswith(".py"))
    elif any(re.fullmatch("-[a-z]*c", word) for word in arguments):
        yield from _CALLED_SCRIPT.findall(" ".join(arguments))
    else:
        yield from [word for word in arguments if not word.startswith("-")][:1]


def _read_start(path: Path, within: Path | None) -> str:
    """The start of a file, if it is `within` a folder: an upload must not see the host's files."""
    with contextlib.suppress(OSError):
        if os.path.isfile(path) and (within is None or path.resolve().is_relative_to(within)):
            with path.open("rb") as file:
                return file.read(_SCRIPT_BYTES).decode(errors="replace")
    return ""
