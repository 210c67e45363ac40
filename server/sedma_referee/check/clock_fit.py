"""Whether a bot that was checked under one clock can keep to another.

The store has a check's report only as text, so its times are read back from that.
"""

from __future__ import annotations

import re

from sedma import Clock

from ..text import format_duration

_UNIT_MS = {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000}
_TIME = r"([\d.]+ (?:ms|s|min|h))\b"
_SLOWEST = re.compile(rf"^Think time over .*, slowest {_TIME}", re.MULTILINE)
_MOST = re.compile(rf"^Nine turns in ten took at most {_TIME}", re.MULTILINE)


def clock_warning(report: str, clock: Clock, turns: float) -> str:
    """A clause about the bot if it may lose on time in a match in which a seat has `turns`."""
    if clock.unlimited:
        return ""
    if not (slowest := _SLOWEST.search(report)):
        usual = Clock()
        if clock.move_time_ms >= usual.move_time_ms and clock.bank_ms >= usual.bank_ms:
            return ""
        return f"may lose on time: its check timed nothing, and the event gives {describe(clock)}"

    free_ms = clock.move_time_ms + clock.margin_ms
    most = _MOST.search(report) or slowest  # Reports of earlier releases lack it.
    # Each time, how often a match may see it, and what it was the time of.
    paces = [(most[1], turns, "its slower turns"), (slowest[1], 1, "its slowest turn")]
    for time, times, what in paces:
        number, unit = time.split()
        over_ms = float(number) * _UNIT_MS[unit] - free_ms
        if over_ms + (times - 1) * max(over_ms - clock.increment_ms, 0) > clock.bank_ms:
            return (
                f"may lose on time: {what} took {time} in its check, "
                f"and the event gives {describe(clock)}"
            )
    return ""


def describe(clock: Clock) -> str:
    move_time, bank = (format_duration(ms / 1000) for ms in (clock.move_time_ms, clock.bank_ms))
    return f"{move_time} a turn, with a bank of {bank}"
