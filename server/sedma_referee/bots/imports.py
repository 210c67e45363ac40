"""The files of its own that a Python program imports."""

import ast
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from . import commands

_LONGEST_SOURCE_BYTES = 1 << 20


def imported_files(command: Sequence[str], folder: Path) -> list[Path]:
    """The local files that a Python command's script or `-m` module imports, directly or not."""
    program, *arguments = command[commands.program_index(command) :]
    script = commands.script_of(command)
    if not PurePath(program).name.lower().startswith(("python", "pypy")):
        return []
    if script:
        root, found = (folder / script).parent, [folder / script]
    elif "-m" in arguments[:-1]:
        module = arguments[arguments.index("-m") + 1]
        root, found = folder, list(_files_of(folder, f"{module}.__main__"))
    else:
        return []
    for file in found:
        for start, module in _imports(file, root):
            found += [path for path in _files_of(start, module) if path not in found]
    return found


def _imports(file: Path, root: Path) -> Iterator[tuple[Path, str]]:
    try:
        with file.open("rb") as source, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.read(_LONGEST_SOURCE_BYTES))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Starting it will show what is wrong.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((root, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = Path(os.path.normpath(file.joinpath(*[".."] * node.level)))
            for alias in node.names:
                yield start if node.level else root, f"{node.module or ''}.{alias.name}"


def _files_of(start: Path, module: str) -> Iterator[Path]:
    """The files that importing `module` runs, which for `a.b` include those of `a`."""
    for part in filter(None, module.split(".")):
        start /= part
        yield from filter(os.path.isfile, (Path(f"{start}.py"), start / "__init__.py"))
