"""Which of the machine's files are mounted in a sandbox. Each keeps its path."""

import enum
import glob
import os
import site
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import sedma

from ...bots import commands
from ...bots.program import Program

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib*")
# Debian keeps parts of its compilers and runtimes in /etc.
_SETTINGS = ("ld.so.cache", "alternatives", "java*", "maven", "mono", "php", "R")
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
_LONGEST_CHAIN = 8


class MountKind(enum.Enum):
    READ_ONLY = enum.auto()
    WRITABLE = enum.auto()
    EMPTY = enum.auto()
    LINK = enum.auto()


MountPlan = dict[Path, MountKind]
"""A folder comes before the paths inside it, which may be mounted in another way."""


def plan_mounts(shared: Iterable[Path], hidden: Iterable[Path], own: MountPlan) -> MountPlan:
    """Mount `shared`, without what is `hidden` inside it, and the bot's `own` wherever they are."""
    wanted = _resolved(dict.fromkeys(filter(os.path.exists, shared), MountKind.READ_ONLY))
    wanted |= {path.resolve(): MountKind.EMPTY for path in hidden if path.is_dir()}
    wanted |= _resolved(own)
    plan: MountPlan = {}
    for path, kind in sorted(wanted.items()):
        around = next((plan[parent] for parent in path.parents if parent in plan), MountKind.EMPTY)
        if kind is MountKind.LINK and around is not MountKind.EMPTY:
            continue  # The folder around it has the link already.
        if kind is not around or path in own:
            plan[path] = kind
    return plan


def _resolved(plan: MountPlan) -> MountPlan:
    links = {path: MountKind.LINK for path in plan if path.resolve() != path}
    return {path.resolve(): kind for path, kind in plan.items()} | links


def why_not_mountable(path: Path) -> str | None:
    if not os.path.exists(path):
        return "it does not exist"
    real = path.resolve()
    if real in (Path("/"), Path("/tmp")) or real.parts[1] in ("proc", "dev", "sys"):
        return "it has its own; name a folder inside it"
    return None


def shared_paths() -> Iterator[Path]:
    """The system, and the referee's Python without any project that it may be installed in."""
    for pattern in (*_SYSTEM, *(f"/etc/{name}" for name in _SETTINGS)):
        yield from map(Path, glob.glob(pattern))
    for prefix in (sys.prefix, sys.base_prefix):
        yield from (Path(prefix, part) for part in _PYTHON_PARTS)
    yield from _chain_of_links(Path(sys.executable))
    yield from (Path(sedma.__file__).parent, Path(__file__).parents[2])
    if site.ENABLE_USER_SITE:
        yield Path(site.getusersitepackages())


def _chain_of_links(path: Path) -> Iterator[Path]:
    for _ in range(_LONGEST_CHAIN):
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent / path.readlink()))


def own_paths(program: Program) -> list[Path]:
    """The bot's own files: its folder, or the paths that its command names."""
    folder = program.folder.resolve()
    if program.kind == "folder":  # Its author wrote its command, which could name any file.
        return [folder]
    if program.kind == "builtin":
        return []
    paths = [Path(os.path.normpath(folder / word)) for word in program.command if word]
    python = commands.python_for(program.folder)
    if python != sys.executable and python in program.command:
        paths.append(Path(python).parents[1])
    existing = (path for path in paths if os.path.isfile(path) or os.path.isdir(path))
    return [path for path in existing if not why_not_mountable(path)]


def is_closed_to_others(path: Path) -> bool:
    """Whether other users cannot read `path`, or something that lies directly in it."""
    for each in (path, *(path.iterdir() if path.is_dir() else ())):
        mode = each.lstat().st_mode
        if not mode & stat.S_IROTH or (mode & stat.S_IXUSR and not mode & stat.S_IXOTH):
            return True
    return False
