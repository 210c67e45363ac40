"""The routes, the headers of every reply, and errors as pages."""

import asyncio
import re
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .. import errors
from ..logs import log
from ..operations import Dispatcher
from ..text import is_loopback_address
from . import downloads, pages, replay_pages, sign_in
from .cache import PageCache, ReplyCache
from .page_request import Handler, PageRequest, Site, endpoint
from .renderer import render

_ROUTES: dict[str, Handler] = {
    "/": pages.home,
    "/start": pages.start,
    "/tournaments/{id}": pages.tournament_page,
    "/tournaments/{id}/entrant": pages.entrant,
    "/tournaments/{id}/matches": pages.match_list,
    "/tournaments/{id}/pairings": pages.pairing_list,
    "/tournaments/{id}/live": replay_pages.live,
    "/tournaments/{id}/live.json": replay_pages.live_tables,
    "/tournaments/{id}/records.jsonl": downloads.records,
    "/tournaments/{id}/standings.csv": downloads.standings,
    "/replay": replay_pages.replay,
    "/replay/deal.json": replay_pages.deal,
    "/replay/turn.json": downloads.turn,
    "/replay/record.jsonl": downloads.record,
    "/contract.zip": downloads.contract,
    "/play.proto": downloads.play_proto,
    "/metrics": downloads.metrics,
}
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "private, no-cache",
}
_STATUSES: dict[type, int] = {
    errors.TokenError: 401,
    errors.RoleError: 403,
    errors.NotFoundError: 404,
    errors.InputError: 400,
    errors.BusyError: 503,
    ClientDisconnect: 400,
}
_SHOWN_AS_PAGES = (errors.SedmaError, HTTPException, ClientDisconnect, 500)


def make_app(dispatcher: Dispatcher, site: Site, *, is_loopback: bool) -> ASGIApp:
    routes = [
        *(Route(path, endpoint(handler)) for path, handler in _ROUTES.items()),
        Route("/sign-in", endpoint(sign_in.sign_in), methods=["GET", "POST"]),
        Route("/sign-out", endpoint(sign_in.sign_out), methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(_SHOWN_AS_PAGES, _error_page))
    app.state.dispatcher, app.state.site = dispatcher, site
    app.state.sessions, app.state.replies, app.state.cache = {}, ReplyCache(), PageCache()
    return _guarded(app, is_loopback)


def _guarded(app: ASGIApp, is_loopback: bool) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = app
        # Otherwise any site could point its own name at 127.0.0.1, and read these pages.
        if is_loopback and not _names_loopback(Headers(scope=scope).get("host", "")):
            answer = PlainTextResponse("These pages answer only as localhost or 127.0.0.1.\n", 421)
        await answer(scope, receive, send_with_headers)

    return guard


def _names_loopback(host: str) -> bool:
    name = re.sub(r":\d*$", "", host).strip("[]").lower()
    return name == "localhost" or is_loopback_address(name)


async def _error_page(http: Request, error: Exception) -> Response:
    request, (status, message) = PageRequest(http), _status_of(error)
    reply: Response = PlainTextResponse(message + "\n", status)
    if "text/html" in http.headers.get("accept", ""):
        template = "sign_in.html" if status == 401 else "error.html"
        context = {"status": status, "message": message, "site": request.site}
        context |= {"next": request.url(), "has_token": bool(request.token)}
        reply = request.reply(await asyncio.to_thread(render, template, **context), status=status)
    if status == 401:
        reply.headers["www-authenticate"] = "Bearer"
        reply.delete_cookie(request.cookie_name)
    return reply


def _status_of(error: Exception) -> tuple[int, str]:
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
