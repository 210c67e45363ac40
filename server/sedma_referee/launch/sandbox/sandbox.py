"""The sandbox as the rest of the referee uses it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..building import Outcome
from ..output import OutputLog
from ..processes import Launcher, Process
from ..program import Program
from .limits import Limits, SandboxError


class Sandbox:
    def __init__(self, limits: Limits, hidden: Iterable[Path | str] = ()) -> None:
        self.limits = limits

    def self_test(self) -> None:
        raise SandboxError("the sandbox is not available")

    def run_build(self, command: Sequence[str], folder: Path) -> Outcome:
        raise SandboxError("the sandbox is not available")

    def start(
        self, launcher: Launcher, program: Program, socket: Path, token: str, output: OutputLog
    ) -> Process:
        raise SandboxError("the sandbox is not available")
