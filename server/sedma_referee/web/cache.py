"""Work that viewers share, so that a crowd takes little more time from play than one viewer."""

import asyncio
import math
import threading
from collections.abc import Awaitable, Callable
from time import monotonic, thread_time
from typing import Any, TypeVar

from cachetools import LRUCache, TLRUCache
from starlette.responses import Response

from ..operations.public_tournament import PublicTournament

_FRESH_S = 1.0
_SHARE_OF_A_CORE = 0.05
_SHARED_S = 0.2

_T = TypeVar("_T")


class PageCache:
    """This checks no access, so ask it only about a tournament that the caller may see."""

    def __init__(self) -> None:
        self._kept: LRUCache[object, tuple[PublicTournament, float, Any]] = LRUCache(64)
        self._lock = threading.Lock()

    def recent(
        self, make: Callable[..., _T], tournament: PublicTournament, *more: object
    ) -> tuple[PublicTournament, _T]:
        """Return `make(tournament, *more)`, after the revision that it was made from.

        During play that may be an earlier revision: the costlier the work, the longer it is kept.
        """
        key = (make, tournament.id, tournament.created_at, more)  # A deleted one's id is reused.
        with self._lock:
            kept = self._kept.get(key)
        if kept:
            earlier, fresh_until, value = kept
            is_fresh = tournament.has_only_played_since(earlier) and monotonic() < fresh_until
            if is_fresh or earlier.revision == tournament.revision:
                return earlier, value
        began = thread_time()
        made = make(tournament, *more)
        fresh_s = max(_FRESH_S, (thread_time() - began) / _SHARE_OF_A_CORE)
        with self._lock:
            self._kept[key] = tournament, monotonic() + fresh_s, made
        return tournament, made


class ReplyCache:
    """A reply is shared while it is being made, and for a moment after."""

    def __init__(self) -> None:
        self._replies: TLRUCache[object, asyncio.Future[Response]] = TLRUCache(
            1024, lambda _, reply, now: now + _SHARED_S if reply.done() else math.inf
        )

    def get(self, key: object, make: Callable[[], Awaitable[Response]]) -> Awaitable[Response]:
        if (reply := self._replies.get(key)) is None:
            reply = self._replies[key] = asyncio.ensure_future(make())
            # Storing it again starts its time to live.
            reply.add_done_callback(lambda done: self._replies.update({key: done}))
        return reply
