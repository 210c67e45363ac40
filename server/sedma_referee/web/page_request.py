"""One request: whose it is, what it asks for, and the way to the desk."""

from __future__ import annotations

import gzip
import json
from collections.abc import Awaitable, Callable
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response

from ..director.tournament import Tournament
from ..errors import InputError
from ..operations import Caller, Dispatcher, ResultOperations
from .cache import PageCache
from .renderer import link, render
from .site import Site

_WORTH_PACKING = 4096

_T = TypeVar("_T")


class PageRequest:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.dispatcher: Dispatcher = request.app.state.dispatcher
        self.site: Site = request.app.state.site
        self.cache: PageCache = request.app.state.cache
        self.sessions: dict[str, str] = request.app.state.sessions
        """The token behind each cookie."""
        self.reader: ResultOperations = self.dispatcher.reader

    @property
    def cookie_name(self) -> str:
        """Browsers share cookies among a host's ports."""
        return f"sedma-{self.request.scope['server'][1]}"

    @property
    def session(self) -> str:
        return self.request.cookies.get(self.cookie_name, "")

    @property
    def token(self) -> str:
        scheme, _, token = self.request.headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else self.sessions.get(self.session, "")

    @property
    def takes_gzip(self) -> bool:
        return "gzip" in self.request.headers.get("accept-encoding", "")

    def text(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def number(self, name: str, usual: int = 0) -> int:
        text = self.text(name)
        if text and not (text.isascii() and text.isdigit() and len(text) < 16):
            raise InputError(f"{name} must be a whole number, not {text[:20]!r}")
        return int(text) if text else usual

    def here(self, **changes: object) -> str:
        """This page's address, with some of its parameters changed."""
        wanted = {**self.request.query_params, "seen": None, **changes}
        return link(self.request.scope["path"], **wanted)

    async def look(self, operation: str, work: Callable[[Caller], _T]) -> _T:
        return await self.dispatcher.run(operation, self.token, work)

    def tournament(self, caller: Caller) -> Tournament:
        return self.reader.tournament(caller, self.request.path_params["id"])

    def page(self, caller: Caller, template: str, **facts: object) -> Response:
        return self.reply(render(template, caller=caller, site=self.site, visit=self, **facts))

    def json(self, value: object) -> Response:
        return self.reply(json.dumps(value, ensure_ascii=False), "application/json")

    def reply(self, text: str, media_type: str = "text/html", status: int = 200) -> Response:
        """Packed here, in the thread that made it, and not by middleware on the event loop."""
        body, headers = text.encode(errors="replace"), {"vary": "accept-encoding"}
        if len(body) > _WORTH_PACKING and self.takes_gzip:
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
        return lambda visit: visit.look(operation, lambda caller: work(visit, caller))

    return handler_of
