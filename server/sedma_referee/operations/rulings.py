"""Previewing and making rulings. `access.ALLOWED` keeps both for the organiser."""

import asyncio
import inspect
from collections.abc import Callable

from sedma.v1 import tournaments_pb2 as pb

from ..director.ruling_preview import changes, try_ruling
from ..director.rulings import RULINGS, change_state, void
from ..errors import ConflictError, InputError, RoleError
from ..logs import log
from ..store import Connection, Database, tournaments
from ..store.tournaments import Kind, RulingKind, State
from . import audit
from .access import Caller, Role
from .results import ResultOperations
from .ruling_text import ruling_text


class ServedError(ConflictError):
    """The tournament is a server's, and the server must hear of a ruling on it."""


_NEVER_RESUMED: dict[str, str] = {
    Kind.DEMO: "is a demo and cannot be resumed; try sedma run",
    Kind.PLAY: "is a person's match and cannot be played again; sedma play starts a new one",
}


class RulingOperations:
    """These rule on a server's tournaments. `on_change` is told the id of each that changes."""

    def __init__(self, reader: ResultOperations, on_change: Callable[[str], None]) -> None:
        self._reader = reader
        self._on_change = on_change

    async def disqualify(
        self, caller: Caller, request: pb.DisqualifyRequest
    ) -> pb.DisqualifyResponse:
        after = await self._rule(caller, RulingKind.DISQUALIFY, request.entrant, request)
        return pb.DisqualifyResponse(tournament=after)

    async def reinstate(self, caller: Caller, request: pb.ReinstateRequest) -> pb.ReinstateResponse:
        after = await self._rule(caller, RulingKind.REINSTATE, request.entrant, request)
        return pb.ReinstateResponse(tournament=after)

    async def void_pairing(
        self, caller: Caller, request: pb.VoidPairingRequest
    ) -> pb.VoidPairingResponse:
        after = await self._rule(caller, RulingKind.VOID, request.pairing, request)
        return pb.VoidPairingResponse(tournament=after)

    def preview_ruling(
        self, caller: Caller, request: pb.PreviewRulingRequest
    ) -> pb.PreviewRulingResponse:
        return preview_ruling(self._reader.database, caller, request, on_server=True)

    async def _rule(
        self,
        caller: Caller,
        kind: RulingKind,
        subject: str,
        request: pb.DisqualifyRequest | pb.ReinstateRequest | pb.VoidPairingRequest,
    ) -> pb.Tournament:
        details = subject, request.reason, request.note
        after = await self.apply(caller, request.tournament, RULINGS[kind], *details)
        log.info(f"{ruling_text(kind, subject)}: {request.reason}", tournament=after.id)
        return after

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


def preview_ruling(
    database: Database, caller: Caller, request: pb.PreviewRulingRequest, *, on_server: bool
) -> pb.PreviewRulingResponse:
    """Say what a ruling would change, or refuse as the ruling would."""
    if request.kind not in list(RulingKind):
        raise InputError(f"the kind of ruling must be one of {', '.join(RulingKind)}")
    ruling, details = RULINGS[RulingKind(request.kind)], (request.subject, "A preview")
    with database.writing() as connection:
        id_ = tournaments.get(connection, request.tournament, caller.seen_by).id
        before, after = try_ruling(
            connection,
            id_,
            lambda: apply_ruling(connection, caller, id_, ruling, *details, on_server=on_server),
        )
    return changes(before, after)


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
    if row.kind in _NEVER_RESUMED and row.state != State.RUNNING:
        is_reopened = row.has_ended and not tournaments.get(connection, row.id).has_ended
        if is_reopened or ruling is void:
            raise ConflictError(f"{row.id} {_NEVER_RESUMED[row.kind]}")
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
