"""The operations that add, import, group and list entrants, and change their tokens."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
from .links import personal_link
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
        self.pages_url = ""
        """Links begin with this, once the pages are being served."""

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
        tokens = await self.change(lambda connection: _import(connection, request.entrants))
        credentials = [self.credentials(name, token) for name, token in tokens.items()]
        return pb.ImportEntrantsResponse(credentials=credentials)

    def preview_import(
        self, caller: Caller, request: pb.PreviewImportRequest
    ) -> pb.PreviewImportResponse:
        with self._database.reading() as connection:
            plan = _plan_import(connection, request.entrants)
        rows = [pb.RosterRow(name=row.name, group=row.group, effect=row.effect) for row in plan]
        return pb.PreviewImportResponse(rows=rows)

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
        return pb.Credentials(name=name, token=token, link=personal_link(self.pages_url, token))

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
            waiting=account.waiting,
        )


def state_of(entrant: pb.Entrant) -> str:
    if entrant.waiting or entrant.revoked:
        return "waiting" if entrant.waiting else "revoked"
    return "online" if entrant.online else "offline"


def named(connection: Connection, names: Sequence[str]) -> list[Account]:
    if not 0 < len(names) <= MAX_IMPORT:
        raise InputError(f"choose at least one entrant, and at most {MAX_IMPORT:,}")
    return [accounts.get(connection, clean_name(name)) for name in names]


def group_named(connection: Connection, text: str) -> str:
    """Return the group as it is spelt already, so that `4b` and `4B` are one. Empty means none."""
    group = _clean_group(text)
    return accounts.groups(connection).get(group.casefold(), group)


def _clean_group(text: str) -> str:
    try:
        return text.strip() and clean_name(text)
    except InputError as error:
        raise InputError(f"this is not a name for a group: {error}") from None


@dataclass(frozen=True)
class _Row:
    """An entrant as an import would leave it. `account` is what the store has of it now."""

    name: str
    details: dict[str, str]
    group: str
    account: Account | None

    @property
    def effect(self) -> str:
        if self.account is None:
            return "new"
        is_same = (self.details, self.group) == (self.account.details, self.account.group)
        return "unchanged" if is_same else "changed"


def _plan_import(connection: Connection, entrants: Sequence[pb.Entrant]) -> list[_Row]:
    if len(entrants) > MAX_IMPORT:
        raise InputError(f"a roster has at most {MAX_IMPORT:,} entrants")
    known, groups = accounts.by_folded_name(connection), accounts.groups(connection)
    spelling = {column.casefold(): column for column in accounts.roster_columns(known.values())}
    rows: dict[str, _Row] = {}
    for entrant in entrants:
        name = clean_name(entrant.name)
        # A heading in another letter case must not become a second column of the results.
        details = {spelling.get(d.column.casefold(), d.column): d.value for d in entrant.details}
        longest = max(map(len, [*details, *details.values()]), default=0)
        if len(details) > MAX_DETAILS or longest > MAX_DETAIL_CHARACTERS:
            raise InputError(
                f"{name!r} may have at most {MAX_DETAILS} other columns, "
                f"each of at most {MAX_DETAIL_CHARACTERS} characters"
            )
        if name.casefold() in rows:
            raise InputError(f"the roster has {name!r} twice")
        cells = (value for column, value in details.items() if column.casefold() == GROUP_COLUMN)
        group = _clean_group(entrant.group or next(cells, ""))
        group = groups.setdefault(group.casefold(), group)
        if account := known.get(name.casefold()):
            name, details, group = account.name, account.details | details, group or account.group
        rows[name.casefold()] = _Row(name, details, group, account)
    return list(rows.values())


def _import(connection: Connection, entrants: Sequence[pb.Entrant]) -> dict[str, str]:
    """Return each entrant's token by its name. It is empty for one who was there already."""
    tokens, replaced = {}, {}
    for row in _plan_import(connection, entrants):
        if row.account is None:
            tokens[row.name] = accounts.add(connection, row.name, row.details, group=row.group)
            continue
        if row.details != row.account.details:
            replaced[row.name] = row.account.details
        accounts.update(connection, row.account, details=row.details, group=row.group)
        tokens[row.name] = ""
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
