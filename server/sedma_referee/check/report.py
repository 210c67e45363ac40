"""What a check found, as text and as JSON."""

from __future__ import annotations

import enum
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from textwrap import dedent
from typing import Any

from sedma import Clock

from ..arena import MAX_TABLES
from ..text import count, format_duration, printable
from . import advice

_INDENT = " " * 9
# A tournament's machine is busier, and its positions harder, than the few of a check.
_SAFE_SHARE = 0.5


class StepStatus(enum.StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Step:
    name: str
    outcome: StepStatus
    detail: str = ""
    fix: str = ""
    position: str = ""
    """The turn on which it failed, if it failed on one."""
    output: str = ""
    """The last lines that the bot had written when it failed."""

    def lines(self) -> list[str]:
        mark = "FAILED" if self.outcome is StepStatus.FAILED else self.outcome
        lines = [f"{mark:8} {self.name}{': ' * bool(self.detail)}{self.detail}"]
        if self.position:
            lines.append(f"{_INDENT}The turn: {self.position}")
        if self.fix:
            lines.append(f"{_INDENT}To fix it: {self.fix}")
        if self.output:
            lines.append(f"{_INDENT}Its last output:")
            lines += [f"{_INDENT}| {line}" for line in self.output.expandtabs().split("\n")]
        return list(map(printable, lines))


@dataclass(frozen=True)
class ThinkTimes:
    """Of the turns that came one to a frame, and then of the frames of several tables."""

    turns: int = 0
    median_ms: float = 0.0
    slowest_ms: float = 0.0
    tables: int = 0
    slowest_frame_ms: float = 0.0
    p90_ms: float = 0.0
    """Nine single turns in ten took no longer."""

    @classmethod
    def of(cls, single_us: Sequence[int], tables: int, frames_us: Sequence[int]) -> ThinkTimes:
        return cls(
            turns=len(single_us),
            median_ms=statistics.median_low(single_us or [0]) / 1000,
            slowest_ms=max(single_us, default=0) / 1000,
            tables=tables,
            slowest_frame_ms=max(frames_us, default=0) / 1000,
            p90_ms=sorted(single_us or [0])[len(single_us) * 9 // 10] / 1000,
        )

    def safe_tables(self, clock: Clock) -> int | None:
        """How many turns fit in a frame with time to spare. None if nothing was timed."""
        turn_ms = self.slowest_frame_ms / self.tables if self.tables else self.slowest_ms
        if not turn_ms:
            return None
        return max(1, min(MAX_TABLES, int(clock.move_time_ms * _SAFE_SHARE / turn_ms)))


@dataclass(frozen=True)
class Report:
    bot: str
    steps: tuple[Step, ...]
    clock: Clock
    think: ThinkTimes
    claimed_max_tables: int | None
    """None if the bot never said hello."""
    is_stdio: bool

    @classmethod
    def of_failed_build(cls, bot: str, problem: str, clock: Clock, is_stdio: bool) -> Report:
        detail, _, output = problem.partition("\n")
        failed = Step("build", StepStatus.FAILED, detail, advice.BUILD, output=dedent(output))
        skipped = (Step(name, StepStatus.SKIPPED) for name in advice.FOR_STEP)
        return cls(bot, (failed, *skipped), clock, ThinkTimes(), None, is_stdio)

    @property
    def failures(self) -> list[Step]:
        return [step for step in self.steps if step.outcome is StepStatus.FAILED]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def safe_max_tables(self) -> int | None:
        return self.think.safe_tables(self.clock)

    def lines(self) -> list[str]:
        """The whole report, safe for a terminal."""
        return [*(line for step in self.steps for line in step.lines()), "", *self.summary()]

    def summary(self) -> list[str]:
        """What follows the steps."""
        failed = "; ".join(step.name for step in self.failures)
        verdict = f"failed at: {failed}" if failed else "passed"
        return [*self._timing(), printable(f"{self.bot} {verdict}.")]

    def to_json(self) -> dict[str, Any]:
        return {
            "bot": self.bot,
            "passed": self.passed,
            "steps": [asdict(step) for step in self.steps],
            "clock": asdict(self.clock),
            "think": asdict(self.think),
            "claimed_max_tables": self.claimed_max_tables,
            "safe_max_tables": self.safe_max_tables,
        }

    def _timing(self) -> list[str]:
        think, clock, safe = self.think, self.clock, self.safe_max_tables
        if safe is None:
            return []
        # `clock_fit.clock_warning` reads these times back from stored reports.
        lines = [
            f"Think time over {count(think.turns, 'turn')}: median {_time(think.median_ms)}, "
            f"slowest {_time(think.slowest_ms)}. The limit is {_time(clock.move_time_ms)} a turn, "
            f"with a bank of {_time(clock.bank_ms)} for each match.",
            f"Nine turns in ten took at most {_time(think.p90_ms)}.",
        ]
        if think.tables:
            lines.append(
                f"Slowest frame at {think.tables} tables: {_time(think.slowest_frame_ms)}."
            )
        if max(think.slowest_ms, think.slowest_frame_ms) > clock.move_time_ms + clock.margin_ms:
            lines.append("It went over the move time. A long match may empty its bank.")
        if self.is_stdio:
            return [*lines, "A stdio program plays one table at a time."]
        claim = f"It claims max_tables {self.claimed_max_tables}"
        return [*lines, f"{claim}; up to {safe} turns fit in a frame on this machine."]


def _time(milliseconds: float) -> str:
    return format_duration(milliseconds / 1000)
