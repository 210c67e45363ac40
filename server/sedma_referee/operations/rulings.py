"""Voiding pairings and disqualifying entrants. `access.ALLOWED` keeps both for the organiser."""

import asyncio
import inspect
from collections.abc import Callable

from sedma.v1 import tournaments_pb2 as pb

from ..director.rulings import change_state, disqualify, void
from ..errors import ConflictError, RoleError
from ..logs import log
from ..store import Connection, tournaments
from ..store.tournaments import Kind, State
from . import audit
from .access import Caller, Role
from .results import ResultOperations


class ServedError(ConflictError):
    """The tournament is a server's, and the server must hear of a ruling on it."""


class RulingOperations:
    """These rule on a server's tournaments. `on_change` is told the id of each that changes."""

    def __init__(self, reader: ResultOperations, on_change: Callable[[str], None]) -> None:
        self._reader = reader
        self._on_change = on_change

    async def disqualify(
        self, caller: Caller, request: pb.DisqualifyRequest
    ) -> pb.DisqualifyResponse:
        entrant, reason = request.entrant, request.reason
        after = await self.apply(caller, request.tournament, disqualify, entrant, reason)
        log.info(f"{entrant} is disqualified: {reason}", tournament=after.id)
        return pb.DisqualifyResponse(tournament=after)

    async def void_pairing(
        self, caller: Caller, request: pb.VoidPairingRequest
    ) -> pb.VoidPairingResponse:
        after = await self.apply(caller, request.tournament, void, request.pairing, request.reason)
        log.info(f"{request.pairing} is void: {request.reason}", tournament=after.id)
        return pb.VoidPairingResponse(tournament=after)

    async def apply(
        self, caller: Caller, id_: str, ruling: Callable[..., None], *details: str
    ) -> pb.Tournament:
        write = self._reader.database.write
        id_ = await write(apply_ruling, caller, id_, ruling, *details, on_server=True)
        return await self.after_change(caller, id_)

    async def after_change(self, caller: Caller, id_: str) -> pb.Tournament:
        self._on_change(id_)
        request = pb.GetTournamentRequest(id=id_)
        return (await asyncio.to_thread(self._reader.get_tournament, caller, request)).tournament


def require_right_place(id_: str, kind: str, *, on_server: bool) -> None:
    """A server rules on the tournaments that it plays, and a command on all others."""
    is_served = kind in (Kind.SERVED, Kind.PRACTICE)
    if is_served and not on_server:
        raise ServedError(f"{id_} is a server's")
    if on_server and not is_served:
        raise ConflictError(
            f"{id_} is played by `sedma {kind}`, not by the server; "
            "to rule on it, use `sedma void` or `sedma disqualify`"
        )


def apply_ruling(
    connection: Connection,
    caller: Caller,
    tournament: str,
    ruling: Callable[..., None],
    *details: str,
    on_server: bool,
) -> str:
    """Call `ruling` with the tournament's id and `details`, and return that id.

    A refusal may come after a change, so the caller must let it undo the transaction.
    """
    row = tournaments.get(connection, tournament, caller.seen_by)
    if caller.role is not Role.ADMIN and row.owner != caller.name:
        raise RoleError("an entrant may cancel only its own practice")
    require_right_place(row.id, row.kind, on_server=on_server)
    ruling(connection, row.id, *details)
    if row.kind == Kind.DEMO and row.state != State.RUNNING:
        is_reopened = row.has_ended and not tournaments.get(connection, row.id).has_ended
        if is_reopened or ruling is void:
            raise ConflictError(f"{row.id} is a demo and cannot be resumed; try sedma run")
    if not on_server:
        _record_local(connection, row.id, ruling, details)
    return row.id


def _record_local(
    connection: Connection, id_: str, ruling: Callable[..., None], details: tuple[str, ...]
) -> None:
    """A local command does not pass the dispatcher, so it is logged here, under its RPC's name."""
    words = f"{details[0]}_tournament" if ruling is change_state else ruling.__name__
    operation = "VoidPairing" if ruling is void else words.title().replace("_", "")
    fields = inspect.signature(ruling).bind(connection, id_, *details).arguments
    named = {"tournament": id_, "pairing": fields.get("key", "")}
    audit.record(connection, None, operation, {k: v for k, v in (fields | named).items() if v})
