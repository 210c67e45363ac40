"""One reply for all who poll the same address, so that a crowd takes little time from play."""

from __future__ import annotations

import asyncio

from starlette.responses import Response

from .page_request import Handler, PageRequest

_SHARED_S = 0.2


def shared(handler: Handler) -> Handler:
    """A poll, which has `seen` in its query, may get the reply just made for the same caller."""

    async def answer(visit: PageRequest) -> Response:
        request, loop = visit.request, asyncio.get_running_loop()
        if "seen" not in request.query_params:
            return await handler(visit)
        caller = visit.dispatcher.access.admit(visit.token, "WatchTournament")
        replies: dict[object, asyncio.Future[Response]] = request.app.state.replies
        key = (caller, request.scope["path"], request.scope["query_string"], visit.takes_gzip)
        if key not in replies:
            replies[key] = asyncio.ensure_future(handler(visit))
            replies[key].add_done_callback(lambda _: loop.call_later(_SHARED_S, replies.pop, key))
        return await replies[key]

    return answer
