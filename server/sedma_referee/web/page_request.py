"""One HTTP request, and the decorators that turn a function of it into a route's handler."""

import contextlib
import gzip
import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from starlette.datastructures import FormData, Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Scope

from .. import errors
from ..logs import log
from ..operations import Caller, Dispatcher, ResultOperations
from ..operations.analysis import AnalysisQueue
from ..operations.paging import LARGEST_PAGE, ListRequest
from ..operations.person_play import PersonPlay
from ..operations.public_tournament import PublicTournament
from ..operations.retention import Retention
from ..table.public import PublicTable
from .cache import PageCache, ReplyCache
from .renderer import link, render
from .sessions import Notice, Notices, Sessions

_WORTH_COMPRESSING = 4096
_STATUSES: dict[type, int] = {
    errors.TokenError: 401,
    errors.RoleError: 403,
    errors.NotFoundError: 404,
    errors.InputError: 400,
    errors.AddressLimitError: 429,
    errors.BusyError: 503,
    ClientDisconnect: 400,
}

_T = TypeVar("_T")


@dataclass(frozen=True)
class Site:
    """The process that serves the pages. The defaults are for `sedma view`, which plays nothing."""

    address: str = ""
    """Bots set SEDMA_ADDRESS to this."""
    public_tables: Callable[[str, int], list[PublicTable]] = lambda tournament, most: []
    """This must be called on the event loop."""
    metrics: Callable[[], bytes] | None = None
    public_url: str = ""
    """Visitors reach the pages here, as in https://sedma.example.org, if the organiser said so."""
    retention: Retention = field(default_factory=Retention)
    sessions: Sessions = field(default_factory=Sessions)
    analyses: AnalysisQueue = field(default_factory=AnalysisQueue)
    is_static: bool = False
    """Whether the pages are drawn for `sedma publish`."""
    has_all_replays: bool = True
    play: PersonPlay | None = None
    """Only `sedma play` has this."""


class PageRequest:
    def __init__(self, request: Request) -> None:
        self.http = request
        self.dispatcher: Dispatcher = request.app.state.dispatcher
        self.site: Site = request.app.state.site
        self.cache: PageCache = request.app.state.cache
        self.notices: Notices = request.app.state.notices
        self.reader: ResultOperations = self.dispatcher.reader
        self.client_address = client_address(self.dispatcher, request.scope)
        self.cookie_name = f"sedma-{request.scope['server'][1]}"
        """The name has the port in it, since browsers share cookies among a host's ports."""
        self.notice_cookie_name = f"{self.cookie_name}-notice"
        self.session = request.cookies.get(self.cookie_name, "")
        self.takes_gzip = "gzip" in request.headers.get("accept-encoding", "")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        self.token = token.strip() if scheme.lower() == "bearer" else self._token_of_session()
        self.typed = FormData()
        """These are the values of the form that was sent."""
        self.problem = ""
        """This says why that form was refused."""

    def _token_of_session(self) -> str:
        """A session that has ended leaves its visitor a member of the public."""
        token = self.site.sessions.token(self.session)
        try:
            self.dispatcher.access.admit(token, "GetStandings")
        except errors.TokenError:
            return ""
        return token

    @property
    def why_signed_out(self) -> str:
        if not self.session or self.token:
            return ""
        if why := self.why_waiting:
            return f"Please wait: {why}."
        return self.site.sessions.why_ended(self.session)

    @property
    def why_waiting(self) -> str:
        """Explain a session that will work once the organiser has approved its entrant."""
        return self.dispatcher.access.why_waiting(self.site.sessions.token(self.session))

    def start_session(self, token: str) -> str:
        self.site.sessions.end(self.session)
        return self.site.sessions.start(token)

    def set_cookie(self, reply: Response, name: str, value: str) -> None:
        is_secure = self.origin.startswith("https:")
        reply.set_cookie(name, value, httponly=True, samesite="lax", secure=is_secure)

    def take_notice(self) -> Notice | None:
        if self.http.method != "GET" or "seen" in self.http.query_params:
            return None
        id_ = self.http.cookies.get(self.notice_cookie_name, "")
        return self.notices.take(id_, self.http.scope["path"])

    @property
    def origin(self) -> str:
        return self.site.public_url or str(self.http.base_url).rstrip("/")

    def absolute_link(self, path: str, /, **parameters: object) -> str:
        """Make an address to pass on to others, at the public URL if the organiser set one."""
        return self.origin + link(path, **parameters)

    def page_url(self) -> str:
        """Return the address to come back to: this page's, or that of the page that sent a form."""
        if self.http.method != "POST":
            return self.url()
        with contextlib.suppress(ValueError):
            sender = urlsplit(self.http.headers.get("referer", ""))
            return sender._replace(scheme="", netloc="").geturl()
        return ""

    def text(self, name: str) -> str:
        return self.http.query_params.get(name, "")

    def number(self, name: str, usual: int = 0, *, digits: int = 15) -> int:
        return whole_number(name, self.text(name), usual, digits=digits)

    def url(self, **changes: object) -> str:
        """Return this page's address, with some of its parameters changed."""
        wanted = {**self.http.query_params, "seen": None, **changes}
        return link(self.http.scope["path"], **wanted)

    def admit(self, operation: str) -> Caller:
        return self.dispatcher.access.admit(self.token, operation)

    async def run(self, operation: str, work: Callable[[Caller], _T]) -> _T:
        return await self.dispatcher.run(operation, self.token, work, self.client_address)

    async def call(self, operation: str, message: object) -> Any:
        """Call an operation of the API as this visitor."""
        if not self.site.address:
            raise errors.NotFoundError("these pages only show results; `sedma serve` has this one")
        return await self.dispatcher.call(operation, self.token, message, self.client_address)

    async def call_all_pages(self, operation: str, message: ListRequest) -> AsyncGenerator[Any]:
        """Yield every page of one of the API's lists."""
        message.page_size = LARGEST_PAGE
        while True:
            page = await self.call(operation, message)
            yield page
            if not page.next_page_token:
                return
            message.page_token = page.next_page_token

    def stream(self, operation: str, message: object) -> AsyncGenerator[Any]:
        return self.dispatcher.stream(operation, self.token, message, self.client_address)

    async def show(self, caller: Caller, template: str, **context: object) -> Response:
        """Draw a page off the event loop, for a handler that has admitted the caller."""
        return await self.reader.in_thread(lambda _: self.page(caller, template, **context), caller)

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


def client_address(dispatcher: Dispatcher, scope: Scope) -> str:
    peer, _ = scope.get("client") or ("", 0)
    return dispatcher.proxies.client(peer, Headers(scope=scope).getlist("x-forwarded-for"))


def whole_number(name: str, text: str, usual: int, *, digits: int) -> int:
    if text and not (text.isascii() and text.isdigit() and len(text) <= digits):
        raise errors.InputError(f"{name} must be a whole number, not {text[:20]!r}")
    return int(text) if text else usual


def status_of(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        is_missing = error.status_code == 404
        return error.status_code, "there is no such page" if is_missing else error.detail
    for kind in type(error).__mro__:
        if kind in _STATUSES:
            return _STATUSES[kind], str(error)
    is_expected = isinstance(error, errors.SedmaError)
    log.error(f"a page failed: {error}", exc_info=None if is_expected else error)
    if isinstance(error, errors.DamagedStoreError):
        return 500, error.without_path
    return 500, "the server failed; its log says why"


Handler = Callable[[PageRequest], Awaitable[Response]]


def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def answer(http: Request) -> Response:
        request = PageRequest(http)
        reply = await handler(request)
        if request.token or http.method == "POST" or request.notice_cookie_name in http.cookies:
            reply.headers["cache-control"] = "no-store"
        return reply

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
        try:
            return await replies.get(key, lambda: handler(request))
        except errors.AddressLimitError:  # It may have been another viewer's address.
            return await handler(request)

    return answer
