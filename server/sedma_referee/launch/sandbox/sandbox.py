"""The sandbox as the rest of the referee uses it."""

from __future__ import annotations

import contextlib
import functools
import os
import platform
import re
import site
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...text import last_line, printable
from ..archives import MB
from ..building import Outcome
from ..manifest import MANIFEST
from ..output import OutputLog
from ..processes import Launcher, Process, drain
from ..program import Program
from ..stamp import STAMP_FOLDER
from . import view
from .bubblewrap import SOCKET, Invocation, is_root
from .lending import lent
from .limits import Limits, SandboxError
from .process import SandboxedProcess, cannot_start
from .view import Shown, View
from .watch import NOT_FOUND, Allowance, Watch

OPEN_FILES = 1024
BUILD_OPEN_FILES = 16384
BUILD_PROCESSES = 1024

_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/go/bin")
# Runtimes start threads for each of the machine's cores, which would count against the limit.
_POOL_SIZES = ("GOMAXPROCS", "TOKIO_WORKER_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_CORES = 2
# Before it, the limit on processes was one count for all of a user's sandboxes.
_OLDEST_LINUX = (5, 14)
_SELF_TEST_S = 120
_SELF_TEST = """
import os, grpc, sedma, sedma_referee
assert os.getppid() == 1, "it shares its processes with the machine"
assert "Seccomp:\\t2" in open("/proc/self/status").read(), "its system calls are not filtered"
assert not os.access("/usr", os.W_OK), "it can write to /usr"
"""


class Sandbox:
    """Makes a new sandbox for each process. No bot sees a `hidden` folder other than its own."""

    def __init__(self, limits: Limits, hidden: Iterable[Path | str] = ()) -> None:
        self.limits = limits
        self.hidden = [Path(folder).absolute() for folder in hidden]
        self._builds: set[Watch] = set()
        self._is_stopping = False

    def self_test(self) -> None:
        """Run Python in a sandbox. Raises SandboxError, with what to do, if that does not work."""
        allowance = replace(Sandbox(Limits())._for_play(), seconds=_SELF_TEST_S)
        outcome = self._run([sys.executable, "-Pc", _SELF_TEST], Path("/tmp"), {}, allowance)
        if outcome.status:
            raise SandboxError(
                "the referee's Python does not work in the sandbox "
                f"({printable(last_line(outcome.output))}). Its files must be readable by every "
                "user, and any folder that it needs outside /usr must be named with --mount"
            )
        if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < _OLDEST_LINUX:
            raise SandboxError(f"the sandbox needs Linux 5.14 or later, not {platform.release()}")

    def run_build(self, command: Sequence[str], folder: Path) -> Outcome:
        """A `Runner` that can write in `folder`. It blocks until the command has ended."""
        limits, folder = self.limits, folder.resolve()
        allowance = Allowance(
            memory_mb=limits.build_memory_mb,
            processes=BUILD_PROCESSES,
            open_files=BUILD_OPEN_FILES,
            tmp_mb=limits.build_disk_mb,
            output_mb=limits.output_mb,
            folder=folder,
            seconds=limits.build_seconds,
        )
        # The referee reads these afterwards, so a build must not turn them into links.
        kept = [folder / MANIFEST, folder / STAMP_FOLDER]
        if link := next(filter(Path.is_symlink, kept), None):
            return Outcome(1, f"sandbox: {link.name} must not be a link")
        own = {folder: Shown.WRITABLE} | {path: Shown.READABLE for path in kept if path.exists()}
        outcome = self._run(command, folder, own, allowance)
        if outcome.status == NOT_FOUND:
            hint = "sandbox: a toolchain outside /usr needs the host's --mount DIR"
            return Outcome(NOT_FOUND, f"{outcome.output}\n{hint}")
        return outcome

    def stop_builds(self) -> None:
        """From any thread, make each `run_build`, now or later, raise SandboxError at once."""
        self._is_stopping = True
        for watch in list(self._builds):
            watch.kill()

    def start(
        self, launcher: Launcher, program: Program, socket: Path, token: str, output: OutputLog
    ) -> Process:
        """Start a bot that can reach the unix socket `socket`, and nothing else."""
        allowance, before = self._for_play(), output.total_bytes
        own = dict.fromkeys(view.own_paths(program), Shown.READABLE)
        variables = {"SEDMA_ADDRESS": f"unix://{SOCKET}", "SEDMA_TOKEN": token}
        # A turn that a kit saved would end with the sandbox, so it is given nowhere to save one.
        environment = {**self._environment(allowance), **variables, "SEDMA_TURN_DIR": ""}
        with self._invocation(own, allowance) as invocation:
            socket.chmod(0o666)  # Its folder keeps other users out.
            invocation.show_socket(socket)
            invocation.run(program.command, program.folder.resolve(), allowance)
            watch = Watch(allowance, lambda: output.total_bytes - before)
            try:
                popen, mark = launcher.spawn(
                    invocation.words,
                    Path("/"),
                    environment,
                    stdin=watch.far_end.fileno(),
                    pass_fds=invocation.descriptors,
                )
            except BaseException:
                watch.close()
                raise
        return launcher.adopt(SandboxedProcess(popen, mark, output, watch))

    @functools.cached_property
    def _shared(self) -> list[Path]:
        return [*view.system_paths(), *view.python_paths(), *map(Path, self.limits.mounts)]

    def _for_play(self) -> Allowance:
        limits = self.limits
        return Allowance(
            limits.memory_mb, limits.processes, OPEN_FILES, limits.tmp_mb, limits.output_mb
        )

    def _run(self, command: Sequence[str], cwd: Path, own: View, allowance: Allowance) -> Outcome:
        output = OutputLog(Path(os.devnull))
        with self._invocation(own, allowance) as invocation:
            watch = Watch(allowance, lambda: output.total_bytes)
            invocation.callback(watch.close)
            invocation.run(command, cwd, allowance)
            if allowance.folder is not None:
                shown = map(Path.resolve, self._shared)
                invocation.enter_context(lent(allowance.folder, shown, allowance.tmp_mb * MB))
            self._builds.add(watch)
            invocation.callback(self._builds.remove, watch)
            if not self._is_stopping:
                _run_watched(invocation, self._environment(allowance), watch, output)
        if self._is_stopping:
            raise SandboxError("the build was given up, because the referee is stopping")
        if not watch.has_started:
            raise cannot_start(last_line(output.last_lines()))
        if watch.exceeded:
            return Outcome(1, f"{output.last_lines()}\nsandbox: the command {watch.exceeded}")
        return Outcome(1 if watch.status is None else watch.status, output.last_lines())

    @contextlib.contextmanager
    def _invocation(self, own: View, allowance: Allowance) -> Iterator[Invocation]:
        with Invocation() as invocation:
            try:
                for path in (*map(Path, self.limits.mounts), *own):
                    _check_mount(path)
                plan = view.plan_view(self._shared, self.hidden, own)
                needs_copy = is_root() and allowance.folder is None
                real = [path.resolve() for path in own if needs_copy]
                invocation.show(plan, allowance, list(filter(view.is_closed_to_others, real)))
                yield invocation
            except OSError as error:
                raise cannot_start(str(error)) from None

    def _environment(self, allowance: Allowance) -> dict[str, str]:
        toolchains = [f"{folder}/bin" for folder in self.limits.mounts]
        # The JVM would size its heap by the machine's memory, and fill it before collecting.
        java = f"-XX:MaxRAM={allowance.memory_mb}m -XX:MaxRAMPercentage=50"
        environment = {
            "PATH": ":".join((*toolchains, os.path.dirname(sys.executable), *_PATH)),
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "JAVA_TOOL_OPTIONS": f"{java} -XX:ActiveProcessorCount={_CORES}",
            **dict.fromkeys((*_POOL_SIZES, "CARGO_BUILD_JOBS"), str(_CORES)),
        }
        if site.ENABLE_USER_SITE:
            environment["PYTHONUSERBASE"] = site.getuserbase()
        return environment


def _run_watched(
    invocation: Invocation, environment: dict[str, str], watch: Watch, output: OutputLog
) -> None:
    with subprocess.Popen(
        invocation.words,
        bufsize=0,
        env=environment,
        stdin=watch.far_end.fileno(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=invocation.descriptors,
        start_new_session=True,
    ) as popen:
        reader = threading.Thread(target=drain, args=(popen, output), daemon=True)
        reader.start()
        watch.run()
        reader.join()


def _check_mount(path: Path) -> None:
    if not path.exists():
        raise SandboxError(printable(f"the sandbox cannot mount {path}: it does not exist"))
    if not view.can_be_shown(path):
        raise SandboxError(
            printable(f"the sandbox cannot mount {path}: it has its own; name a folder inside it")
        )
