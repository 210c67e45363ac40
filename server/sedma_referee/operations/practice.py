"""An entrant's practice, which is a small tournament against a built-in bot."""

from time import monotonic

from sedma import Clock, Rules
from sedma.v1.tournaments_pb2 import StartPracticeRequest, StartPracticeResponse

from .. import house
from ..arena.rate_limit import RateLimit
from ..bots.arguments import builtin_name
from ..errors import BusyError, InputError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..formats import Stage
from ..store import Connection, tournaments
from ..store.tournaments import Kind, State
from ..text import unused_name
from .access import Caller
from .tournaments import TournamentOperations

MAX_PRACTICES_A_MINUTE = 30
USUAL_MATCHES = 10
MAX_MATCHES = 1000
MAX_GAME_POINTS = 25_000
"""Matches times target: this bounds the memory and disk that one request can take."""
MAX_LIMIT_MS = 60_000


class PracticeOperations:
    def __init__(self, tournament_operations: TournamentOperations) -> None:
        self._tournaments = tournament_operations
        self._rate = RateLimit(MAX_PRACTICES_A_MINUTE, 60)

    async def start_practice(
        self, caller: Caller, request: StartPracticeRequest
    ) -> StartPracticeResponse:
        event = _practice_event(caller.name, request)
        if not self._rate.allows(caller.name, monotonic()):
            raise BusyError(f"an entrant may ask for {MAX_PRACTICES_A_MINUTE} practices a minute")

        def replace_earlier(connection: Connection, id_: str) -> None:
            for row in tournaments.latest(
                connection, kinds=[Kind.PRACTICE], state=State.RUNNING, seen_by=caller.name
            ):
                tournaments.set_state(connection, row, State.CANCELLED)
            self._tournaments.start(connection, id_)

        practice = await self._tournaments.create(caller, event, request, replace_earlier)
        return StartPracticeResponse(tournament=practice)


def _practice_event(entrant: str, request: StartPracticeRequest) -> Event:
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
