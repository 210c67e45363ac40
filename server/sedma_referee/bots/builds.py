"""Building a bot folder before play, and again only when that is needed."""

import os
import re
import shlex
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import SedmaError
from ..text import printable
from . import commands, folders
from .build_mark import BuildMark, build_key, mark_folder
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
    """Run a trusted bot's command as this user, with this environment."""
    command, environment = commands.for_this_system(command, os.environ)
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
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
    try:
        _build_if_stale(folder, manifest, announce, run)
    except OSError as error:
        raise SedmaError(printable(f"cannot build {folder}: {error}")) from None
    except BuildError as error:
        if run is run_here or not manifest.vendor:
            raise
        raise BuildError(
            f"{error}\nThe sandbox has no network. If you trust this bot's vendor command, which "
            f"runs outside it, `sedma submit {printable(shlex.quote(program.source))} --dry-run "
            "--keep COPY` makes the folder that a host would get. Then name COPY in its place"
        ) from None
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
        lines = last_lines(result.output)
        raise BuildError(
            f"cannot build {name}: `{line}` in {printable(str(folder))} ended with status "
            f"{result.status}"
            + (". Its last lines:" if lines else " and no output")
            + lines
            + f"\n{folder_hint(folder)}".rstrip()
        )


def last_lines(output: str) -> str:
    """Return the end of a build's output for a message, each line indented after a line break."""
    lines = _COLOUR.sub("", output).expandtabs().splitlines()[-SHOWN_LINES:]
    return "".join(f"\n  {printable(one)}" for one in lines)


def _build_if_stale(
    folder: Path, manifest: Manifest, announce: Callable[[str], None], run: Runner
) -> None:
    from filelock import FileLock, Timeout

    def key() -> str:
        return build_key(folders.digest_of(folders.folder_digests(folder, manifest)))

    if BuildMark.read(folder).is_current(folder, key()):
        return
    lock = FileLock(mark_folder(folder) / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        announce(f"Waiting for another build of {manifest.name}")
        lock.acquire()
    try:
        # A file that was saved during the build may have been read before that. Builds rewrite
        # files too, such as lists of locked versions, so a change in the second one is accepted.
        for is_last_try in (False, True):
            if BuildMark.read(folder).is_current(folder, before := key()):
                return
            outputs = _build(folder, manifest, announce, run)
            if (after := key()) == before or is_last_try:
                replace(BuildMark.read(folder), built=after, outputs=outputs).write(folder)
                return
    finally:
        lock.release()


def _build(
    folder: Path, manifest: Manifest, announce: Callable[[str], None], run: Runner
) -> list[str]:
    """Run the build commands. Returns the files that are there afterwards and are not sources."""
    earlier = BuildMark.read(folder).strays
    sources = set(folders.unexcluded_files(folder, manifest)).difference(earlier)
    BuildMark(strays=earlier).write(folder)
    try:
        for words in manifest.build:
            announce(f"Building {manifest.name}: {printable(shlex.join(words))}")
            run_step(words, folder, manifest.name, run)
    finally:
        # Output that `exclude` forgot would otherwise pass for a change to the bot.
        made = sorted(set(folders.unexcluded_files(folder, manifest)) - sources)
        BuildMark(strays={path: folders.hash_file(folder / path) for path in made}).write(folder)
    return [path for path in folders.all_files(folder) if path not in sources]
