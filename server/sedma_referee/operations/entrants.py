"""The operations that add, import and list a server's entrants, and change their tokens."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from sedma.v1 import entrants_pb2 as pb
from sedma.v1.tournaments_pb2 import Detail

from ..arena import Arena
from ..director.tournament import stored_event
from ..errors import DamagedStoreError, ExistsError, InputError
from ..store import Connection, Database, accounts, tournaments
from ..store.accounts import Account
from ..store.tournaments import Kind
from ..text import clean_name
from .access import Access, Caller
from .paging import page_of

MAX_IMPORT = 2000
MAX_DETAILS = 32
MAX_DETAIL_CHARACTERS = 500

_T = TypeVar("_T")


class EntrantOperations:
    def __init__(self, database: Database, access: Access, arena: Arena) -> None:
        self._database = database
        self._access = access
        self._lobby = arena.lobby

    async def load(self) -> None:
        await self._change(lambda _: None)

    async def add_entrant(
        self, caller: Caller, request: pb.AddEntrantRequest
    ) -> pb.AddEntrantResponse:
        name = clean_name(request.name)

        def add(connection: Connection) -> str:
            if known := accounts.by_folded_name(connection).get(name.casefold()):
                raise ExistsError(
                    f"there is an entrant {known.name!r} already; rotate gives it a new token"
                )
            return accounts.add(connection, name, {})

        token = await self._change(add)
        return pb.AddEntrantResponse(credentials=pb.Credentials(name=name, token=token))

    async def import_entrants(
        self, caller: Caller, request: pb.ImportEntrantsRequest
    ) -> pb.ImportEntrantsResponse:
        if len(request.entrants) > MAX_IMPORT:
            raise InputError(f"a roster has at most {MAX_IMPORT:,} entrants")
        credentials = await self._change(lambda connection: _import(connection, request.entrants))
        return pb.ImportEntrantsResponse(credentials=credentials)

    async def list_entrants(
        self, caller: Caller, request: pb.ListEntrantsRequest
    ) -> pb.ListEntrantsResponse:
        page, token = page_of(await self._database.read(accounts.everyone), request)
        return pb.ListEntrantsResponse(entrants=map(self._message, page), next_page_token=token)

    async def rotate_token(
        self, caller: Caller, request: pb.RotateTokenRequest
    ) -> pb.RotateTokenResponse:
        token = accounts.new_token()
        account = await self._set_token(request.name, token)
        return pb.RotateTokenResponse(credentials=pb.Credentials(name=account.name, token=token))

    async def revoke_entrant(
        self, caller: Caller, request: pb.RevokeEntrantRequest
    ) -> pb.RevokeEntrantResponse:
        account = await self._set_token(request.name, None)
        return pb.RevokeEntrantResponse(entrant=self._message(account))

    async def _set_token(self, name: str, token: str | None) -> Account:
        account = await self._change(lambda c: accounts.set_token(c, clean_name(name), token))
        self._lobby.expel(account.name)
        return account

    async def _change(self, work: Callable[[Connection], _T]) -> _T:
        result, everyone = await self._database.write(lambda c: (work(c), accounts.everyone(c)))
        self._access.set_accounts(everyone)
        return result

    def _message(self, account: Account) -> pb.Entrant:
        presence = self._lobby.presence(account.name)
        return pb.Entrant(
            name=account.name,
            details=[Detail(column=key, value=value) for key, value in account.details.items()],
            revoked=account.token_hash is None,
            online=presence.connections > 0,
            connections=presence.connections,
            tables=presence.tables,
            latency_ms=presence.latency_ms,
            only_for=presence.purposes,
        )


def _import(connection: Connection, entrants: Sequence[pb.Entrant]) -> list[pb.Credentials]:
    known, seen, credentials = accounts.by_folded_name(connection), set(), []
    replaced = {}
    for entrant in entrants:
        name = clean_name(entrant.name)
        details = {detail.column: detail.value for detail in entrant.details}
        longest = max(map(len, [*details, *details.values()]), default=0)
        if len(details) > MAX_DETAILS or longest > MAX_DETAIL_CHARACTERS:
            raise InputError(
                f"{name!r} may have at most {MAX_DETAILS} other columns, "
                f"each of at most {MAX_DETAIL_CHARACTERS} characters"
            )
        if name.casefold() in seen:
            raise InputError(f"the roster has {name!r} twice")
        seen.add(name.casefold())
        if account := known.get(name.casefold()):
            if account.details | details != account.details:
                replaced[account.name] = account.details
                accounts.set_details(connection, account, account.details | details)
            credentials.append(pb.Credentials(name=account.name))
        else:
            token = accounts.add(connection, name, details)
            credentials.append(pb.Credentials(name=name, token=token))
    if replaced:
        _keep_for_ended_tournaments(connection, replaced)
    return credentials


def _keep_for_ended_tournaments(
    connection: Connection, replaced: dict[str, dict[str, str]]
) -> None:
    """Give each tournament that has ever ended its own copy of the details that it showed."""
    for row in tournaments.latest(connection, kinds=[Kind.SERVED, Kind.PRACTICE]):
        if not row.revealed or row.damage:
            continue
        with contextlib.suppress(DamagedStoreError):
            sources = (entry.source for entry in stored_event(row).entries)
            kept = row.origin.roster or {}
            if new := {n: replaced[n] for n in sources if n in replaced and n not in kept}:
                tournaments.set_origin(connection, row, replace(row.origin, roster=kept | new))
