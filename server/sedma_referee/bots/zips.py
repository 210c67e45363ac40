"""Reading a .zip that may have been made to do harm, as if it were a .tar.gz."""

import contextlib
import io
import re
import stat
import struct
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .archives import LONGEST_PATH, ArchiveLimits, Member, clean_path, refusal

_ENCRYPTED, _UTF_8 = 0x1, 0x800
_UNIX_SYSTEMS = (3, 19)
_DIRECTORY_ENTRY = b"PK\1\2"
_DRIVE = re.compile(r"[A-Za-z]:/")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError)


class _CountedFile(io.BufferedReader):
    """`zipfile` reads an archive's directory at once, and makes an object for each entry of it."""

    limits: ArchiveLimits | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if self.limits is not None:
            self.limits.check(data.count(_DIRECTORY_ENTRY), 0)
        return data


@contextlib.contextmanager
def zip_members(path: Path, limits: ArchiveLimits) -> Iterator[Iterator[Member]]:
    """Read a .zip within the limits. The members' names are clean, relative paths."""
    try:
        with _CountedFile(io.FileIO(path)) as file:
            file.limits = limits
            with zipfile.ZipFile(file) as archive:
                file.limits, entries, size = None, archive.infolist(), path.stat().st_size
                limits.check(len(entries), sum(entry.file_size for entry in entries))
                # Entries that share their bytes would have them decompressed again and again.
                if sum(entry.compress_size for entry in entries) > size or not all(
                    0 <= entry.header_offset < size for entry in entries
                ):
                    raise zipfile.BadZipFile
                yield _members(archive)
    except (*_DAMAGE, OSError) as error:
        # `tarfile` raises an OSError with no number for content that is shorter than promised.
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError("the archive is not a whole .zip file; make it again") from None


def _members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for entry in archive.infolist():
        name = _name(entry)
        member = tarfile.TarInfo(clean_path(name))
        mode = entry.external_attr >> 16 if entry.create_system in _UNIX_SYSTEMS else 0
        if name.endswith("/") or stat.S_ISDIR(mode):
            member.type = tarfile.DIRTYPE
            yield member, None
            continue
        if entry.flag_bits & _ENCRYPTED:
            raise refusal(name, "is encrypted; make the .zip again without a password")
        # For its other methods `zipfile` puts no bound on what one read decompresses.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise refusal(name, "is compressed in an unusual way; make the .zip with Deflate")
        with archive.open(entry) as content:
            if stat.S_ISLNK(mode):
                member.type = tarfile.SYMTYPE
                member.linkname = content.read(LONGEST_PATH + 1).decode()
                yield member, None
            elif stat.S_IFMT(mode) in (0, stat.S_IFREG):
                member.size, member.mode = entry.file_size, mode & 0o777
                yield member, content
            else:
                member.type = tarfile.FIFOTYPE
                yield member, None


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.orig_filename
    if not entry.flag_bits & _UTF_8:
        # macOS writes UTF-8 without saying so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    if _DRIVE.match(name):
        raise refusal(name, "is a path that leaves the folder")
    return name
