"""The operations on a server's co-organisers, and the audit log of who did what."""

from sedma.v1 import entrants_pb2 as pb

from ..errors import ExistsError, NotFoundError
from ..store import Connection, Database, organisers
from ..text import clean_name, did_you_mean
from . import audit
from .access import Caller
from .entrants import EntrantOperations


class OrganiserOperations:
    def __init__(self, database: Database, entrants: EntrantOperations) -> None:
        self._database = database
        self._entrants = entrants

    async def add_organiser(
        self, caller: Caller, request: pb.AddOrganiserRequest
    ) -> pb.AddOrganiserResponse:
        name = clean_name(request.organiser)

        def add(connection: Connection) -> str:
            if name.casefold() in {"admin", *_by_folded_name(connection)}:
                raise ExistsError(f"there is an organiser {name!r} already; choose another name")
            return organisers.add(connection, name)

        token = await self._entrants.change(add)
        return pb.AddOrganiserResponse(credentials=self._entrants.credentials(name, token))

    def list_organisers(
        self, caller: Caller, request: pb.ListOrganisersRequest
    ) -> pb.ListOrganisersResponse:
        with self._database.reading() as connection:
            rows = organisers.everyone(connection)
        listed = [pb.Organiser(name=row.name, created_at=row.created_at) for row in rows]
        return pb.ListOrganisersResponse(organisers=listed)

    async def remove_organiser(
        self, caller: Caller, request: pb.RemoveOrganiserRequest
    ) -> pb.RemoveOrganiserResponse:
        name = clean_name(request.organiser)

        def remove(connection: Connection) -> None:
            known = _by_folded_name(connection)
            if name.casefold() not in known:
                raise NotFoundError(f"there is no co-organiser {name!r}{did_you_mean(name, known)}")
            organisers.remove(connection, known[name.casefold()])

        await self._entrants.change(remove)
        return pb.RemoveOrganiserResponse()

    def list_audit_log(
        self, caller: Caller, request: pb.ListAuditLogRequest
    ) -> pb.ListAuditLogResponse:
        return audit.read_page(self._database, request)


def _by_folded_name(connection: Connection) -> dict[str, organisers.Organiser]:
    return {each.name.casefold(): each for each in organisers.everyone(connection)}
