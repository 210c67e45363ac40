"""Command lines: their words, the programs and scripts that they name, and what to execute."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from ..errors import InputError
from ..text import printable

WINDOWS = sys.platform == "win32"
BRIDGE = (sys.executable, "-P", "-m", "sedma_referee.launch.bridge", "--")

_SHELL_OPERATORS = frozenset(("&&", "||", "|", "&", "<", ">", ">>", "2>", "2>&1"))
_INTERPRETER = re.compile(
    r"(python|pypy|node|deno|bun|java|perl|ruby|php|lua|julia|rscript|bash|sh)[\d.]*(\.exe)?"
)
_SCRIPT = re.compile(r"[^\s:;]+\.(py|[mc]?js|ts|jar|java|pl|rb|php|lua|jl|r|sh)", re.IGNORECASE)
# In TOML's double quotes, the backslash of `out\bot` has already made a control character.
_WINDOWS_PATH = re.compile(r"(?<![\w.:/-])[\w.:/-]+(?:[\\\x08\t\f\r][\w.-]+)+")
# Tools put these in every virtual environment. Any other may lead to more packages.
_USUAL_PATH_FILES = ("distutils-precedence.pth", "_virtualenv.pth")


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


def backslash_hint(line: str) -> str:
    """A sentence for a command line that seems to hold a Windows path, or else nothing."""
    found = None if WINDOWS or re.search(" -[ce] ", line) else _WINDOWS_PATH.search(line[:4096])
    if found is None:
        return ""
    path = found[0][:200].replace("\b", "\\b").replace("\f", "\\f")
    return printable(f"A backslash separates folders only on Windows: write {path} with /.")


def program_index(words: Sequence[str]) -> int:
    """Where the program is, after any `env NAME=VALUE`."""
    if words[0] == "env":
        for index, word in enumerate(words[1:], 1):
            if "=" not in word:
                return 0 if word.startswith("-") else index
    return 0


def for_this_system(
    command: Sequence[str], environment: Mapping[str, str]
) -> tuple[Sequence[str], Mapping[str, str]]:
    """Return the command and environment to start a process with. Only Windows needs a change.

    It has no `env`, and Python there writes to a pipe in a code page that lacks most characters.
    """
    if not WINDOWS:
        return command, environment
    at = program_index(command)
    settings = (word.partition("=") for word in command[1:at])
    variables = {name.upper(): value for name, _, value in settings}
    return command[at:], {"PYTHONIOENCODING": "utf-8", **environment, **variables}


def is_interpreter(word: str) -> bool:
    return bool(_INTERPRETER.fullmatch(PurePath(word).name.lower()))


def is_script(path: str) -> bool:
    return bool(_SCRIPT.fullmatch(PurePath(path).name))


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


def _may_have_grpc(environment: Path) -> bool:
    """Look for gRPC among its files, since a bot's Python must not run outside the sandbox."""
    for path in environment.glob(f"{'Lib' if WINDOWS else 'lib/*'}/site-packages/*"):
        if path.name == "grpc" or (path.suffix == ".pth" and path.name not in _USUAL_PATH_FILES):
            return True
    settings = environment / "pyvenv.cfg"
    if not os.path.isfile(settings):
        return False
    with settings.open("rb") as file:
        return b"include-system-site-packages = true" in file.read(4096)


def resolve(words: Sequence[str], folder: Path, *, needs_grpc: bool = False) -> tuple[str, ...]:
    """What to execute in `folder` for these words. A program there comes before one on the PATH.

    With `needs_grpc`, a virtual environment that lacks gRPC is taken to be some other project's.
    """
    words = [os.path.expanduser(word) if word.startswith("~") else word for word in words]
    at = program_index(words)
    program = words[at]
    if program in ("python", "python3") or program.lower().endswith(".py"):
        python = python_for(folder)
        if needs_grpc and python != sys.executable and not _may_have_grpc(Path(python).parents[1]):
            python = sys.executable
        words[at : at + (program in ("python", "python3"))] = [python]
    elif WINDOWS:
        # Windows finds neither npm.cmd for npm, nor a path relative to the child's folder.
        words[at] = _find(os.path.join(".", program), folder) or _find(program, folder) or program
    elif "/" not in program and _is_own_program(folder / program):
        words[at] = f"./{program}"
    return tuple(words)


def _is_own_program(path: Path) -> bool:
    """A file that is not executable counts too, or one on the PATH would play in its place."""
    return os.path.isfile(path) and (os.access(path, os.X_OK) or not is_interpreter(path.name))


def why_not_runnable(command: Sequence[str], folder: Path) -> str | None:
    """What is missing for a resolved command to start in `folder`, if anything."""
    program = command[program_index(command)]
    if not _find(program, folder):
        if os.path.isfile(folder / program):
            if program.lower().endswith((".c", ".cc", ".cpp", ".go", ".java", ".rs")):
                return f"{program} is source code; compile it, and name the program that you get"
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
