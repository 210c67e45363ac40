"""Starting a bot's process, and making sure that it ends with everything it started."""

from __future__ import annotations

import asyncio
import contextlib
import errno
import itertools
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from ..bots.commands import for_this_system
from ..bots.program import Program
from ..errors import SedmaError
from ..text import describe_status
from . import warden
from .cores import children_on, machine_cores
from .output import CHUNK_BYTES, OutputLog, Throttle
from .pipes import Pipes

_DETACHED: dict[str, Any] = {"start_new_session": True}
_AS_BOT = _DETACHED
if sys.platform == "win32":
    from .windows_job import CREATE_SUSPENDED, WindowsJob

    _DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    _AS_BOT = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED}
_CATCH_UP_MS = 10
# A socket's whole path must fit in about 100 bytes, and every kit must read it in an address.
_FIT_FOR_A_SOCKET = re.compile(r"[\w./-]{1,59}", re.ASCII)
_HOST_ERRORS = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC)


class CannotExecuteError(Exception):
    """The bot's command is at fault, not the machine."""


class Process:
    """A running bot. Threads wait for it and read from it, which works on every platform."""

    is_sandboxed = False
    """If so, it may be resumed only while a slot is held for it."""

    def __init__(
        self, popen: subprocess.Popen[bytes], mark: str, output: OutputLog, pipes: Pipes | None
    ) -> None:
        self.popen = popen
        self.pipes = pipes
        self.mark = mark
        self.output = output
        self._loop = asyncio.get_running_loop()
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        for work in (self._wait, self._drain):
            threading.Thread(target=work, daemon=True).start()

    def pause(self) -> None:
        """The bot has no turn to think about. A trusted program is left running all the same."""

    def resume(self) -> None:
        """The bot is about to be sent a frame."""

    def exceeded_limit(self) -> str | None:
        """The limit that ended the process, as a clause. A trusted program has none."""
        return None

    def at_hard_limit(self) -> str | None:
        """A limit that the process is over although it still runs, as a clause."""
        return None

    def ending(self) -> str:
        """How the process ended, as a clause."""
        return describe_status(self.popen.returncode)

    def catch_up(self) -> None:
        """Let what it printed before its last answer reach the log, if that is quickly done."""
        if sys.platform == "win32":
            return
        with contextlib.suppress(ValueError):  # The pipe has been read to its end, and closed.
            pipe = select.poll()
            pipe.register(_log_pipe(self.popen), select.POLLIN)
            for _ in range(_CATCH_UP_MS):
                was_empty = not pipe.poll(0)
                time.sleep(0.001)
                if was_empty:
                    return

    def kill(self) -> None:
        warden.kill_group(self.popen.pid)
        self.popen.kill()

    def _wait(self) -> None:
        self.popen.wait()
        self._signal(self.exited)

    def _drain(self) -> None:
        drain(self.popen, self.output)
        self._signal(self.drained)

    def _signal(self, event: asyncio.Event) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            self._loop.call_soon_threadsafe(event.set)


class Launcher:
    """Starts bots under a warden. `scratch` is a private folder that goes when the referee does."""

    def __init__(self) -> None:
        is_fit = sys.platform == "win32" or _FIT_FOR_A_SOCKET.fullmatch(tempfile.gettempdir())
        parent = None if is_fit else "/tmp"
        self.scratch = Path(tempfile.mkdtemp(prefix="sedma-", dir=parent))
        self._mark = warden.new_mark()
        self._numbers = itertools.count()
        self._running: set[Process] = set()
        self._job_closers: dict[str, Callable[[], None]] = {}
        self._unswept: list[str] = []
        self._sweeping = asyncio.Lock()
        self._warden = subprocess.Popen(
            [sys.executable, "-P", warden.__file__, self._mark, self.scratch],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=_inherited(),
            **_DETACHED,
        )

    def start(self, program: Program, variables: Mapping[str, str], output: OutputLog) -> Process:
        """Start a trusted program, with `variables` added to the referee's environment."""
        environment = {"PYTHONUNBUFFERED": "1", **_inherited(), **variables}
        if sys.platform == "win32":
            program = program.with_bridge()  # The event loop there cannot watch a pipe.
        with self.pipes_for(program, environment) as pipes, children_on(machine_cores()):
            ends = {"stdin": pipes.stdin, "stdout": pipes.stdout} if pipes else {}
            popen, mark = self.spawn(program.command, program.folder, environment, **ends)
        if pipes is not None:
            pipes.close_end(pipes.stdout)
        return self.adopt(Process(popen, mark, output, pipes))

    @contextlib.contextmanager
    def pipes_for(
        self, program: Program, environment: dict[str, str], *, named: bool = False
    ) -> Iterator[Pipes | None]:
        """Make a stdio program's pipes, which are closed if the block fails to start it."""
        if not program.is_stdio:
            yield None
            return
        # It needs no token, and a missing flush must show here as it would on a server.
        for name in ("SEDMA_ADDRESS", "SEDMA_TOKEN", "PYTHONUNBUFFERED"):
            environment.pop(name, None)
        try:
            pipes = Pipes(self.scratch if named else None)
        except OSError as error:
            raise _cannot_start(error) from None
        try:
            yield pipes
        except BaseException:
            pipes.close()
            raise

    def spawn(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        stdin: int = subprocess.DEVNULL,
        stdout: int = subprocess.PIPE,
        stderr: int = subprocess.PIPE,
        **extra: Any,
    ) -> tuple[subprocess.Popen[bytes], str]:
        mark = warden.bot_mark(self._mark, next(self._numbers))
        command, environment = for_this_system(command, environment)
        try:
            popen = subprocess.Popen(
                command,
                bufsize=0,
                cwd=folder,
                env={**environment, warden.MARK: mark},
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.STDOUT if stdout == stderr else stderr,
                **_AS_BOT,
                **extra,
            )
        except OSError as error:
            if error.errno in _HOST_ERRORS:
                raise _cannot_start(error) from None
            raise CannotExecuteError(error.strerror or str(error)) from None
        if sys.platform == "win32":
            try:
                self._job_closers[mark] = WindowsJob(popen.pid).close
            except OSError as error:
                popen.kill()
                raise _cannot_start(error) from None
        warden.brand(popen.pid, mark)
        self._tell_warden(f"+{popen.pid}")
        return popen, mark

    def adopt(self, process: Process) -> Process:
        self._running.add(process)
        return process

    async def stop(self, process: Process, grace_s: float = 0.0) -> None:
        """Give a process `grace_s` to exit, then kill it and all that it started."""
        try:
            await wait_briefly(process.exited, grace_s)
        finally:
            self._kill(process)
        async with self._sweeping:
            # One sweep serves all the processes that were killed while the last one ran.
            if marks := tuple(self._unswept):
                self._unswept.clear()
                await asyncio.to_thread(warden.kill_marked, marks)
        await wait_briefly(process.drained, 1.0)

    def close(self) -> None:
        for process in list(self._running):
            self._kill(process)
        while self._job_closers:
            self._job_closers.popitem()[1]()
        warden.kill_marked((self._mark,))
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._tell_warden("done")
        self._warden.communicate()

    def _kill(self, process: Process) -> None:
        if process in self._running:
            self._running.remove(process)
            process.kill()
            if close_job := self._job_closers.pop(process.mark, None):
                close_job()
            if process.pipes is not None:
                process.pipes.close()
            self._tell_warden(f"-{process.popen.pid}")
            self._unswept.append(process.mark)

    def _tell_warden(self, line: str) -> None:
        assert self._warden.stdin is not None
        with contextlib.suppress(OSError):
            self._warden.stdin.write(f"{line}\n".encode())


def _cannot_start(error: OSError) -> SedmaError:
    return SedmaError(f"this machine cannot start another bot: {error}")


def _log_pipe(popen: subprocess.Popen[bytes]) -> IO[bytes]:
    pipe = popen.stdout or popen.stderr
    assert pipe is not None
    return pipe


def drain(
    popen: subprocess.Popen[bytes], output: OutputLog, throttle: Throttle | None = None
) -> None:
    """Copy what a process writes until it, and all that it started, have ended."""
    with _log_pipe(popen) as pipe:
        while chunk := pipe.read(CHUNK_BYTES):
            output.write(chunk)
            if throttle is not None and (rest_s := throttle.rest_s(time.monotonic())):
                time.sleep(rest_s)


async def wait_briefly(event: asyncio.Event, seconds: float) -> bool:
    """Wait for `event`, but no longer than `seconds`. Says whether it happened."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def _inherited() -> dict[str, str]:
    """The referee's environment without its own settings, one of which may be an admin's token."""
    return {key: value for key, value in os.environ.items() if not key.startswith("SEDMA_")}
