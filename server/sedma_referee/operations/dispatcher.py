"""The one way in to every operation: the access check, the limits, and the thread to run in."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import re
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from sedma.v1 import records_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..errors import BusyError
from ..store.tournaments import ENDED
from .access import Access, Caller, Role
from .paging import USUAL_PAGE, place
from .results import ResultOperations

MAX_CALLS = 64
"""Calls and watches at once, for each entrant and for the admin."""
MAX_PUBLIC_CALLS = 512
"""The same for all who have no token, together."""
FOLLOW_S = 0.5

_T = TypeVar("_T")


class Dispatcher:
    """An operation is named as its RPC is, and is the method of that name on one of `parts`.

    It takes the caller and the request. One that is not a coroutine blocks, and is run in a thread.
    """

    def __init__(self, access: Access, reader: ResultOperations, *parts: object) -> None:
        self.access = access
        self.reader = reader
        self._parts = (self, reader, *parts)
        # The organiser never queues behind a crowd. More threads would not be quicker, and would
        # take more of the interpreter from play.
        self._threads = {role: ThreadPoolExecutor(1, "operations") for role in Role}
        self._calls: Counter[Caller] = Counter()

    @contextlib.contextmanager
    def admitted(self, operation: str, token: str) -> Iterator[Caller]:
        """Check the token, and count the block as one of its caller's open calls."""
        caller = self.access.admit(token, operation)
        most = MAX_PUBLIC_CALLS if caller.role is Role.PUBLIC else MAX_CALLS
        if self._calls[caller] >= most:
            raise BusyError(f"{most} calls like this one are open already; try again later")
        self._calls[caller] += 1
        try:
            yield caller
        finally:
            self._calls[caller] -= 1

    async def call(self, operation: str, token: str, request: object) -> Any:
        method = self._method(operation)
        if not inspect.iscoroutinefunction(method):
            return await self.look(operation, token, lambda caller: method(caller, request))
        with self.admitted(operation, token) as caller:
            # A caller that hangs up must not leave a change half made.
            return await asyncio.shield(method(caller, request))

    async def stream(self, operation: str, token: str, request: object) -> AsyncGenerator[Any]:
        """An operation yields None while it waits, so that a revoked token ends its stream."""
        with self.admitted(operation, token) as caller:
            async with contextlib.aclosing(self._method(operation)(caller, request)) as replies:
                async for reply in replies:
                    self.access.admit(token, operation)
                    if reply is not None:
                        yield reply

    async def look(self, operation: str, token: str, work: Callable[[Caller], _T]) -> _T:
        """Do blocking work, such as rendering a page, for a caller who may do `operation`."""
        with self.admitted(operation, token) as caller:
            return await self._in_thread(work, caller)

    async def watch_tournament(
        self, caller: Caller, request: pb.WatchTournamentRequest
    ) -> AsyncIterator[pb.WatchTournamentResponse | None]:
        wanted = pb.GetTournamentRequest(id=request.id)
        seen: tuple[int, list[str]] | None = None
        while True:
            now = (await self._in_thread(self.reader.get_tournament, caller, wanted)).tournament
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
        wanted, beyond = request.filter, place(request.resume_token)
        while True:
            is_last = not request.follow
            if wanted.tournament:
                named = await self._in_thread(self.reader.tournament, caller, wanted.tournament)
                wanted.tournament = named.id  # A name may come to mean a later tournament.
                is_last |= named.row.has_ended
            rows, has_more = await self._in_thread(
                self.reader.records, caller, wanted, beyond, USUAL_PAGE
            )
            if rows:
                beyond = rows[-1].seq
                records = [row.record for row in rows]
                yield records_pb2.StreamRecordsResponse(records=records, resume_token=str(beyond))
            if not has_more:
                if is_last:
                    return
                await asyncio.sleep(FOLLOW_S)
                yield None

    def _method(self, operation: str) -> Callable[..., Any]:
        name = re.sub(r"(?<=.)([A-Z])", r"_\1", operation).lower()
        method: Callable[..., Any] = next(getattr(p, name) for p in self._parts if hasattr(p, name))
        return method

    async def _in_thread(self, work: Callable[..., _T], caller: Caller, *more: object) -> _T:
        thread = self._threads[caller.role]
        return await asyncio.get_running_loop().run_in_executor(thread, work, caller, *more)
