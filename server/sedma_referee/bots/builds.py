"""Building a bot folder before play, and again only when that is needed."""

from __future__ import annotations

import os
import platform
import re
import shlex
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import SedmaError
from ..text import printable
from . import commands, folders
from .build_mark import BuildMark, mark_folder
from .hints import folder_hint, with_hint
from .manifest import MANIFEST, Manifest, Words, read_manifest
from .program import Program

SHOWN_LINES = 30
_LONGEST_LINE_BYTES = 1000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


class BuildError(SedmaError):
    """One of a bot's own commands failed."""


@dataclass(frozen=True)
class CommandResult:
    status: int
    output: str
    """The end of what the command wrote, to either stream."""


Runner = Callable[[Sequence[str], Path], CommandResult]
"""Runs one command in a folder. Raises FileNotFoundError if its program is not there."""


def run_here(command: Sequence[str], folder: Path) -> CommandResult:
    """The runner for trusted bots: as this user, with this environment."""
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        output = process.stdout
        assert output is not None
        last = deque(iter(lambda: output.readline(_LONGEST_LINE_BYTES), b""), SHOWN_LINES)
    return CommandResult(process.returncode, b"".join(last).decode(errors="replace"))


def ensure_built(
    program: Program, announce: Callable[[str], None], run: Runner = run_here
) -> Program:
    """Build `program` unless its last build still holds. `announce` is told of each step.

    Returns the program to start. It differs from the one given if the build made a virtual
    environment or rewrote a file of the bot.
    """
    if program.kind != "folder":
        return program
    folder = program.folder
    manifest = read_manifest(folder)
    if not manifest.build:
        return program
    if not _is_built(folder, manifest):
        try:
            _build_under_lock(folder, manifest, announce, run)
        except OSError as error:
            raise SedmaError(printable(f"cannot build {folder}: {error}")) from None
        except BuildError as error:
            if run is run_here or not manifest.vendor:
                raise
            raise BuildError(f"{error}\n{_vendor_advice(program.source)}") from None
    if missing := commands.why_not_runnable(commands.resolve(manifest.run, folder), folder):
        problem = f"{manifest.name} was built, but {missing}; see run in {folder / MANIFEST}"
        raise SedmaError(printable(with_hint(problem, folder_hint(folder))))
    return folders.folder_program(folder, program.source, manifest)


def run_step(words: Words, folder: Path, name: str, run: Runner = run_here) -> None:
    """Run one of the `build` or `vendor` commands of the bot `name`, and explain a failure."""
    line = printable(shlex.join(words))
    try:
        result = run(commands.resolve(words, folder), folder)
    except FileNotFoundError:
        cause = "is not installed, or not on the PATH"
        if os.path.isfile(folder / words[0]):
            cause = "names an interpreter in its first line that is not there"
        problem = f"cannot build {name}: {printable(words[0])} {cause} (needed for `{line}`)"
        raise BuildError(with_hint(problem, folder_hint(folder))) from None
    if result.status:
        lines = _COLOUR.sub("", result.output).expandtabs().splitlines()[-SHOWN_LINES:]
        raise BuildError(
            f"cannot build {name}: `{line}` in {printable(str(folder))} ended with status "
            f"{result.status}"
            + (". Its last lines:" if lines else " and no output")
            + "".join(f"\n  {printable(one)}" for one in lines)
            + f"\n{folder_hint(folder)}".rstrip()
        )


def _vendor_advice(source: str) -> str:
    return printable(
        "The sandbox has no network. If you trust this bot's vendor command, which runs outside "
        f"it, `sedma submit {shlex.quote(source)} --dry-run --keep COPY` makes the folder that a "
        "host would get. Then name COPY in its place"
    )


def _build_under_lock(
    folder: Path, manifest: Manifest, announce: Callable[[str], None], run: Runner
) -> None:
    from filelock import FileLock, Timeout

    lock = FileLock(mark_folder(folder) / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        announce(f"Waiting for another build of {manifest.name}")
        lock.acquire()
    try:
        # A file that was saved during the build may have been read before that. Builds rewrite
        # files too, such as lists of locked versions, so a change in the second one is accepted.
        if not _is_built(folder, manifest) and not _build(folder, manifest, announce, run):
            _build(folder, manifest, announce, run, is_last_try=True)
    finally:
        lock.release()


def _build(
    folder: Path,
    manifest: Manifest,
    announce: Callable[[str], None],
    run: Runner,
    *,
    is_last_try: bool = False,
) -> bool:
    """Says whether the build counts, which it does if the bot's files stayed as they were."""
    earlier = BuildMark.read(folder).strays
    sources = set(folders.unexcluded_files(folder, manifest)).difference(earlier)
    BuildMark(strays=earlier).write(folder)
    before = _identity(folder, manifest)
    try:
        for words in manifest.build:
            announce(f"Building {manifest.name}: {printable(shlex.join(words))}")
            run_step(words, folder, manifest.name, run)
    finally:
        # Output that `exclude` forgot would otherwise pass for a change to the bot.
        made = set(folders.unexcluded_files(folder, manifest)) - sources
        mark = BuildMark(strays={path: folders.hash_file(folder / path) for path in sorted(made)})
        mark.write(folder)
    after = _identity(folder, manifest)
    if after != before and not is_last_try:
        return False
    outputs = [path for path in folders.all_files(folder) if path not in sources]
    replace(mark, built=after, outputs=outputs).write(folder)
    return True


def _is_built(folder: Path, manifest: Manifest) -> bool:
    mark = BuildMark.read(folder)
    return (
        bool(mark.built)
        and all(os.path.lexists(os.path.join(folder, path)) for path in mark.outputs)
        and mark.built == _identity(folder, manifest)
    )


def _identity(folder: Path, manifest: Manifest) -> str:
    digest = folders.digest_of(folders.folder_digests(folder, manifest))
    return f"{sys.platform} {platform.machine()} {digest}"
