"""The operations that read tournaments, pairings, standings and records from the store."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import TypeVar

from cachetools import LRUCache

from sedma.v1 import records_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..director.locks import pause_abandoned
from ..director.tournament import Tournament
from ..errors import DamagedStoreError, InputError, NotFoundError, SedmaError
from ..store import Connection, Database, accounts, matches, pairings, tournaments
from ..store.matches import MatchRow
from ..store.pairings import PairingRow
from ..store.tournaments import ENDED, Kind, State, TournamentRow
from .access import ADMIN, Caller, Role
from .paging import USUAL_PAGE, page_of, page_size, page_start
from .tournament_messages import (
    pairing_messages,
    standings_message,
    tournament_message,
    unnamed_pairings,
)

_PAGE_BYTES = 2 << 20
FOLLOW_S = 0.5
_ABANDONED_CHECK_S = 2.0
_EVENT_KINDS = [kind for kind in Kind if kind != Kind.PRACTICE]

_T = TypeVar("_T")


class ResultOperations:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.troubles: dict[str, str] = {}
        """For each tournament whose play has stopped, this says why. Only the admin is told."""
        self.shows_all_notes = False
        """`sedma view` sets this for its user, who has no token but owns the files."""
        self._cache: LRUCache[str, Tournament] = LRUCache(256)
        self._lock = threading.Lock()
        # The organiser never queues behind a crowd. More threads would not be quicker, and would
        # take more of the interpreter from play.
        self._threads = {role: ThreadPoolExecutor(1, "operations") for role in Role}

    async def in_thread(self, work: Callable[..., _T], caller: Caller, *more: object) -> _T:
        """Call `work` with the caller and `more`, in the thread of the caller's role."""
        thread = self._threads[caller.role]
        return await asyncio.get_running_loop().run_in_executor(thread, work, caller, *more)

    def notes_of(self, caller: Caller) -> str | None:
        """The caller may read this account's notes, or everyone's if it is None."""
        return None if self.shows_all_notes else caller.seen_by

    def tournament(self, caller: Caller, id_: str) -> Tournament:
        """Load a tournament that the caller may see. An empty id means the newest."""
        with self.database.reading() as connection:
            return self._visible(connection, caller, id_)

    def get_tournament(
        self, caller: Caller, request: pb.GetTournamentRequest
    ) -> pb.GetTournamentResponse:
        message = self._message(caller, self.tournament(caller, request.id))
        return pb.GetTournamentResponse(tournament=message)

    def list_tournaments(
        self, caller: Caller, request: pb.ListTournamentsRequest
    ) -> pb.ListTournamentsResponse:
        return self._list(caller, request, (), caller.seen_by)

    def list_events(
        self, caller: Caller, request: pb.ListTournamentsRequest
    ) -> pb.ListTournamentsResponse:
        """List the tournaments that are not practices."""
        return self._list(caller, request, _EVENT_KINDS, caller.seen_by)

    def list_practices(
        self, caller: Caller, request: pb.ListTournamentsRequest, owner: str
    ) -> pb.ListTournamentsResponse:
        if not caller.may_see(owner):
            return pb.ListTournamentsResponse()
        return self._list(caller, request, [Kind.PRACTICE], owner)

    def practices_by_owner(self, caller: Caller) -> list[tuple[str, int, str]]:
        """Return each owner whose practices the caller may see, their number, and the latest."""
        with self.database.reading() as connection:
            return tournaments.practices_by_owner(connection, caller.seen_by)

    def _list(
        self,
        caller: Caller,
        request: pb.ListTournamentsRequest,
        kinds: Sequence[Kind],
        seen_by: str | None,
    ) -> pb.ListTournamentsResponse:
        size, state = page_size(request), request.state.lower()
        if state and state not in list(State):
            raise InputError(f"the state must be one of {', '.join(State)}")
        with self.database.reading() as connection:
            rows = tournaments.latest(
                connection,
                kinds=kinds,
                state=state,
                seen_by=seen_by,
                before=page_start(request.page_token),
                limit=size + 1,
            )
            found = [self._listed(connection, caller, row) for row in rows[:size]]
        return pb.ListTournamentsResponse(
            tournaments=found,
            next_page_token=str(rows[size - 1].seq) if len(rows) > size else "",
        )

    def list_pairings(
        self, caller: Caller, request: pb.ListPairingsRequest
    ) -> pb.ListPairingsResponse:
        tournament = self.tournament(caller, request.tournament)
        is_admin = caller.role is Role.ADMIN
        unnamed = set() if is_admin else unnamed_pairings(tournament)
        if tournament.ladder:
            page, token = self._ladder_pairings(tournament, request)
        else:
            rows = tournament.scheduled
            if name := request.entrant:
                rows = [r for r in rows if name in r.pairing.entrants and r.seq not in unnamed]
            page, token = page_of(rows, request)
        messages = pairing_messages(tournament, page, is_admin, unnamed)
        return pb.ListPairingsResponse(pairings=messages, next_page_token=token)

    def _ladder_pairings(
        self, ladder: Tournament, request: pb.ListPairingsRequest
    ) -> tuple[Sequence[PairingRow], str]:
        size, after = page_size(request), page_start(request.page_token)
        wanted = [pairings.has_entrant(request.entrant)] if request.entrant else []
        with self.database.reading() as connection:
            rows = pairings.page(connection, ladder.row.seq, *wanted, after=after, limit=size + 1)
        page = [row.undamaged() for row in rows[:size]]
        return page, str(page[-1].seq) if len(rows) > size else ""

    def get_standings(
        self, caller: Caller, request: pb.GetStandingsRequest
    ) -> pb.GetStandingsResponse:
        with self.database.reading() as connection:
            tournament = self._visible(connection, caller, request.tournament)
            details = {}
            if caller.role is Role.ADMIN:
                details = {each.name: each.details for each in accounts.everyone(connection)}
                # An import adds to the origin with no new revision, so a kept row may lack this.
                details |= tournaments.get(connection, tournament.id).origin.roster or {}
        return standings_message(tournament, details)

    def list_rulings(
        self, caller: Caller, request: pb.ListRulingsRequest
    ) -> pb.ListRulingsResponse:
        page, token = page_of(self.tournament(caller, request.tournament).row.ruling_log, request)
        rulings = [pb.Ruling(**asdict(ruling)) for ruling in page]
        return pb.ListRulingsResponse(rulings=rulings, next_page_token=token)

    def get_record(
        self, caller: Caller, request: records_pb2.GetRecordRequest
    ) -> records_pb2.GetRecordResponse:
        with self.database.reading() as connection:
            row = matches.get(connection, request.id)
            tournament = self._load_for_records(connection, row.record.tournament)
            record = tournament.published(connection, row, self.notes_of(caller))
        if not caller.may_see(tournament.row.owner):
            raise matches.no_such_match(request.id)
        return records_pb2.GetRecordResponse(record=record)

    def list_records(
        self, caller: Caller, request: records_pb2.ListRecordsRequest
    ) -> records_pb2.ListRecordsResponse:
        beyond = page_start(request.page_token)
        rows, has_more = self.records(
            caller, request.filter, beyond, page_size(request), request.newest_first
        )
        return records_pb2.ListRecordsResponse(
            records=[row.record for row in rows],
            next_page_token=str(rows[-1].seq) if has_more else "",
        )

    def records(
        self,
        caller: Caller,
        wanted: records_pb2.RecordFilter,
        beyond: int,
        size: int,
        newest_first: bool = False,
        *,
        any_offender: bool = False,
    ) -> tuple[list[MatchRow], bool]:
        """Return a page of published records, and whether there are more.

        With `any_offender`, an entrant's forfeits include those of the others at its table.
        """
        is_own = wanted.forfeits_only and not any_offender
        with self.database.reading() as connection:
            named = wanted.tournament and self._visible(connection, caller, wanted.tournament)
            narrowed = matches.Filter(
                tournament=named.row.seq if named else 0,
                pairing_key=pairings.plain_key(wanted.pairing),
                entrant=wanted.entrant,
                opponent=wanted.opponent,
                forfeits_only=wanted.forfeits_only,
                offender=wanted.entrant if is_own else "",
                seen_by=caller.seen_by,
                without_withheld=True,
            )
            rows = matches.find(
                connection, narrowed, beyond=beyond, limit=size + 1, newest_first=newest_first
            )
            ids = {row.record.tournament for row in rows}
            loaded = {id_: self._load(connection, id_) for id_ in ids}
            page, room = [], _PAGE_BYTES
            for row in rows[:size]:
                tournament = loaded[row.record.tournament]
                record = tournament.published(connection, row, self.notes_of(caller))
                page.append(row._replace(record=record))
                if (room := room - record.ByteSize()) < 0:
                    break
        return page, len(page) < len(rows)

    async def watch_tournament(
        self, caller: Caller, request: pb.WatchTournamentRequest
    ) -> AsyncIterator[pb.WatchTournamentResponse | None]:
        wanted = pb.GetTournamentRequest(id=request.id)
        seen: tuple[int, list[str]] | None = None
        while True:
            now = (await self.in_thread(self.get_tournament, caller, wanted)).tournament
            wanted.id = now.id
            # A warning that play has stopped comes with no revision: the store may be the cause.
            state = now.revision, list(now.warnings)
            is_news = state != seen if seen else now.revision != request.after_revision
            yield pb.WatchTournamentResponse(tournament=now) if is_news else None
            if now.state in ENDED:
                return
            seen = state
            await asyncio.sleep(FOLLOW_S)

    async def stream_records(
        self, caller: Caller, request: records_pb2.StreamRecordsRequest
    ) -> AsyncIterator[records_pb2.StreamRecordsResponse | None]:
        wanted, beyond = request.filter, page_start(request.resume_token)
        while True:
            is_last = not request.follow
            if wanted.tournament:
                named = await self.in_thread(self.tournament, caller, wanted.tournament)
                wanted.tournament = named.id  # A name may come to mean a later tournament.
                is_last |= named.row.has_ended
            rows, has_more = await self.in_thread(self.records, caller, wanted, beyond, USUAL_PAGE)
            if rows:
                beyond = rows[-1].seq
                records = [row.record for row in rows]
                yield records_pb2.StreamRecordsResponse(records=records, resume_token=str(beyond))
            if not has_more:
                if is_last:
                    return
                await asyncio.sleep(FOLLOW_S)
                yield None

    async def keep_pausing_abandoned(self) -> None:
        """Notice, for as long as this runs, when a command that was playing has been killed."""
        while True:
            await asyncio.sleep(_ABANDONED_CHECK_S)
            # Whoever asks for a page is told of a store that cannot be read.
            with contextlib.suppress(SedmaError):
                await asyncio.to_thread(pause_abandoned, self.database)

    def all_tournaments(self) -> list[pb.Tournament]:
        """List every tournament for the organiser, newest first."""
        with self.database.reading() as connection:
            return [self._listed(connection, ADMIN, row) for row in tournaments.latest(connection)]

    def all_records(self, id_: str) -> Iterator[records_pb2.MatchRecord]:
        """Yield a tournament's records for the organiser, even if its tallies are damaged."""
        with self.database.reading() as connection:
            tournament = self._load_for_records(connection, tournaments.get(connection, id_).id)
        return tournament.records(self.database, notes_of=None)

    def _message(self, caller: Caller, tournament: Tournament) -> pb.Tournament:
        message = tournament_message(tournament)
        if caller.role is Role.ADMIN and (trouble := self.troubles.get(message.id)):
            message.warnings.append(f"Play has stopped, and will be tried again: {trouble}")
        return message

    def _listed(self, connection: Connection, caller: Caller, row: TournamentRow) -> pb.Tournament:
        try:
            return self._message(caller, self._load(connection, row.id))
        except DamagedStoreError as error:
            listed = pb.Tournament(id=str(row.id), name=str(row.name), state=str(row.state))
            listed.warnings.append(error.without_path)
            return listed

    def _load_for_records(self, connection: Connection, id_: str) -> Tournament:
        try:
            return self._load(connection, id_)
        except DamagedStoreError:
            return Tournament.load_for_records(connection, id_)

    def _visible(self, connection: Connection, caller: Caller, id_: str) -> Tournament:
        if id_:
            return self._load(connection, tournaments.get(connection, id_, caller.seen_by).id)
        # An entrant's newest may be its practice; the organiser's is never someone else's.
        kinds = () if caller.role is Role.ENTRANT else _EVENT_KINDS
        for row in tournaments.latest(connection, kinds=kinds, seen_by=caller.seen_by, limit=1):
            return self._load(connection, row.id)
        raise NotFoundError("no tournament is stored yet")

    def _load(self, connection: Connection, id_: str) -> Tournament:
        with self._lock:
            earlier = self._cache.get(id_)
        tournament = Tournament.load(connection, id_, earlier)
        with self._lock:
            self._cache[id_] = tournament
        return tournament
