"""The archives of uploads and their builds, each under its digest. Everything here blocks."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO

from ..bots.archives import MB, ArchiveLimits, Contents, has_label, unpack
from ..bots.build_mark import MARK_FOLDER, BuildMark, build_key
from ..bots.builds import CommandResult, last_lines, run_step
from ..bots.folders import folder_program
from ..bots.manifest import MANIFEST, read_manifest
from ..bots.program import Program
from ..bots.uploads import NO_LIMITS, VENDOR_HINT, VENDORED, read_upload
from ..errors import InputError, SedmaError
from ..launch.sandbox import Sandbox
from ..launch.sandbox.build_folder import finish_build, remove_build
from .disk import watch_for_full_disk

_UPLOADS = "uploads"
_BUILD_OUTPUT = "output.txt"
_ARCHIVE = ".tar.gz"
_NO_TOOLCHAIN = (
    "`sedma submissions rules` shows where the host has toolchains; "
    "ask the organiser for one that is missing"
)


class SubmissionStore:
    def __init__(self, data: Path) -> None:
        self.data = data.resolve()
        self._archives = self.data / _UPLOADS
        self._builds = self.data / "builds"
        self._incoming = self.data / "incoming"
        shutil.rmtree(self._incoming, ignore_errors=True)
        for folder in (self._archives, self._builds, self._incoming):
            folder.mkdir(0o700, exist_ok=True)

    def archive(self, digest: str) -> Path:
        return self._archives / (digest + _ARCHIVE)

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(dir=self._incoming)

    def inspect(self, file: IO[bytes], limits: ArchiveLimits) -> Contents:
        """Raises InputError unless `file` is an archive of a bot folder, within the limits."""
        with self.scratch() as scratch:
            folder = Path(scratch)
            file.seek(0)
            # An upload that arrives in time must be taken even if there is no room to unpack it.
            contents = unpack(file, folder, limits, only=MANIFEST)
            if not os.path.lexists(folder / MANIFEST):
                raise InputError(f"the archive has no {MANIFEST} at its top")
            try:
                read_upload(folder)
            except InputError as error:
                raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from None
        return contents

    def add_archive(self, file: IO[bytes], digest: str) -> int:
        """Move `file`, which is in a scratch folder, here for good. Returns the archive's size."""
        path = self.archive(digest)
        if not path.exists():
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, path)
            folder = os.open(self._archives, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        return path.stat().st_size

    def vendor_hint(self, digest: str) -> str:
        """Say so if the upload has a `vendor` command that may never have been run."""
        with self.archive(digest).open("rb") as file, self.scratch() as scratch:
            if has_label(file, VENDORED):
                return ""
            file.seek(0)
            unpack(file, Path(scratch), NO_LIMITS, only=MANIFEST)
            return VENDOR_HINT if read_upload(Path(scratch)).vendor else ""

    def built(self, digest: str) -> Program | None:
        """Return the upload's program, if it has been built."""
        folder = self._builds / digest / "bot"
        # The key has the folder's path, because a build may have written that into its output.
        if not BuildMark.read(folder.parent).is_current(folder, build_key(str(folder))):
            return None
        # No build can change bot.toml, and nothing else that a build left is ever opened.
        return folder_program(folder, digest, read_manifest(folder), digest)

    def build_output(self, digest: str) -> str:
        """Return the part of a report that has what a successful build printed, if anything."""
        path = self._builds / digest / _BUILD_OUTPUT
        printed = path.read_text(encoding="utf-8") if path.exists() else ""
        return printed and f"\n\nThe last lines of the build:{printed}"

    def built_bytes(self, digest: str) -> int:
        return BuildMark.read(self._builds / digest).size

    def build(self, digest: str, sandbox: Sandbox) -> Program:
        """Raises BuildError if the bot is at fault, and never if the disk was full."""
        home = self._builds / digest
        folder = home / "bot"

        def run(command: Sequence[str], folder: Path) -> CommandResult:
            result = sandbox.run_build(command, folder, _NO_TOOLCHAIN)
            outputs.append(result.output)
            return result

        remove_build(home)
        try:
            with watch_for_full_disk(self._builds, sandbox.limits.build_disk_mb * MB) as outputs:
                with self.archive(digest).open("rb") as file:
                    unpack(file, folder, NO_LIMITS)
                manifest = read_upload(folder)
                for words in manifest.build:
                    run_step(words, folder, "the upload", run)
            printed = last_lines("\n".join(filter(None, map(str.rstrip, outputs))))
            (home / _BUILD_OUTPUT).write_text(printed, encoding="utf-8")
            BuildMark(build_key(str(folder)), size=finish_build(folder)).write(home)
        except BaseException:
            remove_build(home)
            raise
        return folder_program(folder, digest, manifest, digest)

    def remove_unused(self, archives: Collection[str], builds: Collection[str]) -> None:
        """Remove every archive and build whose digest is not among those given."""
        for path in self._archives.iterdir():
            if path.name.removesuffix(_ARCHIVE) not in archives:
                path.unlink()
        for path in self._builds.iterdir():
            if path.name not in builds:
                self.remove_build(path.name)

    def remove_build(self, digest: str) -> None:
        # The mark goes first, so that a half-removed build is never taken for a whole one.
        remove_build(self._builds / digest / MARK_FOLDER)
        remove_build(self._builds / digest)

    def last_uses(self, needed: Collection[str], now: float) -> dict[str, float]:
        """Note that these builds are needed now, and return when each of the others last was."""
        times = {}
        for path in self._builds.iterdir():
            with contextlib.suppress(FileNotFoundError):  # Its upload has just expired.
                if path.name in needed:
                    os.utime(path, (now, now))
                else:
                    times[path.name] = path.stat().st_mtime
        return times

    def without_paths(self, text: str) -> str:
        """Hide the server's paths in text for an entrant. Its bot's folder becomes `.`."""
        folder = re.escape(str(self._builds)) + "/[0-9a-f]{64}/bot"
        return re.sub(folder, ".", text).replace(str(self.data), "…")


def copy_uploads(data: Path, backup: Path) -> set[str]:
    """Copy and check the archives that `backup` lacks, and return the digests of all that it has.

    A server makes the builds again as it needs them.
    """
    copies = backup / _UPLOADS
    for archive in (data / _UPLOADS).glob(f"*{_ARCHIVE}"):
        copies.mkdir(0o700, exist_ok=True)
        if (copies / archive.name).exists():
            continue
        try:
            copy = shutil.copyfile(archive, copies / archive.name)
        except FileNotFoundError:
            continue  # It has just expired, which the caller sees from the digests.
        if not _is_intact(copy):
            raise SedmaError(
                f"no backup was made: the upload {archive} is damaged; put back the copy "
                "from an earlier backup, or delete it and have its entrant submit it again"
            )
    return {path.name.removesuffix(_ARCHIVE) for path in copies.glob("*")}


def _is_intact(archive: Path) -> bool:
    with archive.open("rb") as file, tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        try:
            contents = unpack(file, Path(scratch), NO_LIMITS, only=MANIFEST)
            return archive.name == contents.digest + _ARCHIVE
        except InputError:
            return False
