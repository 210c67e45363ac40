"""A bot's process in its sandbox."""

from __future__ import annotations

import re
import signal
import subprocess
from pathlib import Path

from ...text import describe_status, last_line
from ..output import OutputLog, Throttle
from ..pipes import Pipes
from ..processes import Process, drain
from .limits import SandboxError
from .monitor import NOT_FOUND, Monitor

_PROC = Path("/proc")
_SIGNALLED = 128
_KILLED = _SIGNALLED + 9


class SandboxedProcess(Process):
    is_sandboxed = True

    def __init__(
        self,
        popen: subprocess.Popen[bytes],
        mark: str,
        output: OutputLog,
        pipes: Pipes | None,
        monitor: Monitor,
        throttle: Throttle,
    ) -> None:
        self._throttle = throttle
        self._monitor = monitor
        self._failure = ""
        self._earlier_oom_kills = _oom_kills()
        super().__init__(popen, mark, output, pipes)

    def pause(self) -> None:
        self._monitor.pause()

    def resume(self) -> None:
        self._monitor.resume()

    def exceeded_limit(self) -> str | None:
        """Raises SandboxError if it was the sandbox that failed, which is no fault of the bot's."""
        if self._failure or (self.exited.is_set() and not self._monitor.has_started):
            raise cannot_start(self._failure or last_line(self.output.last_lines()))
        was_killed = self.exited.is_set() and self._monitor.status in (None, _KILLED)
        if was_killed and self._monitor.exceeded is None and _oom_kills() > self._earlier_oom_kills:
            raise SandboxError("this machine ran out of memory, and ended a bot within its limit")
        return self._monitor.exceeded

    def at_hard_limit(self) -> str | None:
        return self._monitor.at_hard_limit()

    def ending(self) -> str:
        status = self._monitor.status
        if status is None:
            return describe_status(-signal.SIGKILL)
        if status == NOT_FOUND:
            return f"{describe_status(status)} (a program or library is not in the sandbox)"
        is_signal = _SIGNALLED < status < _SIGNALLED + signal.SIGRTMIN
        return describe_status(_SIGNALLED - status if is_signal else status)

    def kill(self) -> None:
        self._monitor.kill()
        super().kill()

    def _wait(self) -> None:
        try:
            self._monitor.run()
        except OSError as error:
            self._failure = str(error)
        self.popen.wait()
        # The sandbox is always killed, however the command in it ended.
        if self._monitor.status is not None:
            self.popen.returncode = self._monitor.status
        super()._wait()

    def _drain(self) -> None:
        drain(self.popen, self.output, self._throttle)
        # The sandbox's first process holds the pipe open, and is the last to go.
        self._monitor.give_up_cores()
        self._signal(self.drained)


def cannot_start(complaint: str) -> SandboxError:
    """The error for bubblewrap's last line of output, with what to do about it."""
    advice = "see docs/reference/sandbox.md"
    if "Unknown option" in complaint:
        advice = "it needs bubblewrap 0.8 or later"
    elif _read_proc("sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
        advice = (
            "AppArmor restricts user namespaces here, so give bwrap a profile that allows "
            "`userns`, as docs/reference/sandbox.md shows"
        )
    elif any(sign in complaint for sign in ("namespace", "uid map", "not permitted")):
        advice = (
            "it needs user namespaces: set the sysctl user.max_user_namespaces above 0 and, where "
            "it exists, kernel.unprivileged_userns_clone to 1. A container must be privileged"
        )
    return SandboxError(f"the sandbox cannot start ({complaint or 'no reason given'}); {advice}")


def _oom_kills() -> int:
    """How many processes the kernel has ended for want of memory."""
    found = re.search(r"(?m)^oom_kill (\d+)", _read_proc("vmstat"))
    return int(found[1]) if found else 0


def _read_proc(name: str) -> str:
    try:
        return (_PROC / name).read_text().strip()
    except OSError:
        return ""
