"""The routes, the headers of every reply, and errors as pages."""

import asyncio
import mimetypes
import re
from pathlib import Path
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .. import errors
from ..operations import Dispatcher
from ..text import is_loopback_address
from . import downloads, join, me, pages, play, replay_pages, sign_in, start
from .admin import routes as admin_routes
from .cache import PageCache, ReplyCache
from .forms import SentForms
from .page_request import Handler, PageRequest, Site, endpoint, status_of
from .renderer import render
from .sessions import Notices

_ROUTES: dict[str, Handler] = {
    "/": pages.home,
    "/start": start.start_page,
    "/start/{starter}.zip": start.starter,
    "/start/{wheel}": start.wheel,
    "/me": me.own_page,
    "/me/download": me.download,
    "/me/logs": me.logs,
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
    "/replay/analysis.json": replay_pages.analysis,
    "/replay/turn.json": downloads.turn,
    "/replay/record.jsonl": downloads.record,
    "/contract.zip": downloads.contract,
    "/play.proto": downloads.play_proto,
    "/metrics": downloads.metrics,
    "/sign-in": sign_in.sign_in_page,
    "/join": join.join_page,
    **admin_routes.PAGES,
}
FORMS: dict[str, Handler] = {
    "/sign-in": sign_in.sign_in,
    "/sign-out": sign_in.sign_out,
    "/join": join.join,
    "/join/personal": join.use_personal_link,
    "/me/upload": me.upload,
    "/me/roll-back": me.roll_back,
    "/me/practice": me.start_practice,
    "/me/practice/stop": me.stop_practice,
    **admin_routes.FORMS,
}
_PLAY_ROUTES = [
    Route("/play", endpoint(play.play_page)),
    Route("/play/seat.json", endpoint(play.seat)),
    Route("/play/start", endpoint(play.start), methods=["POST"]),
    Route("/play/move", endpoint(play.move), methods=["POST"]),
]
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_WRONG_HOST = (
    "These pages answer only as localhost or 127.0.0.1, or at the --public-url of `sedma serve`.\n"
)
_CROSS_SITE = (
    "This form was sent from another site, so nothing was done. "
    "Behind a proxy, `sedma serve` needs --public-url.\n"
)
_SHOWN_AS_PAGES = (errors.SedmaError, HTTPException, ClientDisconnect, 500)


def routes() -> list[Route | Mount]:
    # The Windows registry may give other types, and a browser then refuses the file.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    mimetypes.add_type("image/svg+xml", ".svg")
    return [
        *(Route(path, endpoint(handler)) for path, handler in _ROUTES.items()),
        *(Route(path, endpoint(handler), methods=["POST"]) for path, handler in FORMS.items()),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]


def make_app(dispatcher: Dispatcher, site: Site, *, is_loopback: bool) -> ASGIApp:
    served = [*routes(), *(_PLAY_ROUTES if site.play else ())]
    app = Starlette(routes=served, exception_handlers=dict.fromkeys(_SHOWN_AS_PAGES, _error_page))
    app.state.dispatcher, app.state.site = dispatcher, site
    app.state.replies, app.state.cache = ReplyCache(), PageCache()
    app.state.notices, app.state.sent_forms = Notices(), SentForms()
    return _guarded(app, site.public_url, is_loopback)


def _guarded(app: ASGIApp, public_url: str, is_loopback: bool) -> ASGIApp:
    public_name = urlsplit(public_url).hostname

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                sent.update(_HEADERS)
                sent.setdefault("cache-control", "private, no-cache")
            await send(message)

        answer, headers = app, Headers(scope=scope)
        name = re.sub(r":\d*$", "", headers.get("host", "")).strip("[]").lower()
        # Otherwise any site could point its own name at 127.0.0.1, and read these pages.
        if is_loopback and not (name in ("localhost", public_name) or is_loopback_address(name)):
            answer = PlainTextResponse(_WRONG_HOST, 421)
        elif scope["method"] not in ("GET", "HEAD") and _is_cross_site(headers, public_url):
            answer = PlainTextResponse(_CROSS_SITE, 403)
        await answer(scope, receive, send_with_headers)

    return guard


def _is_cross_site(headers: Headers, public_url: str) -> bool:
    """Every browser sends one of these headers with a POST, and no page can forge them."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP beyond loopback, browsers send only Origin.
    origin, host = headers.get("origin"), headers.get("host")
    return bool(origin) and origin not in (public_url, f"http://{host}", f"https://{host}")


async def _error_page(http: Request, error: Exception) -> Response:
    request, (status, message) = PageRequest(http), status_of(error)
    reply: Response = PlainTextResponse(message + "\n", status)
    if "text/html" in http.headers.get("accept", ""):
        template = "sign_in.html" if status == 401 else "error.html"
        context = {"status": status, "message": message, "site": request.site}
        context |= {"next": request.page_url(), "has_token": bool(request.token)}
        context |= {"ended": request.why_signed_out, "was_form": http.method == "POST"}
        reply = request.reply(await asyncio.to_thread(render, template, **context), status=status)
    if status == 401:
        reply.headers["www-authenticate"] = "Bearer"
    reply.headers["cache-control"] = "no-store"
    return reply
