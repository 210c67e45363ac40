"""An entrant's practice, which is a small tournament against a built-in bot."""

import asyncio
from dataclasses import replace
from time import monotonic

from sedma import Clock, Rules
from sedma.v1.tournaments_pb2 import StartPracticeRequest, StartPracticeResponse

from .. import house
from ..arena.rate_limit import RateLimit
from ..bots.arguments import builtin_name
from ..director.log_folders import remove_logs
from ..errors import BusyError, ConflictError, InputError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..formats import Stage
from ..store import Connection, Database, submissions, tournaments
from ..store.tournaments import Kind, State
from ..submissions.check_queue import CheckTimes
from ..text import unused_name
from .access import Caller
from .own_results import LATEST_PRACTICES
from .tournaments import TournamentOperations

MAX_PRACTICES_A_MINUTE = 30
USUAL_MATCHES = 10
MAX_MATCHES = 1000
MAX_HOSTED_MATCHES = 100
MAX_GAME_POINTS = 25_000
"""Matches times target: this bounds the memory and disk that one request can take."""
MAX_LIMIT_MS = 60_000


class PracticeOperations:
    def __init__(
        self, database: Database, tournament_operations: TournamentOperations, times: CheckTimes
    ) -> None:
        self._database, self._check_times = database, times
        self._tournaments = tournament_operations
        self._rate = RateLimit(MAX_PRACTICES_A_MINUTE, 60)

    async def start_practice(
        self, caller: Caller, request: StartPracticeRequest
    ) -> StartPracticeResponse:
        event = _practice_event(caller.name, request)
        if request.hosted:
            event = await self._with_upload(event, request)
        if not self._rate.allows(caller.name, monotonic()):
            raise BusyError(f"an entrant may ask for {MAX_PRACTICES_A_MINUTE} practices a minute")

        def replace_earlier(connection: Connection, id_: str) -> None:
            for row in tournaments.latest(
                connection, kinds=[Kind.PRACTICE], state=State.RUNNING, seen_by=caller.name
            ):
                tournaments.set_state(connection, row, State.CANCELLED)
            self._tournaments.start(connection, id_)

        practice = await self._tournaments.create(caller, event, request, replace_earlier)
        await self._remove_old_logs(caller.name)
        return StartPracticeResponse(tournament=practice)

    async def _with_upload(self, event: Event, request: StartPracticeRequest) -> Event:
        # An upload thinks on the server's own cores, so the organiser's clock bounds it.
        if request.HasField("clock") or request.matches > MAX_HOSTED_MATCHES:
            raise InputError(
                f"an upload practises for at most {MAX_HOSTED_MATCHES} matches, "
                "and with the clock of its check"
            )
        own, opponent = event.entries
        if own.source not in await self._database.read(submissions.current):
            raise ConflictError("none of your uploads has passed its check yet")
        entries, times = (replace(own, mode=Mode.HOSTED), opponent), self._check_times
        return replace(event, entries=entries, clock=times.clock, startup_ms=times.startup_ms)

    async def _remove_old_logs(self, entrant: str) -> None:
        rows = await self._database.read(
            tournaments.latest, kinds=[Kind.PRACTICE], seen_by=entrant, limit=2 * LATEST_PRACTICES
        )
        for row in rows[LATEST_PRACTICES:]:
            await asyncio.to_thread(remove_logs, self._database.folder, row.id)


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
