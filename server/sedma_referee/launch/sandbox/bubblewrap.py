"""The command line that makes one sandbox."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from ...bots.archives import MB
from .limits import SandboxError
from .monitor import INIT, RunLimits
from .mounts import MountKind, MountPlan
from .syscalls import seccomp_filter

NOBODY = 65534
SOCKET = "/run/sedma/play"

_PACKAGES = {"bwrap": "bubblewrap", "prlimit": "util-linux", "setpriv": "util-linux"}
_FILES = {
    "/etc/passwd": f"bot:x:{NOBODY}:{NOBODY}:bot:/tmp:/bin/sh\n",
    "/etc/group": f"bot:x:{NOBODY}:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
}
_DEVICES = ("null", "full", "random", "urandom")
_DEVICE_LINKS = {
    "shm": "/tmp",
    # It reads the same, and cannot be mapped as shared memory that no process is charged for.
    "zero": "full",
    "fd": "/proc/self/fd",
    "stdin": "fd/0",
    "stdout": "fd/1",
    "stderr": "fd/2",
}
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup-try", "--uid", str(NOBODY), "--gid", str(NOBODY), "--hostname", "sandbox"),
    *("--die-with-parent", "--new-session", "--as-pid-1"),
    *("--proc", "/proc", "--remount-ro", "/proc"),
)
_ORIGINALS = "/run/originals"
# Copies pairs of source and target up to `--`, and then runs a command. It stays as that command's
# parent, since the signal at a parent's death reaches another user only from one with privileges.
_AS_ROOT = (
    'while [ "$1" != -- ]; do'
    ' /bin/cp -dRT "$1" "$2" && /bin/chmod -R a+rX,go-w "$2" || exit; shift 2; '
    'done; shift; "$@"; exit'
)


def is_root() -> bool:
    return os.geteuid() == 0


def tool(name: str) -> str:
    if path := shutil.which(name):
        return path
    package = _PACKAGES.get(name, "coreutils and findutils")
    raise SandboxError(f"the sandbox needs {name}, which is not installed; install {package}")


class BubblewrapCommand(ExitStack):
    """The `words` to execute, and the `descriptors` to pass on, which close with the context."""

    def __init__(self, limits: RunLimits) -> None:
        if sys.platform != "linux":
            raise SandboxError("the sandbox needs Linux; use a Linux machine, a VM or WSL 2")
        super().__init__()
        self.limits = limits
        self.words = [tool("bwrap")]
        self.descriptors: list[int] = []
        self._read_only = ["/"]
        self._copies: list[str] = []

    def mount_all(self, plan: MountPlan, to_copy: Collection[Path]) -> None:
        """`to_copy` are paths in the plan that the sandbox's user could not read as they are."""
        # A little more than is allowed, so that going over can be seen.
        size = str((self.limits.tmp_mb + 1) * MB)
        self.words += ["--perms", "1777", "--size", size, "--tmpfs", "/tmp"]
        for folder in ("/dev", "/etc", "/proc", os.path.dirname(SOCKET)):
            self.words += ["--dir", folder]
        for name in _DEVICES:
            self.words += ["--dev-bind", f"/dev/{name}", f"/dev/{name}"]
        for name, target in _DEVICE_LINKS.items():
            self.words += ["--symlink", target, f"/dev/{name}"]
        for name, text in _FILES.items():
            self.words += ["--perms", "0644", "--file", self._pipe_with(text.encode()), name]
        copied = [path for path in plan if path in to_copy and path.is_dir()]
        if copied:
            self.words += ["--perms", "0700", "--dir", _ORIGINALS]
        for path, kind in plan.items():
            if any(parent in copied for parent in path.parents):
                if kind is MountKind.EMPTY:
                    self._empty(f"{_ORIGINALS}{path}")
                continue
            # Bubblewrap itself would make some of the parents readable by root alone.
            self.words += ["--dir", str(path.parent)]
            if path in to_copy:
                self._copy(path)
            else:
                self._mount(path, kind)

    def mount_socket(self, socket: Path) -> None:
        self.words += ["--ro-bind", str(socket), SOCKET]

    def mount_pipes(self, folder: Path) -> tuple[str, ...]:
        """Returns the words that go before a command to give it these named pipes."""
        turns, answers = (f"{os.path.dirname(SOCKET)}/{name}" for name in ("turns", "answers"))
        for path in (turns, answers):
            self.words += ["--ro-bind", str(folder / os.path.basename(path)), path]
        return "/bin/sh", "-c", f'exec "$@" <{turns} >{answers}', "sandbox"

    def run(self, command: Sequence[str], folder: Path) -> None:
        self.words += ["--dir", str(folder.parent), "--dir", str(folder)]
        for path in self._read_only:
            self.words += ["--remount-ro", path]
        if is_root():
            self._drop_root()
        rules = self._pipe_with(seccomp_filter(building=self.limits.folder is not None))
        self.words += [*_ISOLATION, "--seccomp", rules, "--chdir", str(folder), "--"]
        self.words += [tool("prlimit"), *self.limits.hard_limits(), "--", *INIT, *command]

    def _drop_root(self) -> None:
        """Root mounts what only root can read. A second bubblewrap, run as nobody, isolates it."""
        self.words += ["--bind", "/proc", "/proc", "--die-with-parent", "--"]
        self.words += ["/bin/sh", "-c", _AS_ROOT, "sandbox", *self._copies, "--"]
        self.words += [tool("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        self.words += ["--inh-caps=-all", "--", tool("bwrap"), "--dev-bind", "/", "/"]

    def _mount(self, path: Path, kind: MountKind) -> None:
        if kind is MountKind.EMPTY:
            self._empty(str(path))
        elif kind is MountKind.LINK:
            self.words += ["--symlink", str(path.resolve()), str(path)]
        else:
            option = "--bind" if kind is MountKind.WRITABLE else "--ro-bind"
            self.words += [option, str(path), str(path)]

    def _empty(self, path: str) -> None:
        self.words += ["--tmpfs", path]
        self._read_only.append(path)

    def _copy(self, path: Path) -> None:
        if path.is_dir():
            original = f"{_ORIGINALS}{path}"
            self.words += ["--ro-bind", str(path), original, "--tmpfs", str(path)]
            self._copies += [original, str(path)]
        else:
            source = self._pass_descriptor(os.open(path, os.O_RDONLY))
            self.words += ["--perms", "0755", "--ro-bind-data", source, str(path)]

    def _pipe_with(self, data: bytes) -> str:
        read_end, write_end = os.pipe()
        with open(write_end, "wb") as pipe:
            pipe.write(data)  # Less than a page, so it cannot block.
        return self._pass_descriptor(read_end)

    def _pass_descriptor(self, descriptor: int) -> str:
        self.callback(os.close, descriptor)
        self.descriptors.append(descriptor)
        return str(descriptor)
