"""A bot's files as one .tar.gz, and unpacking one that may have been made to do harm."""

import gzip
import hashlib
import os
import posixpath
import stat
import tarfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

from ..errors import InputError
from ..text import printable
from .folders import digest_of

MB = 1 << 20
LONGEST_PATH = 1000
LONGEST_NAME = 255
DEEPEST_PATH = 50

_CHUNK = 1 << 16
# The tar reader holds a header in memory, however long the header says that it is.
_LONGEST_HEADER = 8192
_USUAL_HEADER = 2048


@dataclass(frozen=True)
class ArchiveLimits:
    unpacked_mb: int = 512
    files: int = 50_000
    """Folders and links count too."""


@dataclass(frozen=True)
class Contents:
    digest: str
    """It covers the paths, the files' bytes, which files are executable, and the links' targets."""
    files: int
    size: int


def pack(folder: Path, paths: Iterable[str], file: IO[bytes], *, follow: bool = False) -> None:
    """Write `paths`, which are relative and use `/`, with no times, owners or other modes.

    A link that leaves the folder is an InputError. With `follow`, which is only for trusted
    folders, one that leads to a file is stored as that file.
    """
    with (
        gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w|") as archive,
    ):
        for path in sorted(paths):
            try:
                _add(archive, folder, path, follow)
            except OSError as error:
                raise _refusal(path, f"cannot be packed: {error.strerror or error}") from None


def unpack(file: IO[bytes], folder: Path, limits: ArchiveLimits, *, only: str = "") -> Contents:
    """Fill the new or empty `folder`. It blocks, and stops at the first limit that is passed.

    A bad archive is an InputError, after which the caller removes the folder. An OSError is this
    machine's failure. If `only` names a file, the others are read but left empty.
    """
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o755)
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as zipped:
            return _Unpacker(zipped, folder, limits, only).run()
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, IndexError):
        raise InputError("the archive is not a whole .tar.gz file") from None


def _add(archive: tarfile.TarFile, folder: Path, path: str, follow: bool) -> None:
    member, source = tarfile.TarInfo(path), folder / path
    if source.is_symlink():
        member.linkname = _inner_target(folder, source)
        if _stays_inside(path, member.linkname):
            member.type = tarfile.SYMTYPE
            archive.addfile(member)
            return
        if not (follow and source.is_file()):
            raise _refusal(path, "is a link that leaves the folder; put a copy in its place")
        member.linkname = ""
    status = source.stat()
    if not stat.S_ISREG(status.st_mode):
        raise _refusal(path, "is not an ordinary file")
    member.size, member.mode = status.st_size, _mode(status.st_mode)
    with source.open("rb") as content:
        archive.addfile(member, content)


def _inner_target(folder: Path, link: Path) -> str:
    target = os.readlink(link)
    if os.path.isabs(target) and Path(target).is_relative_to(folder):
        target = os.path.relpath(target, link.parent)
    return Path(target).as_posix()


def _stays_inside(path: str, target: str) -> bool:
    """`..` may only come first, where it climbs real folders. After a link it could go anywhere."""
    steps = [step for step in target.split("/") if step not in ("", ".")]
    climbs = steps.count("..")
    return (
        0 < len(target) <= LONGEST_PATH
        and not target.startswith("/")
        and not _is_foreign(target)
        and ".." not in steps[climbs:]
        and climbs <= path.count("/")
    )


def _is_foreign(path: str) -> bool:
    return "\0" in path or (os.name == "nt" and ("\\" in path or ":" in path))


def _mode(mode: int) -> int:
    return 0o755 if mode & stat.S_IXUSR else 0o644


def _refusal(path: str, complaint: str) -> InputError:
    return InputError(printable(f"{path[:200]} {complaint}"))


@dataclass
class _Unpacker:
    _stream: gzip.GzipFile
    _folder: Path
    _limits: ArchiveLimits
    _only: str
    _digests: dict[str, str] = field(default_factory=dict)
    _folders: set[str] = field(default_factory=lambda: {""})
    _size: int = 0
    _members: int = 0
    _allowed: int = _LONGEST_HEADER

    def read(self, size: int) -> bytes:
        """Give the tar reader its bytes, but no more than the current member should have."""
        headers = self._stream.tell() - self._size
        if (
            self._stream.tell() > self._allowed
            or headers > _USUAL_HEADER * self._members + 64 * _LONGEST_HEADER
        ):
            raise InputError("the archive has headers that are too long")
        return self._stream.read(size)

    def run(self) -> Contents:
        with tarfile.open(fileobj=cast("IO[bytes]", self), mode="r|", bufsize=4096) as archive:
            for member in archive:
                self._extract(archive, member)
        # Only reading to the end tests the checksum.
        if len(self._stream.read(MB)) == MB:
            raise InputError("the archive goes on after its last file")
        return Contents(digest_of(self._digests), len(self._digests), self._size)

    def _extract(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        path = _clean_path(member.name)
        self._members += 1
        self._size += max(member.size, 0) if member.isreg() else 0
        self._allowed = archive.offset + _LONGEST_HEADER
        self._check_limits()
        if member.isdir():
            return
        if not path or path in self._digests or path in self._folders:
            raise _refusal(member.name, "is in the archive twice")
        self._make_folder(posixpath.dirname(path))
        try:
            self._digests[path] = self._make(archive, member, path)
        except FileExistsError:  # The file system ignores letter case.
            raise _refusal(path, "is in the archive twice") from None

    def _make(self, archive: tarfile.TarFile, member: tarfile.TarInfo, path: str) -> str:
        if member.issym():
            if not _stays_inside(path, member.linkname):
                raise _refusal(path, "is a link that leaves the folder")
            (self._folder / path).symlink_to(member.linkname)
            return f"link {member.linkname}"
        if not member.isreg() or member.issparse() or member.size < 0:
            raise _refusal(path, "is not an ordinary file, a folder or a symbolic link")
        content, digest = archive.extractfile(member), hashlib.sha256()
        assert content is not None
        with (self._folder / path).open("xb") as file:
            while chunk := content.read(_CHUNK):
                digest.update(chunk)
                if self._only in ("", path):
                    file.write(chunk)
        (self._folder / path).chmod(_mode(member.mode))
        return digest.hexdigest() + " executable" * bool(member.mode & stat.S_IXUSR)

    def _make_folder(self, path: str) -> None:
        """Make a folder and its parents, none of which may be a link."""
        if path in self._folders:
            return
        self._make_folder(posixpath.dirname(path))
        self._folders.add(path)
        self._check_limits()
        try:
            (self._folder / path).mkdir()
        except FileExistsError:
            raise _refusal(path, "is both a folder and a file or a link") from None
        (self._folder / path).chmod(0o755)

    def _check_limits(self) -> None:
        limits = self._limits
        if self._size > limits.unpacked_mb * MB:
            raise InputError(f"the files come to more than {limits.unpacked_mb:,} MB")
        if max(self._members, len(self._digests) + len(self._folders) - 1) > limits.files:
            raise InputError(f"there are more than {limits.files:,} files and folders")


def _clean_path(name: str) -> str:
    steps = [step for step in name.split("/") if step not in ("", ".")]
    if name.startswith("/") or ".." in steps or _is_foreign(name):
        raise _refusal(name, "is a path that leaves the folder")
    if any("\ud800" <= character <= "\udfff" for character in name):
        raise _refusal(name, "has a name that is not UTF-8")
    if (
        len(name.encode()) > LONGEST_PATH
        or len(steps) > DEEPEST_PATH
        or any(len(step.encode()) > LONGEST_NAME for step in steps)
    ):
        raise _refusal(name, "is a path that is too long or too deep")
    return "/".join(steps)
