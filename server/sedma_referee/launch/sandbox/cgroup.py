"""A hard cap on a sandbox's memory, where a cgroup v2 has been delegated to the referee."""

import contextlib
import errno
import functools
import os
import re
import time
from pathlib import Path

import psutil

from ...bots.archives import MB
from ...logs import log

HEADROOM_MB = 64
"""A cgroup also counts the kernel's memory, which the limit does not."""

_REFEREE_CGROUP = "sedma-referee"
_DELEGATION_ATTRIBUTES = ("user.delegate", "trusted.delegate")
_REMOVAL_TRIES, _REMOVAL_PAUSE_S = 200, 0.01


@functools.cache
def delegated_cgroup() -> Path | None:
    """The folder in which sandboxes get their cgroups, if there is one."""
    try:
        own = re.search(r"(?m)^0::/(.*)$", Path("/proc/self/cgroup").read_text())
        return prepare(Path("/sys/fs/cgroup", own[1])) if own else None
    except OSError as error:
        log.warning(f"memory has no hard cap, because the cgroup cannot be used: {error}")
        return None


def prepare(own: Path) -> Path | None:
    """Let the referee's cgroup have children with a cap, if systemd has marked it as ours."""
    parent = own.parent if own.name == _REFEREE_CGROUP else own
    if not (parent / "cgroup.controllers").exists() or set(_DELEGATION_ATTRIBUTES).isdisjoint(
        os.listxattr(parent)
    ):
        return None
    if "memory" not in (parent / "cgroup.controllers").read_text().split():
        return None
    # A cgroup that shares out memory can have no processes of its own.
    (parent / _REFEREE_CGROUP).mkdir(exist_ok=True)
    for pid in (parent / "cgroup.procs").read_text().split():
        with contextlib.suppress(ProcessLookupError):
            (parent / _REFEREE_CGROUP / "cgroup.procs").write_text(pid)
    (parent / "cgroup.subtree_control").write_text("+memory")
    for left in parent.glob("sedma-bot-*"):
        if not psutil.pid_exists(int(left.name.rpartition("-")[2])):
            with contextlib.suppress(OSError):
                left.rmdir()
    return parent


class MemoryCap:
    """The cgroup of the sandbox whose first process is `pid`."""

    def __init__(self, parent: Path, pid: int, memory_mb: int) -> None:
        self._folder = folder = parent / f"sedma-bot-{pid}"
        folder.mkdir(exist_ok=True)
        (folder / "memory.max").write_text(str((memory_mb + HEADROOM_MB) * MB))
        (folder / "memory.oom.group").write_text("1")
        if (folder / "memory.swap.max").exists():  # A kernel may be built without swap.
            (folder / "memory.swap.max").write_text("0")
        (folder / "cgroup.procs").write_text(str(pid))

    def was_hit(self) -> bool:
        # A kill because the whole machine is out of memory counts as `oom_kill`, but not as `oom`.
        with contextlib.suppress(OSError):
            return bool(re.search(r"(?m)^oom [1-9]", (self._folder / "memory.events").read_text()))
        return False

    def remove(self) -> None:
        """Remove the cgroup, once its killed processes have gone."""
        for _ in range(_REMOVAL_TRIES):
            try:
                return self._folder.rmdir()
            except OSError as error:
                if error.errno != errno.EBUSY:
                    break
            time.sleep(_REMOVAL_PAUSE_S)
        return None
