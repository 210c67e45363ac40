"""The operations that create, start, pause, resume and cancel a server's tournaments."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sedma.v1 import tournaments_pb2 as pb

from ..bots.arguments import name_bot
from ..director import dry_run
from ..director.local_tournaments import new_secret
from ..director.rulings import change_state
from ..director.tournament import asked_event, stored_event
from ..errors import ConflictError, InputError, OpenExtensionError
from ..events.event import Event
from ..events.event_file import parse_event
from ..formats import StageError, check_stages
from ..store import Connection, tournaments
from ..store.origins import RequestOrigin
from ..store.tournaments import Kind, State
from ..text import slug
from .access import Caller
from .participants import Participants, clock_warnings, extension_warnings
from .results import ResultOperations
from .rulings import RulingOperations
from .runner import TournamentRunner

MAX_REQUEST_ID_CHARACTERS = 128


class TournamentOperations:
    def __init__(
        self, reader: ResultOperations, runner: TournamentRunner, participants: Participants
    ) -> None:
        self.rulings = RulingOperations(reader, runner.follow)
        self._database = reader.database
        self._runner = runner
        self._participants = participants

    async def create_tournament(
        self, caller: Caller, request: pb.CreateTournamentRequest
    ) -> pb.CreateTournamentResponse:
        event = await _read_event(request.event, request.file_name)
        start = partial(self.start, respects_extensions=request.respect_extensions)
        request.respect_extensions = False  # With or without it, a repeat is the same request.
        made = await self.create(caller, event, request, start if request.start else None)
        # This is for whoever creates it, and so is not stored for the pages.
        if warning := await self._database.read(tournaments.namesake_warning, made.id):
            made.warnings.append(warning)
        made.warnings.extend(await self._database.read(_open_extensions, made.id))
        return pb.CreateTournamentResponse(tournament=made)

    async def dry_run(self, caller: Caller, request: pb.DryRunRequest) -> pb.DryRunResponse:
        asked = await _read_event(request.event, request.file_name)
        event, left_out = await self._database.read(self._participants.resolve, asked)
        _require_enough_entrants(event)
        arena = self._runner.arena
        bots = list((await self._participants.bots(event.entries)).values())
        logs = self._database.folder / "logs" / "dry-run"
        problems = await dry_run.start_each(arena, event, bots, logs)
        remote = [bot for bot in bots if bot.program is None]
        id_ = await self._database.read(tournaments.next_id, slug(event.name, "event"), Kind.SERVED)
        for bot in remote:
            if not arena.lobby.is_online(bot.account, id_):
                others = ", ".join(arena.lobby.presence(bot.account).purposes)
                elsewhere = f"is connected only for {others}, and this will be {id_}"
                problems[bot.name] = elsewhere if others else "is not connected"
        at_once = max((self._runner.cluster or arena).concurrency, len(remote) // 2)
        warnings = await self._database.read(clock_warnings, event)
        warnings += await self._database.read(extension_warnings, asked)
        return dry_run.report(event, problems | left_out, at_once, warnings)

    async def start_tournament(
        self, caller: Caller, request: pb.StartTournamentRequest
    ) -> pb.StartTournamentResponse:
        start = partial(self.start, respects_extensions=request.respect_extensions)
        after = await self.rulings.apply(caller, request.id, start)
        after.warnings.extend(await self._database.read(_open_extensions, after.id))
        return pb.StartTournamentResponse(tournament=after)

    async def pause_tournament(
        self, caller: Caller, request: pb.PauseTournamentRequest
    ) -> pb.PauseTournamentResponse:
        after = await self.rulings.apply(caller, request.id, change_state, "pause")
        self._runner.wind_down(after.id)
        return pb.PauseTournamentResponse(tournament=after)

    async def resume_tournament(
        self, caller: Caller, request: pb.ResumeTournamentRequest
    ) -> pb.ResumeTournamentResponse:
        after = await self.rulings.apply(caller, request.id, change_state, "resume")
        return pb.ResumeTournamentResponse(tournament=after)

    async def cancel_tournament(
        self, caller: Caller, request: pb.CancelTournamentRequest
    ) -> pb.CancelTournamentResponse:
        after = await self.rulings.apply(caller, request.id, change_state, "cancel")
        return pb.CancelTournamentResponse(tournament=after)

    async def create(
        self,
        caller: Caller,
        event: Event,
        request: pb.CreateTournamentRequest | pb.StartPracticeRequest,
        if_new: Callable[[Connection, str], None] | None,
    ) -> pb.Tournament:
        """Store a tournament and call `if_new` with its id, unless the request is a retry."""
        if len(request.request_id) > MAX_REQUEST_ID_CHARACTERS:
            raise InputError(f"a request id has at most {MAX_REQUEST_ID_CHARACTERS} characters")
        request_id = f"{caller.name}\n{request.request_id}" if request.request_id else None
        digest = hashlib.sha256(request.SerializeToString(deterministic=True)).hexdigest()

        def store(connection: Connection) -> str:
            if request_id and (earlier := tournaments.by_request(connection, request_id)):
                if earlier.origin_as(RequestOrigin).request == digest:
                    return earlier.id
                raise InputError(f"this request id was used for another request, for {earlier.id}")
            resolved, left_out = self._participants.resolve(connection, event)
            warnings = _warnings(left_out)
            row = tournaments.create(
                connection,
                Kind.PRACTICE if caller.name else slug(event.name, "event"),
                name=event.name,
                kind=Kind.PRACTICE if caller.name else Kind.SERVED,
                event=resolved.to_json(),
                secret=new_secret(event),
                same_decks=event.same_decks,
                origin=RequestOrigin(request=digest, asked=event.to_json(), warnings=warnings),
                owner=caller.name,
                request_id=request_id,
            )
            if if_new:
                if_new(connection, row.id)
            return row.id

        return await self.rulings.after_change(caller, await self._database.write(store))

    def start(self, connection: Connection, id_: str, *, respects_extensions: bool = False) -> None:
        row = tournaments.get(connection, id_)
        if row.state == State.PREPARED:
            asked = asked_event(row)
            if asked.format.has_open_entry:
                asked = replace(asked, everyone=None)  # They join as they come.
            event, left_out = self._participants.resolve(connection, asked, is_final=True)
            _require_enough_entrants(event)
            if respects_extensions and (extensions := _open_extensions(connection, id_)):
                raise OpenExtensionError("\n".join(extensions))
            event = replace(event, everyone=stored_event(row).everyone)
            origin = replace(
                row.origin_as(RequestOrigin),
                warnings=_warnings(left_out),
                limits=self._participants.sandbox_limits(event),
            )
            tournaments.update(connection, row.seq, event=event.to_json(), origin=origin)
        change_state(connection, id_, "start")


async def _read_event(text: str, file_name: str) -> Event:
    event = await asyncio.to_thread(parse_event, text, file_name[:200] or "event", name_bot)
    if event.seed is not None and not event.testing:
        raise InputError(
            "whoever knows the seed knows the cards, so a server takes one only with testing = true"
        )
    return event


def _require_enough_entrants(event: Event) -> None:
    try:
        check_stages(event.stages, event.names, event.rules.players)
    except StageError as error:
        raise ConflictError(f"with the entrants that there are now, {error.message}") from None
    if event.pass_mark and event.pass_mark.opponent not in event.names:
        raise ConflictError(
            f"{event.pass_mark.opponent}, the opponent of the pass mark, has no upload to play with"
        )


def _open_extensions(connection: Connection, id_: str) -> list[str]:
    """These warnings are never stored: the pages would show everyone who has an extension."""
    asked = asked_event(tournaments.get(connection, id_))
    return [f"{name} {clause}." for name, clause in extension_warnings(connection, asked)]


def _warnings(left_out: dict[str, str]) -> tuple[str, ...]:
    """Group the names by reason, or many absentees would push the standings off the screen."""
    warnings = []
    for why in dict.fromkeys(left_out.values()):
        names = [name for name in left_out if left_out[name] == why]
        verdict = "is left out: it" if len(names) == 1 else "are left out: each"
        warnings.append(f"{', '.join(names)} {verdict} {why}.")
    return tuple(warnings)
