"""A bot's files as one .tar.gz, and unpacking one that may have been made to do harm."""

import contextlib
import gzip
import hashlib
import os
import posixpath
import stat
import tarfile
import zlib
from collections.abc import Iterable, Iterator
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
NOT_A_FILE = "is not an ordinary file, a folder or a symbolic link"

Member = tuple[tarfile.TarInfo, IO[bytes] | None]
"""An ordinary file comes with its content, which can be read until the next member is taken."""


@dataclass(frozen=True)
class ArchiveLimits:
    unpacked_mb: int = 512
    files: int = 50_000
    """Folders and links count too."""

    def check(self, files: int, size: int) -> None:
        if size > self.unpacked_mb * MB:
            raise InputError(f"the files come to more than {self.unpacked_mb:,} MB")
        if files > self.files:
            raise InputError(f"there are more than {self.files:,} files and folders")


@dataclass(frozen=True)
class Contents:
    digest: str
    """It covers the paths, the files' bytes, which files are executable, and the links' targets."""
    files: int
    size: int


def pack(
    folder: Path, paths: Iterable[str], file: IO[bytes], *, follow: bool = False, label: str = ""
) -> None:
    """Write `paths`, which are relative and use `/`, with no times, owners or other modes.

    A link that leaves the folder is an InputError. With `follow`, which is only for trusted
    folders, one that leads to a file is stored as that file.
    """
    with writing(file, label) as archive:
        for path in sorted(paths):
            try:
                _add(archive, folder, path, follow)
            except OSError as error:
                raise refusal(path, f"cannot be packed: {error.strerror or error}") from None


@contextlib.contextmanager
def writing(file: IO[bytes], label: str = "", level: int = 6) -> Iterator[tarfile.TarFile]:
    """Write a .tar.gz. `label` is the name in its gzip header, which no digest covers."""
    with (
        gzip.GzipFile(label, "wb", level, file, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w|") as archive,
    ):
        yield archive


def has_label(file: IO[bytes], label: str) -> bool:
    file.seek(0)
    return file.read(11 + len(label))[10:] == f"{label}\0".encode()


@contextlib.contextmanager
def tar_members(file: IO[bytes], limits: ArchiveLimits) -> Iterator[Iterator[Member]]:
    """Read a .tar.gz within the limits. The members' names are clean, relative paths."""
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as zipped:
            yield _TarReader(zipped, limits).members()
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, IndexError):
        raise InputError("the archive is not a whole .tar.gz file") from None


def unpack(file: IO[bytes], folder: Path, limits: ArchiveLimits, *, only: str = "") -> Contents:
    """Fill the new or empty `folder`. It blocks, and stops at the first limit that is passed.

    A bad archive is an InputError, after which the caller removes the folder. An OSError is this
    machine's failure. If `only` names a file, the others are read but left empty.
    """
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o755)
    with tar_members(file, limits) as members:
        return _Unpacker(folder, limits, only).run(members)


def _add(archive: tarfile.TarFile, folder: Path, path: str, follow: bool) -> None:
    member, source = tarfile.TarInfo(path), folder / path
    if source.is_symlink():
        member.linkname = _inner_target(folder, source)
        if _stays_inside(path, member.linkname):
            member.type = tarfile.SYMTYPE
            archive.addfile(member)
            return
        if not (follow and source.is_file()):
            raise refusal(path, "is a link that leaves the folder; put a copy in its place")
        member.linkname = ""
    status = source.stat()
    if not stat.S_ISREG(status.st_mode):
        raise refusal(path, "is not an ordinary file")
    # Windows has no modes. Python makes them up from names, and a host would believe them.
    member.size, member.mode = status.st_size, _mode(0 if os.name == "nt" else status.st_mode)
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


def refusal(path: str, complaint: str) -> InputError:
    return InputError(printable(f"{path[:200]} {complaint}"))


@dataclass
class _TarReader:
    _stream: gzip.GzipFile
    _limits: ArchiveLimits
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

    def members(self) -> Iterator[Member]:
        with tarfile.open(fileobj=cast("IO[bytes]", self), mode="r|", bufsize=4096) as archive:
            for member in archive:
                member.name = clean_path(member.name)
                self._members += 1
                self._size += max(member.size, 0) if member.isreg() else 0
                self._allowed = archive.offset + _LONGEST_HEADER
                self._limits.check(self._members, self._size)
                is_file = member.isreg() and not member.issparse() and member.size >= 0
                yield member, archive.extractfile(member) if is_file else None
        # Only reading to the end tests the checksum.
        if len(self._stream.read(MB)) == MB:
            raise InputError("the archive goes on after its last file")


@dataclass
class _Unpacker:
    _folder: Path
    _limits: ArchiveLimits
    _only: str
    _digests: dict[str, str] = field(default_factory=dict)
    _folders: set[str] = field(default_factory=lambda: {""})
    _size: int = 0

    def run(self, members: Iterable[Member]) -> Contents:
        for member, content in members:
            if not member.isdir():
                self._extract(member, content)
        return Contents(digest_of(self._digests), len(self._digests), self._size)

    def _extract(self, member: tarfile.TarInfo, content: IO[bytes] | None) -> None:
        path = member.name
        if not path or path in self._digests or path in self._folders:
            raise refusal(path or ".", "is in the archive twice")
        self._make_folder(posixpath.dirname(path))
        try:
            self._digests[path] = self._make(member, content)
        except FileExistsError:  # The file system ignores letter case.
            raise refusal(path, "is in the archive twice") from None
        self._check_limits()

    def _make(self, member: tarfile.TarInfo, content: IO[bytes] | None) -> str:
        path = member.name
        if member.issym():
            if not _stays_inside(path, member.linkname):
                raise refusal(path, "is a link that leaves the folder")
            (self._folder / path).symlink_to(member.linkname)
            return f"link {member.linkname}"
        if content is None:
            raise refusal(path, NOT_A_FILE)
        digest = hashlib.sha256()
        with (self._folder / path).open("xb") as file:
            while chunk := content.read(_CHUNK):
                digest.update(chunk)
                if self._only in ("", path):
                    file.write(chunk)
        self._size += member.size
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
            raise refusal(path, "is both a folder and a file or a link") from None
        (self._folder / path).chmod(0o755)

    def _check_limits(self) -> None:
        self._limits.check(len(self._digests) + len(self._folders) - 1, self._size)


def clean_path(name: str) -> str:
    steps = [step for step in name.split("/") if step not in ("", ".")]
    if name.startswith("/") or ".." in steps or _is_foreign(name):
        raise refusal(name, "is a path that leaves the folder")
    if any("\ud800" <= character <= "\udfff" for character in name):
        raise refusal(name, "has a name that is not UTF-8")
    if (
        len(name.encode()) > LONGEST_PATH
        or len(steps) > DEEPEST_PATH
        or any(len(step.encode()) > LONGEST_NAME for step in steps)
    ):
        raise refusal(name, "is a path that is too long or too deep")
    return "/".join(steps)
