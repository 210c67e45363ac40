"""Noticing that a bot's files were changed during a run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from ..errors import InputError, SedmaError
from ..text import printable
from . import commands, folders
from .manifest import read_manifest
from .program import Program

# These change by themselves while a bot plays or lies open in an editor, and are never code.
_NOT_CODE = re.compile(
    r"(^|/)(\.idea/|\.vscode/|\.\w+_cache/|\.?#|nohup\.out$)|(\.log|\.sw[a-p]|~)$"
)


class BotChangedError(SedmaError):
    """A bot's files no longer match the digest that was recorded for it."""


class FileWatch:
    """Checks bots' files with one `stat` each, and reads only those that were written to."""

    def __init__(self, programs: Mapping[str, Program]) -> None:
        self._bots = {name: _Files(program) for name, program in programs.items()}

    def require_unchanged(self, names: Iterable[str]) -> None:
        for name in names:
            for change in self._bots[name].changes():
                raise BotChangedError(printable(f"{name}'s file {change} during the run"))


def changes_to(program: Program) -> Iterator[str]:
    """Yield a clause for each file that is no longer as `program` lists it."""
    return _Files(program).changes()


class _Files:
    def __init__(self, program: Program) -> None:
        self._folder = folder = program.folder
        digests = dict(program.files)
        self._subfolders: set[str] = set()
        if program.kind == "folder":
            self._subfolders = {os.path.dirname(path) for path in digests}
            # A program that was built is no part of the digest, but is what plays.
            words = program.command
            started = [words[commands.program_index(words)], commands.script_of(words) or ""]
            digests = folders.named_digests(started, folder) | digests
        self._digests = {
            path: digest
            for path, digest in digests.items()
            if not (_NOT_CODE.search(path) or _is_own_output(os.path.join(folder, path)))
        }
        self._scripts = self._list_scripts() if self._subfolders else set()
        self._seen: dict[str, tuple[int, ...]] = {}

    def changes(self) -> Iterator[str]:
        for path, digest in self._digests.items():
            if self._seen.get(path) != (status := self._status(path)):
                try:
                    is_same = folders.hash_file(self._folder / path) == digest
                except InputError:
                    is_same = False
                if is_same:
                    self._seen[path] = status
                else:
                    yield f"{path} was {'changed' if status else 'removed'}"
        statuses = {path: self._status(path) for path in self._subfolders}
        if not statuses.items() <= self._seen.items():
            # Other new files are usually what the bot itself writes.
            added = sorted(self._list_scripts() - self._scripts)
            yield from (f"{path} was added" for path in added)
            self._seen.update(statuses)

    def _list_scripts(self) -> set[str]:
        try:
            paths = folders.unexcluded_files(self._folder, read_manifest(self._folder))
        except InputError:  # The bot has just removed a folder of its own, perhaps.
            return set()
        return {path for path in paths if commands.is_script(path) and not _NOT_CODE.search(path)}

    def _status(self, path: str) -> tuple[int, ...]:
        try:
            status = os.stat(os.path.join(self._folder, path))
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_own_output(path: str) -> bool:
    """Whether the referee writes there, as after `sedma match . greedy > result.txt`."""
    try:
        return any(os.path.samestat(os.stat(path), os.fstat(stream)) for stream in (1, 2))
    except OSError:
        return False
