"""What the organiser allows a sandboxed bot, and an upload."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields

from ...errors import InputError, SedmaError

_LARGEST = 1 << 24
_LARGEST_UPLOAD_MB = 2047  # The API counts its bytes in 31 bits.


class SandboxError(SedmaError):
    """The sandbox does not work on this machine. It is never a bot's fault."""


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 512
    """All the bot's processes count together, and so do its files in /tmp."""
    processes: int = 128
    """Each thread counts as one."""
    tmp_mb: int = 64
    output_mb: int = 16
    """A process that prints more in one burst is read more slowly. That is never a fault."""
    build_memory_mb: int = 4096
    build_seconds: int = 900
    """Each build command has this long."""
    build_disk_mb: int = 2048
    """A build may use this much in the bot's folder, and as much again in /tmp."""
    upload_mb: int = 100
    """An archive may be this large, as it is sent."""
    upload_unpacked_mb: int = 512
    upload_files: int = 50_000
    stored_mb: int = 4096
    """One entrant's archives and builds may take this much together."""
    cores: int = 1
    """A bot or a build has this many cores to itself while it runs."""
    mounts: tuple[str, ...] = ()
    """These toolchain folders are mounted read-only. The `bin` of each goes on the PATH."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.name != "mounts"):
            value = getattr(self, name)
            if type(value) is not int or not 1 <= value <= _LARGEST:
                raise InputError(
                    f"the sandbox's {name} must be a whole number from 1 to {_LARGEST:,}, "
                    f"not {value!r}"
                )
        if self.upload_mb > _LARGEST_UPLOAD_MB:
            raise InputError(f"upload_mb must be at most {_LARGEST_UPLOAD_MB:,}")
        if not isinstance(self.mounts, list | tuple) or not all(
            isinstance(folder, str) and folder and "\0" not in folder for folder in self.mounts
        ):
            raise InputError(f"the sandbox's mounts must be a list of folders, not {self.mounts!r}")
        folders = tuple(os.path.abspath(os.path.expanduser(folder)) for folder in self.mounts)
        object.__setattr__(self, "mounts", folders)

    def lacking(self, earlier: Limits) -> list[str]:
        """The flags that would give a playing bot all that it had under `earlier`."""
        flags = [f"--mount {folder}" for folder in earlier.mounts if folder not in self.mounts]
        for name in ("cores", "memory_mb", "processes", "tmp_mb"):
            if getattr(self, name) < getattr(earlier, name):
                flags.append(f"--limit {name}={getattr(earlier, name)}")
        return flags
