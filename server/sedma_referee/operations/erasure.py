"""The operations that rewrite or remove what is stored: renaming, erasing and deleting."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from sedma.v1 import entrants_pb2 as pb
from sedma.v1 import tournaments_pb2

from ..cluster.settings import KEEP_FILES_MINUTES
from ..director.locks import is_held
from ..director.log_folders import remove_logs_of
from ..director.renaming import Renaming, rename_in_tournament, replace_names, still_plays
from ..director.tournament import Tournament, stored_event
from ..errors import ConflictError, DamagedStoreError, ExistsError, InputError, SedmaError
from ..logs import log
from ..store import Connection, Database, accounts, audit_log, organisers, submissions, tournaments
from ..store.tournaments import Kind, State, TournamentRow
from ..text import clean_name, slug
from .access import Caller
from .entrants import EntrantOperations
from .runner import TournamentRunner
from .submissions import SubmissionOperations

_SERVED = (Kind.SERVED, Kind.PRACTICE)
_UNFINISHED_MARK = "erasure.unfinished"
OUT_OF_REACH = (
    "Backups, published sites and exported files.",
    "The server's own log, and whatever anyone has downloaded.",
)
_ON_WORKERS = (
    f"The workers' logs. A worker that did not answer keeps a bot for {KEEP_FILES_MINUTES} "
    "minutes, and one that was killed keeps it until another starts in its folder."
)


class ErasureOperations:
    def __init__(
        self,
        database: Database,
        runner: TournamentRunner,
        entrants: EntrantOperations,
        submissions: SubmissionOperations,
    ) -> None:
        self._database, self._runner = database, runner
        self._entrants, self._submissions = entrants, submissions
        self._mark = database.folder / _UNFINISHED_MARK
        self._lock = asyncio.Lock()

    async def resume(self) -> None:
        """Finish an erasure that a crash or a full disk cut short."""
        if self._mark.exists():
            try:
                await self._remove_traces(set())
            except SedmaError as error:
                log.error(str(error))

    async def rename_entrant(
        self, caller: Caller, request: pb.RenameEntrantRequest
    ) -> pb.RenameEntrantResponse:
        new = clean_name(request.new_name)
        async with self._lock:
            account = await self._database.read(accounts.get, clean_name(request.name))
            renaming = Renaming(account.name, new)
            await self._database.read(_require_free, renaming)
            async with self._at_rest(renaming):
                await self._entrants.change(lambda connection: _rename(connection, renaming))
                self._runner.arena.lobby.expel(account.name, may_return=True)
        return pb.RenameEntrantResponse(name=new)

    async def erase_entrant(
        self, caller: Caller, request: pb.EraseEntrantRequest
    ) -> pb.EraseEntrantResponse:
        async with self._lock:
            account = await self._database.read(accounts.get, clean_name(request.name))
            erasure = Renaming(account.name, "")
            await self._database.read(_require_not_playing, erasure)
            if not request.dry_run:
                async with self._at_rest(erasure):
                    digests = await self._entrants.change(lambda c: self._erase(c, erasure))
                    self._runner.arena.lobby.expel(account.name)
                await self._remove_traces(digests)
        left = await self._database.read(lambda c: list(_other_mentions(c, erasure)))
        left += [_ON_WORKERS] if self._runner.cluster else []
        return pb.EraseEntrantResponse(name=account.name, out_of_reach=[*OUT_OF_REACH, *left])

    async def delete_tournament(
        self, caller: Caller, request: tournaments_pb2.DeleteTournamentRequest
    ) -> tournaments_pb2.DeleteTournamentResponse:
        data = self._database.folder

        def delete(connection: Connection) -> None:
            _delete(connection, data, _deletable(connection, data, request.id))

        row = await self._database.read(_deletable, data, request.id)
        if not request.dry_run:
            async with self._runner.suspended(lambda tournament: tournament.id == row.id):
                await self._database.write(delete)
        return tournaments_pb2.DeleteTournamentResponse(name=str(row.name))

    @contextlib.asynccontextmanager
    async def _at_rest(self, renaming: Renaming) -> AsyncIterator[None]:
        """Stop whatever holds the entrant's name in memory, and start it again afterwards."""

        def is_affected(tournament: Tournament) -> bool:
            event = tournament.event
            return event.format.has_open_entry or any(map(renaming.owns, event.entries))

        async with (
            self._submissions.suspended(renaming.account),
            self._runner.suspended(is_affected),
        ):
            yield

    def _erase(self, connection: Connection, erasure: Renaming) -> set[str]:
        """Return the digests of the entrant's uploads."""
        _require_not_playing(connection, erasure)
        data, name = self._database.folder, erasure.account
        self._mark.touch()
        for row in tournaments.latest(connection, kinds=_SERVED):
            if row.owner == name:
                _delete(connection, data, row)
                continue
            for entry in filter(erasure.owns, stored_event(row).entries):
                remove_logs_of(connection, data, row, entry.name)
            rename_in_tournament(connection, tournaments.get(connection, row.id), erasure)
        versions = submissions.remove_all(connection, name)
        for folder in ("dry-run", *(f"checks/{each.seq}" for each in versions)):
            _remove(data / "logs" / folder)
        _rename_in_audit_log(connection, erasure)
        in_ids = f"-{slug(name, '')}-"
        audit_log.forget_deleted_tournaments(connection, lambda id_: in_ids in f"-{id_}-")
        accounts.remove(connection, accounts.get(connection, name))
        return {each.digest for each in versions}

    async def _remove_traces(self, digests: set[str]) -> None:
        try:
            await self._submissions.remove_files(digests)
            if self._runner.cluster is not None:
                await self._runner.cluster.remove_files()
            await self._database.compact()
            self._mark.unlink()
        except (SedmaError, OSError) as error:
            raise ConflictError(
                f"the entrant is gone, but the data folder still has traces of it: {error}. "
                "Mend that and restart the server, which then removes them"
            ) from None


def _require_free(connection: Connection, renaming: Renaming) -> None:
    known = accounts.by_folded_name(connection).get(renaming.new.casefold())
    if known and known.name != renaming.account:
        raise ExistsError(f"there is an entrant {known.name!r} already; choose another name")


def _rename(connection: Connection, renaming: Renaming) -> None:
    _require_free(connection, renaming)
    for row in tournaments.latest(connection, kinds=_SERVED):
        if row.owner in ("", renaming.account):
            rename_in_tournament(connection, tournaments.get(connection, row.id), renaming)
    for version in submissions.kept(connection, renaming.account):
        submissions.update(connection, version, report=renaming.in_text(version.report))
    _rename_in_audit_log(connection, renaming)
    accounts.rename(connection, renaming.account, renaming.new)


def _rename_in_audit_log(connection: Connection, renaming: Renaming) -> None:
    others = [each.name for each in accounts.everyone(connection)]
    audit_log.rewrite_details(connection, lambda text: renaming.in_text(text, others))


def _require_not_playing(connection: Connection, erasure: Renaming) -> None:
    for row in tournaments.latest(connection, kinds=_SERVED):
        if still_plays(row, erasure):
            raise ConflictError(
                f"{erasure.account} plays in {row.id}, which is {row.state}; "
                "let that end, cancel it, or disqualify the entrant first"
            )


def _other_mentions(connection: Connection, erasure: Renaming) -> Iterator[str]:
    """Say where the name stands for something else, or in text that is not the entrant's."""

    def has_name(*texts: str) -> bool:
        return any(replace_names(text, {erasure.account: ""}) != text for text in texts)

    for row in tournaments.latest(connection):
        texts = [str(row.id), str(row.name)]
        if row.kind not in _SERVED:
            with contextlib.suppress(DamagedStoreError):
                texts += [f"{entry.name} {entry.source}" for entry in stored_event(row).entries]
        if has_name(*texts):
            yield f"The tournament {row.id}, or a local bot in it, has the name. You can delete it."
    for other in accounts.everyone(connection):
        if other.name != erasure.account and has_name(other.group, *other.details.values()):
            yield f"The group or a roster column of {other.name} has the name."
    if has_name(*(each.name for each in organisers.everyone(connection))):
        yield "A co-organiser has the name."


def _deletable(connection: Connection, data: Path, id_: str) -> TournamentRow:
    """Only an id will do, since a name may come to mean another. Damage is no obstacle."""
    row = next((each for each in tournaments.latest(connection) if each.id == id_), None)
    if row is None:
        raise InputError(f"to delete it, give its id: {tournaments.get(connection, id_).id}")
    is_played = row.state == State.RUNNING if row.kind in _SERVED else is_held(data, row.id)
    if is_played and not row.damage:
        raise ConflictError(f"{row.id} is being played; pause or cancel it first")
    return row


def _delete(connection: Connection, data: Path, row: TournamentRow) -> None:
    tournaments.delete(connection, row.seq)
    _remove(data / "logs" / row.id)


def _remove(folder: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(folder)
