"""The operations that add, import, group and list entrants, and change their tokens."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from sedma.v1 import entrants_pb2 as pb
from sedma.v1.tournaments_pb2 import Detail

from ..arena import Arena
from ..director.tournament import stored_event
from ..errors import DamagedStoreError, ExistsError, InputError
from ..store import Connection, Database, accounts, organisers, tournaments
from ..store.accounts import Account
from ..store.tournaments import Kind
from ..text import clean_name
from .access import Access, Caller
from .paging import page_of

MAX_IMPORT = 2000
MAX_DETAILS = 32
MAX_DETAIL_CHARACTERS = 500
GROUP_COLUMN = "group"

_T = TypeVar("_T")


class EntrantOperations:
    def __init__(self, database: Database, access: Access, arena: Arena) -> None:
        self._database = database
        self._access = access
        self._lobby = arena.lobby

    async def load(self) -> None:
        await self.change(lambda _: None)

    async def add_entrant(
        self, caller: Caller, request: pb.AddEntrantRequest
    ) -> pb.AddEntrantResponse:
        name = clean_name(request.name)

        def add(connection: Connection) -> str:
            if known := accounts.by_folded_name(connection).get(name.casefold()):
                raise ExistsError(
                    f"there is an entrant {known.name!r} already; rotate gives it a new token"
                )
            return accounts.add(connection, name, {}, group=group_named(connection, request.group))

        token = await self.change(add)
        return pb.AddEntrantResponse(credentials=self.credentials(name, token))

    async def import_entrants(
        self, caller: Caller, request: pb.ImportEntrantsRequest
    ) -> pb.ImportEntrantsResponse:
        if len(request.entrants) > MAX_IMPORT:
            raise InputError(f"a roster has at most {MAX_IMPORT:,} entrants")
        tokens = await self.change(lambda connection: _import(connection, request.entrants))
        credentials = [self.credentials(name, token) for name, token in tokens.items()]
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
        return pb.RotateTokenResponse(credentials=self.credentials(account.name, token))

    async def revoke_entrant(
        self, caller: Caller, request: pb.RevokeEntrantRequest
    ) -> pb.RevokeEntrantResponse:
        account = await self._set_token(request.name, None)
        return pb.RevokeEntrantResponse(entrant=self._message(account))

    async def set_group(self, caller: Caller, request: pb.SetGroupRequest) -> pb.SetGroupResponse:
        def move(connection: Connection) -> None:
            group = group_named(connection, request.group)
            for account in named(connection, request.names):
                accounts.update(connection, account, group=group)

        await self.change(move)
        return pb.SetGroupResponse()

    def credentials(self, name: str, token: str) -> pb.Credentials:
        return pb.Credentials(name=name, token=token)

    async def _set_token(self, name: str, token: str | None) -> Account:
        account = await self.change(lambda c: accounts.set_token(c, clean_name(name), token))
        self._lobby.expel(account.name)
        return account

    async def change(self, work: Callable[[Connection], _T]) -> _T:
        """Do `work` in a transaction, after which tokens stand for what the store then says."""
        result, entrants, others = await self._database.write(
            lambda c: (work(c), accounts.everyone(c), organisers.everyone(c))
        )
        self._access.set_accounts(entrants, others)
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
            group=account.group,
        )


def named(connection: Connection, names: Sequence[str]) -> list[Account]:
    if not 0 < len(names) <= MAX_IMPORT:
        raise InputError(f"choose at least one entrant, and at most {MAX_IMPORT:,}")
    return [accounts.get(connection, clean_name(name)) for name in names]


def group_named(connection: Connection, text: str) -> str:
    """Return the group as it is spelt already, so that `4b` and `4B` are one. Empty means none."""
    if not text.strip():
        return ""
    try:
        group = clean_name(text)
    except InputError as error:
        raise InputError(f"this is not a name for a group: {error}") from None
    return accounts.groups(connection).get(group.casefold(), group)


def _import(connection: Connection, entrants: Sequence[pb.Entrant]) -> dict[str, str]:
    """Return each entrant's token by its name. It is empty for one who was there already."""
    known, seen, tokens = accounts.by_folded_name(connection), set(), {}
    group_of = functools.cache(functools.partial(group_named, connection))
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
        cells = (value for column, value in details.items() if column.casefold() == GROUP_COLUMN)
        group = group_of(entrant.group or next(cells, ""))
        if account := known.get(name.casefold()):
            merged = account.details | details
            if merged != account.details:
                replaced[account.name] = account.details
            accounts.update(connection, account, details=merged, group=group or account.group)
            tokens[account.name] = ""
        else:
            tokens[name] = accounts.add(connection, name, details, group=group)
    if replaced:
        _keep_for_ended_tournaments(connection, replaced)
    return tokens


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
