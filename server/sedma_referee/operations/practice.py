"""An entrant's practice, as the small tournament that it is."""

from __future__ import annotations

from sedma import Clock, Rules
from sedma.v1.tournaments_pb2 import StartPracticeRequest

from .. import house
from ..bots.arguments import builtin_name
from ..errors import InputError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..formats import Stage
from ..text import unused_name

USUAL_MATCHES = 10
MAX_MATCHES = 1000
MAX_GAME_POINTS = 25_000
"""Matches times target: this bounds the memory and disk that one request can take."""
MAX_LIMIT_MS = 60_000


def practice_event(entrant: str, request: StartPracticeRequest) -> Event:
    against = builtin_name(request.against or "greedy")
    if against is None:
        raise InputError(f"practice is against a built-in bot: {', '.join(house.NAMES)}")
    matches = request.matches or USUAL_MATCHES
    if matches % 2 or matches > MAX_MATCHES:
        raise InputError(f"practice is an even number of matches up to {MAX_MATCHES:,}")
    try:
        rules = Rules(**{field.name: value for field, value in request.rules.ListFields()})
    except ValueError as error:
        raise InputError(str(error)[:200]) from None
    if matches * rules.target > MAX_GAME_POINTS:
        raise InputError(f"in practice, matches times target may be at most {MAX_GAME_POINTS:,}")
    return Event(
        name="Practice",
        stages=(Stage("round_robin", matches),),
        entries=(
            Entry(entrant, Mode.REMOTE, entrant),
            Entry(unused_name(against, [entrant]), Mode.LAUNCHED, against),
        ),
        rules=rules,
        clock=_clock(request) if request.HasField("clock") else Clock(),
        duplicate=False,
    )


def _clock(request: StartPracticeRequest) -> Clock:
    asked = request.clock
    limits = (asked.move_time_ms, asked.bank_ms, asked.increment_ms, asked.margin_ms)
    if asked.unlimited or max(limits) > MAX_LIMIT_MS or not (asked.move_time_ms or asked.bank_ms):
        raise InputError("practice needs a move time or a bank, and no limit above a minute")
    return Clock(*limits)
