"""The referee's own log, on standard error: sentences for a terminal, or JSON lines."""

from __future__ import annotations

import logging
import sys
from typing import TYPE_CHECKING, Any

import structlog

from .text import printable

if TYPE_CHECKING:
    from structlog.typing import EventDict, Processor

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

_FOR_PROGRAMS = ("level", "event", "timestamp", "output", "exception")


def configure_logs(level: str = "warning", as_json: bool = False) -> None:
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer() if as_json else _for_people,
    ]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(getattr(logging, level.upper())),
        # Looked up for each line, because a progress bar stands in for sys.stderr while it shows.
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )


def _for_people(_logger: Any, level: str, event: EventDict) -> str:
    lines = [printable(f"{level}: {event['event']}")]
    lines += [
        printable(f"    {key}: {value}")
        for key, value in event.items()
        if key not in _FOR_PROGRAMS and value not in ("", None)
    ]
    if level in ("debug", "info"):
        lines = ["  ".join([event["timestamp"][11:19], *map(str.strip, lines)])]
    for block in (event.get("output"), event.get("exception")):
        lines += [f"    | {printable(line)}" for line in (block or "").splitlines()]
    return "\n".join(lines)
