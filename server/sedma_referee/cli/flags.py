"""Turning the text of flags into rules, clocks and durations."""

from dataclasses import replace

from sedma import Clock, Rules

from ..errors import InputError
from ..events.event import STARTUP_MS
from ..events.toml_file import spelling
from ..text import parse_duration_ms


def rules_from(
    base: Rules, players: int | None, target: int | None, turning: str | None, sevens: str | None
) -> Rules:
    try:
        return Rules(
            base.players if players is None else players,
            base.target if target is None else target,
            base.turning if turning is None else spelling(turning),
            base.sevens if sevens is None else spelling(sevens),
        )
    except ValueError as error:
        raise InputError(f"--{error}") from None


def clock_from(
    base: Clock,
    move_time: str | None,
    bank: str | None,
    increment: str | None,
    margin: str | None,
    prefix: str = "--",
) -> Clock:
    """Change `base` by the flags that were given. Their names begin with `prefix`."""
    clock = replace(
        base,
        move_time_ms=duration_ms(f"{prefix}move-time", move_time, base.move_time_ms),
        bank_ms=duration_ms(f"{prefix}bank", bank, base.bank_ms),
        increment_ms=duration_ms(f"{prefix}increment", increment, base.increment_ms),
        margin_ms=duration_ms(f"{prefix}margin", margin, base.margin_ms),
    )
    if not clock.move_time_ms and not clock.bank_ms:
        raise InputError(f"{prefix}move-time and {prefix}bank are both 0: no bot could move")
    return clock


def startup_from(text: str | None, flag: str = "--startup-time", base: int = STARTUP_MS) -> int:
    if startup_ms := duration_ms(flag, text, base):
        return startup_ms
    raise InputError(f"{flag} must be more than 0")


def duration_ms(flag: str, text: str | None, otherwise: int) -> int:
    try:
        return otherwise if text is None else parse_duration_ms(text)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None
