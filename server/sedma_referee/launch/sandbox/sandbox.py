"""Starting bots and running builds in sandboxes, and dividing the cores among them."""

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

from ...bots.archives import MB
from ...bots.build_mark import MARK_FOLDER
from ...bots.builds import CommandResult
from ...bots.manifest import MANIFEST
from ...bots.program import Program
from ...text import last_line, printable
from ..cores import CorePool, Cores, children_on, claim, confined_to, core_groups, machine_cores
from ..output import OutputLog, Throttle
from ..processes import Launcher, Process, drain
from . import mounts
from .bubblewrap import SOCKET, BubblewrapCommand, is_root
from .build_folder import owned_by_build
from .limits import Limits, SandboxError
from .monitor import NOT_FOUND, Monitor, RunLimits
from .mounts import MountKind, MountPlan
from .process import SandboxedProcess, cannot_start

OPEN_FILES = 1024
BUILD_OPEN_FILES = 16384
BUILD_PROCESSES = 1024

_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/go/bin")
# Runtimes start threads for each of the machine's cores, which would count against the limit.
_POOL_SIZES = ("GOMAXPROCS", "TOKIO_WORKER_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# Before it, the limit on processes was one count for all of a user's sandboxes.
_OLDEST_LINUX = (5, 14)
_MOUNT_HINT = "a toolchain outside /usr needs the host's --mount DIR"
_SELF_TEST_S = 120
_SELF_TEST = """
import os, grpc, sedma, sedma_referee
assert os.getppid() == 1, "it shares its processes with the machine"
assert "Seccomp:\\t2" in open("/proc/self/status").read(), "its system calls are not filtered"
assert not os.access("/usr", os.W_OK), "it can write to /usr"
"""


class Sandbox:
    """Makes a new sandbox for each process. No bot sees a `hidden` folder other than its own."""

    def __init__(
        self, limits: Limits, hidden: Iterable[Path | str] = (), groups: Sequence[Cores] = ()
    ) -> None:
        """`groups` are the cores of its slots. By default it divides up the whole machine."""
        self.limits = limits
        self.hidden = [Path(folder).absolute() for folder in hidden]
        self._builds: set[Monitor] = set()
        self._is_stopping = False
        self._builds_are_paused = False
        self._groups = groups or core_groups(limits.cores)
        if not self._groups:
            raise SandboxError(
                f"each bot is to have {limits.cores} cores, but this machine has "
                f"{len(machine_cores())}; lower --limit cores"
            )
        self._pool = CorePool(self._groups)
        self._is_shared = bool(groups)
        """Whether the machine's other cores may be the slots of other referees."""

    @property
    def most_slots(self) -> int:
        return len(self._groups)

    @contextlib.contextmanager
    def slots(self, count: int) -> Iterator[None]:
        """Run bots in `count` slots, and the referee on the cores that are left, if any."""
        before, self._pool = self._pool, CorePool(self._groups[:count])
        spare = None if self._is_shared else machine_cores().difference(*self._pool.groups)
        try:
            with confined_to(spare) if spare else contextlib.nullcontext():
                yield
        finally:
            self._pool = before

    def beside_workers(self, slots: int, workers: int) -> contextlib.ExitStack:
        """Leave a slot to each worker on this machine, and claim up to `slots` of the rest.

        At least one slot is kept, even if it must be shared. Closing the result ends the claim.
        """
        kept = self._groups[: max(1, min(slots, self.most_slots - workers))]
        claimed = claim(frozenset[int]().union(*kept)) if self.most_slots > 1 else None
        self._groups, self._is_shared = kept, True
        return claimed or contextlib.ExitStack()

    def self_test(self) -> None:
        """Run Python in a sandbox. Raises SandboxError, with what to do, if that does not work."""
        run_limits = replace(Sandbox(Limits())._play_limits(), seconds=_SELF_TEST_S)
        # It holds no slot, so it must not be tied to cores that another worker may be using.
        anywhere = Sandbox(self.limits, self.hidden, [machine_cores()])
        result = anywhere._run([sys.executable, "-Pc", _SELF_TEST], Path("/tmp"), {}, run_limits)
        if result.status:
            raise SandboxError(
                "the referee's Python does not work in the sandbox "
                f"({printable(last_line(result.output))}). Its files must be readable by every "
                "user, and any folder that it needs outside /usr must be named with --mount"
            )
        if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < _OLDEST_LINUX:
            raise SandboxError(f"the sandbox needs Linux 5.14 or later, not {platform.release()}")
        if not Path("/proc/thread-self/children").exists():
            raise SandboxError("the sandbox needs a Linux that is built with CONFIG_PROC_CHILDREN")

    def run_build(
        self, command: Sequence[str], folder: Path, hint: str = _MOUNT_HINT
    ) -> CommandResult:
        """Run `command`, which may write in `folder`. A missing program is followed by `hint`."""
        limits, folder = self.limits, folder.resolve()
        run_limits = RunLimits(
            memory_mb=limits.build_memory_mb,
            processes=BUILD_PROCESSES,
            open_files=BUILD_OPEN_FILES,
            tmp_mb=limits.build_disk_mb,
            folder=folder,
            seconds=limits.build_seconds,
        )
        # The referee reads these afterwards, so a build must not turn them into links.
        kept = [folder / MANIFEST, folder / MARK_FOLDER]
        if link := next(filter(Path.is_symlink, kept), None):
            return CommandResult(1, f"sandbox: {link.name} must not be a link")
        read_only = dict.fromkeys(filter(Path.exists, kept), MountKind.READ_ONLY)
        result = self._run(command, folder, {folder: MountKind.WRITABLE} | read_only, run_limits)
        if result.status == NOT_FOUND:
            return CommandResult(NOT_FOUND, f"{result.output}\nsandbox: {hint}")
        return result

    def pause_builds(self) -> bool:
        """Stop the build commands and their clocks, if one is running. Says whether one was."""
        self._builds_are_paused = bool(self._builds)
        for monitor in list(self._builds):
            monitor.pause()
        return self._builds_are_paused

    def resume_builds(self) -> None:
        self._builds_are_paused = False
        for monitor in list(self._builds):
            monitor.resume()

    def stop_builds(self) -> None:
        """From any thread, make each `run_build`, now or later, raise SandboxError at once."""
        self._is_stopping = True
        for monitor in list(self._builds):
            monitor.kill()

    def start(
        self, launcher: Launcher, program: Program, socket: Path, token: str, output: OutputLog
    ) -> Process:
        """Start a bot that can reach the unix socket `socket`, or its pipes, and no more."""
        run_limits = self._play_limits()
        own = dict.fromkeys(mounts.own_paths(program), MountKind.READ_ONLY)
        variables = {"SEDMA_ADDRESS": f"unix://{SOCKET}", "SEDMA_TOKEN": token}
        # A turn that a kit saved would end with the sandbox, so it is given nowhere to save one.
        environment = {**self._environment(run_limits), **variables, "SEDMA_TURN_DIR": ""}
        with (
            launcher.pipes_for(program, environment, named=True) as pipes,
            self._bubblewrap(own, run_limits) as bwrap,
        ):
            command = program.command
            if pipes is not None and pipes.folder is not None:
                command = (*bwrap.mount_pipes(pipes.folder), *command)
            else:
                socket.chmod(0o666)  # Its folder keeps other users out.
                bwrap.mount_socket(socket)
            bwrap.run(command, program.folder.resolve())
            monitor = Monitor(run_limits, self._pool)
            try:
                with children_on(monitor.cores):
                    popen, mark = launcher.spawn(
                        bwrap.words,
                        Path("/"),
                        environment,
                        stdin=monitor.sandbox_end.fileno(),
                        pass_fds=bwrap.descriptors,
                    )
            except BaseException:
                monitor.close()
                monitor.give_up_cores()
                raise
        throttle = Throttle(self.limits.output_mb)
        return launcher.adopt(SandboxedProcess(popen, mark, output, pipes, monitor, throttle))

    @functools.cached_property
    def _shared(self) -> list[Path]:
        return [*mounts.shared_paths(), *map(Path, self.limits.mounts)]

    def _play_limits(self) -> RunLimits:
        limits = self.limits
        return RunLimits(limits.memory_mb, limits.processes, OPEN_FILES, limits.tmp_mb)

    def _run(
        self, command: Sequence[str], cwd: Path, own: MountPlan, run_limits: RunLimits
    ) -> CommandResult:
        output = OutputLog(Path(os.devnull))
        with self._bubblewrap(own, run_limits) as bwrap:
            monitor = Monitor(run_limits, self._pool)
            bwrap.callback(monitor.give_up_cores)
            bwrap.callback(monitor.close)
            bwrap.run(command, cwd)
            if folder := run_limits.folder:
                bwrap.enter_context(owned_by_build(folder, self._shared, run_limits.tmp_mb * MB))
            self._builds.add(monitor)
            bwrap.callback(self._builds.remove, monitor)
            if self._builds_are_paused:
                monitor.pause()
            if not self._is_stopping:
                self._run_to_end(bwrap, monitor, output)
        if self._is_stopping:
            raise SandboxError("the build was given up, because the referee is stopping")
        printed = output.last_lines()
        if not monitor.has_started:
            raise cannot_start(last_line(printed))
        if monitor.exceeded:
            return CommandResult(1, f"{printed}\nsandbox: the command {monitor.exceeded}")
        return CommandResult(1 if monitor.status is None else monitor.status, printed)

    def _run_to_end(self, bwrap: BubblewrapCommand, monitor: Monitor, output: OutputLog) -> None:
        with children_on(monitor.cores):
            popen = subprocess.Popen(
                bwrap.words,
                bufsize=0,
                env=self._environment(bwrap.limits),
                stdin=monitor.sandbox_end.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=bwrap.descriptors,
                start_new_session=True,
            )
        with popen:
            throttle = Throttle(self.limits.output_mb)
            reader = threading.Thread(target=drain, args=(popen, output, throttle), daemon=True)
            reader.start()
            monitor.run()
            reader.join()

    @contextlib.contextmanager
    def _bubblewrap(self, own: MountPlan, run_limits: RunLimits) -> Iterator[BubblewrapCommand]:
        with BubblewrapCommand(run_limits) as bwrap:
            try:
                for path in (*map(Path, self.limits.mounts), *own):
                    if reason := mounts.why_not_mountable(path):
                        raise SandboxError(printable(f"the sandbox cannot mount {path}: {reason}"))
                plan = mounts.plan_mounts(self._shared, self.hidden, own)
                needs_copy = is_root() and run_limits.folder is None
                real = [path.resolve() for path in own if needs_copy]
                bwrap.mount_all(plan, list(filter(mounts.is_closed_to_others, real)))
                yield bwrap
            except OSError as error:
                raise cannot_start(str(error)) from None

    def _environment(self, run_limits: RunLimits) -> dict[str, str]:
        toolchains = [f"{folder}/bin" for folder in self.limits.mounts]
        # The JVM would size its heap by the machine's memory, and fill it before collecting.
        java = f"-XX:MaxRAM={run_limits.memory_mb}m -XX:MaxRAMPercentage=50"
        environment = {
            "PATH": ":".join((*toolchains, os.path.dirname(sys.executable), *_PATH)),
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "JAVA_TOOL_OPTIONS": f"{java} -XX:ActiveProcessorCount={self.limits.cores}",
            **dict.fromkeys((*_POOL_SIZES, "CARGO_BUILD_JOBS"), str(self.limits.cores)),
        }
        if site.ENABLE_USER_SITE:
            environment["PYTHONUSERBASE"] = site.getuserbase()
        return environment
