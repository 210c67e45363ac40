"""Turning what people hand in into the standard archive: a .tar.gz with bot.toml at its top.

It is made without unpacking anything, and `archives.unpack` then checks it like any other.
"""

import codecs
import contextlib
import io
import posixpath
import re
import stat
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..errors import InputError
from ..text import printable
from . import archives, folders
from .archives import MB, ArchiveLimits, Member
from .manifest import MANIFEST, parse_manifest
from .uploads import VENDORED
from .zips import zip_members

_GZIP, _ZIP = b"\x1f\x8b", b"PK"
_CLUTTER = folders.ALWAYS_EXCLUDED | {
    "__MACOSX",
    "Thumbs.db",
    "desktop.ini",
    ".venv",
    ".idea",
    ".vs",
}
_MARKS_OF_CLUTTER = (folders.VENV_MARK, folders.DATA_FOLDER_FILE)
_HEAD_BYTES = 256
_LONGEST_SCRIPT = MB
_FASTEST = 1
_USES_GRPC = re.compile(rb"\b(?:import (?:[\w., ]{1,200}, ?)?|from )(?:sedma|grpc)\b")
_READS_INPUT = re.compile(rb"\bstdin\b|\binput\(")


@dataclass(frozen=True)
class _File:
    path: str
    is_executable: bool
    is_program: bool
    is_windows_script: bool


def standard_archive(sent: Path, name: str, scratch: Path, limits: ArchiveLimits) -> Path:
    """Return `sent` if it is standard, or else a new archive in `scratch`. It blocks.

    `name` is what its sender called the file. An archive is known by its content alone.
    """
    target = scratch / "standard.tar.gz"
    with sent.open("rb") as file:
        start, is_vendored = file.read(2), archives.has_label(file, VENDORED)
    if start not in (_GZIP, _ZIP):
        _pack_script(sent, name, target, limits)
        return target
    with _members(sent, start, limits) as members:
        files = [_describe(*each) for each in members if not each[0].isdir()]
    paths = _without_clutter({each.path for each in files})
    top = _top_folder(paths)
    paths = {path for path in paths if path.startswith(top)}
    if top or start == _ZIP:
        with _members(sent, start, limits) as members:
            is_output = _build_output(members, top)
        paths = {path for path in paths if not is_output(path.removeprefix(top))}
    kept = {each.path: each for each in files if each.path in paths}
    lacks_modes = not any(each.is_executable for each in kept.values())
    needs_mending = any(
        each.is_windows_script or (each.is_program and lacks_modes) for each in kept.values()
    )
    if start == _GZIP and not top and len(kept) == len(files) and not needs_mending:
        return sent
    with (
        target.open("wb") as output,
        archives.writing(output, VENDORED if is_vendored else "", _FASTEST) as archive,
        _members(sent, start, limits) as members,
    ):
        for member, content in members:
            if not member.isdir() and member.name in kept:
                archive.addfile(*_mended(member, content, kept[member.name], top, lacks_modes))
    return target


@contextlib.contextmanager
def _members(sent: Path, start: bytes, limits: ArchiveLimits) -> Iterator[Iterator[Member]]:
    if start == _ZIP:
        with zip_members(sent, limits) as members:
            yield members
    else:
        with sent.open("rb") as file, archives.tar_members(file, limits) as members:
            yield members


def _describe(member: tarfile.TarInfo, content: IO[bytes] | None) -> _File:
    path, head = member.name, content.read(_HEAD_BYTES) if content else b""
    has_interpreter = head.removeprefix(codecs.BOM_UTF8).startswith((b"#!/", b"#! "))
    is_script = has_interpreter or path.endswith((".sh", "Makefile"))
    return _File(
        path,
        is_executable=bool(content and member.mode & stat.S_IXUSR),
        is_program=has_interpreter or path.endswith(".sh") or head.startswith(b"\x7fELF"),
        is_windows_script=is_script
        and (b"\r\n" in head or head.startswith(codecs.BOM_UTF8))
        and member.size <= _LONGEST_SCRIPT
        and "/vendor/" not in f"/{path}",  # Cargo keeps a checksum of each of these.
    )


def _without_clutter(paths: set[str]) -> set[str]:
    marked = {posixpath.dirname(p) for p in paths if posixpath.basename(p) in _MARKS_OF_CLUTTER}
    marked -= {posixpath.dirname(p) for p in paths if posixpath.basename(p) == MANIFEST}

    def is_clutter(path: str) -> bool:
        while path:
            folder, _, name = path.rpartition("/")
            if name in _CLUTTER or name.startswith("._") or path in marked:
                return True
            path = folder
        return False

    return {path for path in paths if not is_clutter(path)}


def _top_folder(paths: set[str]) -> str:
    """The folder of the outermost bot.toml, as a prefix of paths."""
    found = sorted((p.count("/"), p) for p in paths if posixpath.basename(p) == MANIFEST)
    if not found:
        near = min((p for p in paths if MANIFEST in posixpath.basename(p).lower()), default="")
        advice = (
            f"rename {near[:200]}"
            if near
            else 'add one with run = "COMMAND", or upload a Python bot as one .py file'
        )
        raise InputError(printable(f"the archive has no {MANIFEST}; {advice}"))
    if len(found) > 1 and found[0][0] == found[1][0]:
        both = " and ".join(path[:200] for _, path in found[:2])
        raise InputError(printable(f"the archive has several bots, {both}; upload only one"))
    return found[0][1].removesuffix(MANIFEST)


def _build_output(members: Iterator[Member], top: str) -> Callable[[str], bool]:
    """A build on another machine can spoil the host's. What `vendor` made is excluded too."""
    content = next(content for member, content in members if member.name == top + MANIFEST)
    # A mistake in it is reported when the archive is checked.
    with contextlib.suppress(InputError, UnicodeError):
        text = content.read(_LONGEST_SCRIPT).decode("utf-8-sig") if content else ""
        manifest = parse_manifest(text, Path(MANIFEST))
        if manifest.build and not manifest.vendor:
            return folders.exclusions(Path(), manifest)
    return lambda _: False


def _mended(
    member: tarfile.TarInfo, content: IO[bytes] | None, file: _File, top: str, lacks_modes: bool
) -> Member:
    new = tarfile.TarInfo(member.name.removeprefix(top))
    if member.issym():
        new.type, new.linkname = tarfile.SYMTYPE, member.linkname
        return new, None
    if content is None:
        raise archives.refusal(new.name, archives.NOT_A_FILE)
    new.size = member.size
    new.mode = 0o755 if file.is_executable or (file.is_program and lacks_modes) else 0o644
    if file.is_windows_script and member.size <= _LONGEST_SCRIPT:
        text = content.read(member.size).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        new.size, content = len(text), io.BytesIO(text)
    return new, content


def _pack_script(sent: Path, name: str, target: Path, limits: ArchiveLimits) -> None:
    """It becomes bot.py, so that a name such as random.py cannot hide a module."""
    shown, size = printable(name[:200]) or "the upload", sent.stat().st_size
    if not size:
        raise InputError(f"{shown} is empty")
    if not name.lower().endswith(".py"):
        raise InputError(
            f"{shown} is not a .zip, a .tar.gz or a .py file; zip the folder that has {MANIFEST}"
        )
    limits.check(2, size)
    with sent.open("rb") as script, target.open("wb") as file:
        text = script.read(_LONGEST_SCRIPT)
        is_stdio = _READS_INPUT.search(text) and not _USES_GRPC.search(text)
        manifest = b'run = "python bot.py"\n' + (b'protocol = "stdio"\n' if is_stdio else b"")
        script.seek(0)
        parts = (MANIFEST, len(manifest), io.BytesIO(manifest)), ("bot.py", size, script)
        with archives.writing(file, level=_FASTEST) as archive:
            for path, length, content in parts:
                member = tarfile.TarInfo(path)
                member.size = length
                archive.addfile(member, content)
