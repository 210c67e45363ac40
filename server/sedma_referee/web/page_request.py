"""One HTTP request, and the decorators that turn a function of it into a route's handler."""

import gzip
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response

from ..errors import InputError
from ..operations import Caller, Dispatcher, ResultOperations
from ..operations.public_tournament import PublicTournament
from ..table.public import PublicTable
from .cache import PageCache, ReplyCache
from .renderer import link, render

_WORTH_COMPRESSING = 4096

_T = TypeVar("_T")


@dataclass(frozen=True)
class Site:
    """The process that serves the pages. The defaults are for `sedma view`, which plays nothing."""

    address: str = ""
    """Bots set SEDMA_ADDRESS to this."""
    public_tables: Callable[[str, int], list[PublicTable]] = lambda tournament, most: []
    """This must be called on the event loop."""
    metrics: Callable[[], bytes] | None = None


class PageRequest:
    def __init__(self, request: Request) -> None:
        self.http = request
        self.dispatcher: Dispatcher = request.app.state.dispatcher
        self.site: Site = request.app.state.site
        self.cache: PageCache = request.app.state.cache
        self.tokens_by_session: dict[str, str] = request.app.state.sessions
        self.reader: ResultOperations = self.dispatcher.reader
        self.cookie_name = f"sedma-{request.scope['server'][1]}"
        """The name has the port in it, since browsers share cookies among a host's ports."""
        self.session = request.cookies.get(self.cookie_name, "")
        self.takes_gzip = "gzip" in request.headers.get("accept-encoding", "")

    @property
    def token(self) -> str:
        scheme, _, token = self.http.headers.get("authorization", "").partition(" ")
        in_session = self.tokens_by_session.get(self.session, "")
        return token.strip() if scheme.lower() == "bearer" else in_session

    def text(self, name: str) -> str:
        return self.http.query_params.get(name, "")

    def number(self, name: str, usual: int = 0) -> int:
        text = self.text(name)
        if text and not (text.isascii() and text.isdigit() and len(text) < 16):
            raise InputError(f"{name} must be a whole number, not {text[:20]!r}")
        return int(text) if text else usual

    def url(self, **changes: object) -> str:
        """Return this page's address, with some of its parameters changed."""
        wanted = {**self.http.query_params, "seen": None, **changes}
        return link(self.http.scope["path"], **wanted)

    def admit(self, operation: str) -> Caller:
        return self.dispatcher.access.admit(self.token, operation)

    async def run(self, operation: str, work: Callable[[Caller], _T]) -> _T:
        return await self.dispatcher.run(operation, self.token, work)

    def tournament(self, caller: Caller) -> PublicTournament:
        return PublicTournament(self.reader, caller, self.http.path_params["id"])

    def page(self, caller: Caller, template: str, **context: object) -> Response:
        return self.reply(render(template, caller=caller, site=self.site, request=self, **context))

    def json(self, value: object) -> Response:
        return self.reply(json.dumps(value, ensure_ascii=False), "application/json")

    def reply(self, text: str, media_type: str = "text/html", status: int = 200) -> Response:
        """Compress in the thread that made the text, since middleware would use the event loop."""
        body, headers = text.encode(errors="replace"), {"vary": "accept-encoding"}
        if len(body) > _WORTH_COMPRESSING and self.takes_gzip:
            body, headers["content-encoding"] = gzip.compress(body, 1), "gzip"
        return Response(body, status, headers, media_type)


Handler = Callable[[PageRequest], Awaitable[Response]]


def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        return await handler(PageRequest(request))

    return answer


def needs(operation: str) -> Callable[[Callable[[PageRequest, Caller], Response]], Handler]:
    """Make a handler of blocking work: it runs in a thread, for those who may do `operation`."""

    def handler_of(work: Callable[[PageRequest, Caller], Response]) -> Handler:
        return lambda request: request.run(operation, lambda caller: work(request, caller))

    return handler_of


def shared(handler: Handler) -> Handler:
    """Let a poll, which has `seen` in its query, get the reply just made for the same caller."""

    async def answer(request: PageRequest) -> Response:
        if "seen" not in request.http.query_params:
            return await handler(request)
        caller, scope = request.admit("WatchTournament"), request.http.scope
        key = (caller, scope["path"], scope["query_string"], request.takes_gzip)
        replies: ReplyCache = request.http.app.state.replies
        return await replies.get(key, lambda: handler(request))

    return answer
