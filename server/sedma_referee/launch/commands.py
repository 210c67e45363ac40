"""Command lines: their words, the programs and scripts that they name, and what to execute."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path, PurePath

from ..errors import InputError

WINDOWS = sys.platform == "win32"
BRIDGE = (sys.executable, "-P", "-m", "sedma_referee.launch.bridge", "--")

_SHELL_OPERATORS = frozenset(("&&", "||", "|", "&", "<", ">", ">>", "2>", "2>&1"))
_INTERPRETER = re.compile(
    r"(python|pypy|node|deno|bun|java|perl|ruby|php|lua|julia|rscript|bash|sh)[\d.]*(\.exe)?"
)
_SCRIPT = re.compile(r"[^\s:;]+\.(py|[mc]?js|ts|jar|java|pl|rb|php|lua|jl|r|sh)", re.IGNORECASE)


def split_words(line: str) -> list[str]:
    """Split as a POSIX shell does, except that on Windows a backslash is a path's separator."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if WINDOWS:
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        cause = "a quote is not closed" if "quotation" in str(error) else "it ends in a backslash"
        raise InputError(f"cannot read the command {line[:200]!r}: {cause}") from None
    if not words or not words[0] or "\0" in line:
        raise InputError(f"{line[:200]!r} names no program")
    if operator := next((word for word in words if word in _SHELL_OPERATORS), None):
        raise InputError(
            f"no shell reads the command {line[:200]!r}, so {operator} means nothing in it; "
            "put it in a script"
        )
    return words


def program_index(words: Sequence[str]) -> int:
    """Where the program is, after any `env NAME=VALUE`."""
    if words[0] == "env":
        for index, word in enumerate(words[1:], 1):
            if "=" not in word:
                return 0 if word.startswith("-") else index
    return 0


def is_interpreter(word: str) -> bool:
    return bool(_INTERPRETER.fullmatch(PurePath(word).name.lower()))


def script_of(words: Sequence[str]) -> str | None:
    """The file that an interpreter is told to run, if the words make that plain."""
    program, *arguments = words[program_index(words) :]
    if not is_interpreter(program):
        return None
    if arguments and "python" in PurePath(program).name and not arguments[0].startswith("-"):
        return arguments[0]
    for word in arguments:
        if word in ("-c", "-e", "-m"):
            break
        if not word.startswith("-"):
            return word if _SCRIPT.fullmatch(word) else None
    return None


def python_for(folder: Path) -> str:
    """The interpreter of the folder's virtual environment, or else the referee's own."""
    for name in (".venv", "venv", "env"):
        python = folder / name / ("Scripts/python.exe" if WINDOWS else "bin/python")
        if os.path.isfile(python):
            return str(python)
    return sys.executable


def resolve(words: Sequence[str], folder: Path) -> tuple[str, ...]:
    """What to execute in `folder` for these words."""
    words = [os.path.expanduser(word) if word.startswith("~") else word for word in words]
    at = program_index(words)
    program = words[at]
    if program in ("python", "python3"):
        words[at] = python_for(folder)
    elif program.lower().endswith(".py"):
        words.insert(at, python_for(folder))
    elif WINDOWS:
        # Windows finds neither npm.cmd for npm, nor a path relative to the child's folder.
        words[at] = _find(program, folder) or program
    elif "/" not in program and not shutil.which(program) and os.path.isfile(folder / program):
        words[at] = f"./{program}"
    return tuple(words)


def why_not_runnable(command: Sequence[str], folder: Path) -> str | None:
    """What is missing for a resolved command to start in `folder`, if anything."""
    program = command[program_index(command)]
    if not _find(program, folder):
        if os.path.isfile(folder / program):
            return f"{program} is not executable; run chmod +x on it, or name its interpreter"
        if os.path.dirname(program):
            return f"there is no program {os.path.normpath(folder / program)}"
        return f"{program} is not installed, or not on the PATH"
    script = script_of(command)
    if script and not os.path.exists(folder / script):
        return f"there is no file {os.path.normpath(folder / script)}"
    return None


def _find(program: str, folder: Path) -> str | None:
    if not os.path.dirname(program):
        return shutil.which(program)
    path = folder / program
    return shutil.which(str(path)) or (shutil.which(f"{path}.exe") if WINDOWS else None)
