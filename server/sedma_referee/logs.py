"""The referee's own log, on standard error: sentences for a terminal, or JSON lines."""

import io
import logging
import sys
from functools import partial
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict, FilteringBoundLogger, Processor

from .text import printable

log: FilteringBoundLogger = structlog.get_logger()

_ROUTINE = ("debug", "info")
_FOR_PROGRAMS = ("level", "event", "timestamp", "output", "exception")


class _LossyFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data) or len(data)
        except OSError:
            return len(data)


def without_write_errors(stream: TextIO) -> TextIO:
    """The same file or pipe, dropping what it cannot take: a full disk must not stop play."""
    if stream not in (sys.__stdout__, sys.__stderr__) or stream.isatty():
        return stream
    file = io.BufferedWriter(_LossyFile(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(file, stream.encoding, stream.errors, line_buffering=True)


def configure_logs(level: str = "warning", as_json: bool = False) -> None:
    sys.stderr = without_write_errors(sys.stderr)
    # A log that tells more than warnings is one that is read later, so it gives the times.
    for_people = partial(_for_people, level in _ROUTINE)
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer() if as_json else for_people,
    ]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(getattr(logging, level.upper())),
        # Looked up for each line, because a progress bar stands in for sys.stderr while it shows.
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )


def _for_people(is_timed: bool, _logger: Any, level: str, event: EventDict) -> str:
    lines = [printable(f"{level}: {event['event']}")]
    lines += [
        printable(f"    {key}: {value}")
        for key, value in event.items()
        if key not in _FOR_PROGRAMS and value not in ("", None)
    ]
    if level in _ROUTINE:
        lines = ["  ".join(map(str.strip, lines))]
    if is_timed:
        lines[0] = f"{event['timestamp'][:19]}Z  {lines[0]}"
    for block in (event.get("output"), event.get("exception")):
        lines += [f"    | {printable(line)}" for line in (block or "").splitlines()]
    return "\n".join(lines)
