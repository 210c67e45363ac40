"""A bot in a form that another machine can start: its files by hash, and a portable command."""

import hashlib
import itertools
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..bots import commands
from ..bots.archives import pack, unpack
from ..bots.folders import VENV_MARK, all_files, hash_file
from ..bots.program import Program
from ..bots.uploads import NO_LIMITS

# No word of a real command holds a NUL.
_ROOT, _PYTHON, _OWN_PYTHON = "\0root", "\0python", "\0folder's python"


@dataclass(frozen=True)
class PortableBot:
    program: Program
    """Its folder is relative to the unpacked files, and its command has marks for paths."""
    hash: str = ""
    """The hash of the archive and the links. It is empty for a built-in bot."""
    links: tuple[tuple[str, str], ...] = ()
    """Links are sent beside the archive, since those of a virtual environment lead out of it."""

    def unpack(self, archive: Path, root: Path) -> None:
        """Unpack the files so that `root` appears whole or not at all."""
        if _hash(archive, self.links) != self.hash:
            raise OSError("a bot's files were damaged on the way")
        with tempfile.TemporaryDirectory(dir=root.parent) as scratch, archive.open("rb") as file:
            draft = Path(scratch, "bot")
            # The coordinator has applied the limits, and a build may have added to the files.
            unpack(file, draft, NO_LIMITS)
            for path, target in self.links:
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).symlink_to(_link_here(target))
            draft.rename(root)

    def program_at(self, root: Path) -> Program:
        folder = root / self.program.folder
        folder.mkdir(parents=True, exist_ok=True)
        pythons = {_PYTHON: sys.executable, _OWN_PYTHON: commands.python_for(folder)}
        command = (pythons.get(w, w).replace(_ROOT, str(root)) for w in self.program.command)
        return replace(self.program, command=tuple(command), folder=folder)


def make_portable(program: Program, is_trusted: bool, store: Path) -> PortableBot:
    """Write the archive into `store`, under its hash. It blocks."""
    folder = program.folder
    if program.kind == "builtin":
        return PortableBot(_portable(program, folder, set()))
    named = {folder} if program.kind == "folder" else set(_named_paths(program, is_trusted))
    root = Path(os.path.commonpath([folder, *named]))
    files, links = [], []
    for path in sorted({file for each in named for file in _files_of(each)}):
        relative = path.relative_to(root).as_posix()
        if path.is_symlink() and not (is_trusted and _links_to_outside_file(path, root)):
            links.append((relative, _portable_target(path, root)))
        else:
            files.append(relative)
    with tempfile.NamedTemporaryFile(dir=store, delete=False) as archive:
        pack(root, files, archive, follow=is_trusted)
    digest = _hash(Path(archive.name), tuple(links))
    os.replace(archive.name, store / digest)
    return PortableBot(_portable(program, root, named), digest, tuple(links))


def prune(store: Path, wanted: Iterable[PortableBot]) -> None:
    """Remove every other archive from `store`."""
    for name in set(os.listdir(store)).difference(bot.hash for bot in wanted):
        (store / name).unlink(missing_ok=True)


def _hash(archive: Path, links: tuple[tuple[str, str], ...]) -> str:
    return hashlib.sha256(json.dumps([hash_file(archive), links]).encode()).hexdigest()


def _portable(program: Program, root: Path, sent: set[Path]) -> Program:
    marks = {commands.python_for(program.folder): _OWN_PYTHON, sys.executable: _PYTHON}

    def portable(word: str) -> str:
        path = Path(os.path.normpath(word))
        if word not in marks and path.is_absolute() and not sent.isdisjoint((path, *path.parents)):
            return f"{_ROOT}/{path.relative_to(root).as_posix()}"
        return marks.get(word, word)

    command = tuple(map(portable, program.command))
    return replace(program, command=command, folder=program.folder.relative_to(root))


def _named_paths(program: Program, is_trusted: bool) -> Iterator[Path]:
    """What a command names, as in `x`, `--flag=x` or `x:y`, and what its script may import."""
    base = program.folder
    for before, word in itertools.pairwise(("", *program.command)):
        if before == "-m":
            top = word.partition(".")[0]
            word = top if os.path.isdir(base / top) else f"{top}.py"
        if commands.is_interpreter(word) or shutil.which(os.path.basename(word)) == word:
            continue  # It is the worker's to have.
        pieces = [piece for piece in re.split("[=:]", word) if not os.path.isabs(piece)]
        for path in (Path(os.path.normpath(base / each)) for each in (word, *pieces) if each):
            if os.path.isdir(path) and path.is_relative_to(base):
                yield path
            elif os.path.isfile(path):
                yield path
                yield from _neighbours(path, base) if is_trusted else ()


def _neighbours(file: Path, base: Path) -> list[Path]:
    if base in file.parent.parents:
        return [file.parent]
    return [each for each in file.parent.iterdir() if each.suffix == file.suffix and each.is_file()]


def _files_of(path: Path) -> Iterator[Path]:
    """Yield the excluded files too, since a build's outputs are among them."""
    if not path.is_dir():
        yield path
        return
    for file in (path / name for name in all_files(path)):
        if file.name != VENV_MARK or file.parent == path:
            yield file
        elif file.parent.is_symlink():
            yield file.parent
        else:
            yield from _files_of(file.parent)


def _links_to_outside_file(link: Path, root: Path) -> bool:
    is_outside = not Path(os.path.realpath(link)).is_relative_to(root.resolve())
    return is_outside and link.is_file() and not commands.is_interpreter(link.name)


def _portable_target(link: Path, root: Path) -> str:
    target = link.readlink()
    return os.path.relpath(target, link.parent) if target.is_relative_to(root) else str(target)


def _link_here(target: str) -> str:
    is_python = commands.is_interpreter(target) and Path(target).name.startswith("python")
    if is_python and os.path.isabs(target) and not os.path.exists(target):
        return os.path.realpath(sys.executable)
    return target
