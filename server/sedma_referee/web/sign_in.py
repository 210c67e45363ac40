"""Signing in with a token or with the link that `sedma serve` prints, and signing out."""

import asyncio
import re

from starlette.responses import RedirectResponse, Response

from ..errors import TokenError
from ..operations.links import token_in
from .forms import Done, Form, posted
from .page_request import PageRequest
from .renderer import render
from .sessions import SIGNED_OUT

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


async def sign_in_page(request: PageRequest) -> Response:
    page = await asyncio.to_thread(
        render,
        "sign_in.html",
        site=request.site,
        next=request.typed.get("next", request.text("next")),
        key=request.text("key"),
        problem=request.problem,
        ended=request.why_signed_out,
    )
    return request.reply(page)


@posted(None, page=sign_in_page)
async def sign_in(request: PageRequest, form: Form) -> Done:
    request.dispatcher.attempts.count(request.client_address)
    token, wanted = token_in(form.text("token")), form.text("next")
    if key := form.text("key"):
        token = request.site.sessions.use_link_key(key)
        if not token:
            raise TokenError("this link has been used or has expired; sign in with the token")
    caller = request.dispatcher.access.admit(token or "none", "GetStandings")
    if wanted in ("", "/"):
        wanted = "/play" if request.site.play else "/me" if caller.name else "/admin"
    return Done(wanted if _OWN_PAGE.fullmatch(wanted) else "/", sign_in=token)


@posted(None, page=sign_in_page)
async def sign_out(request: PageRequest, form: Form) -> Response:
    request.site.sessions.end(request.session)
    reply = RedirectResponse("/", 303)
    request.set_cookie(reply, request.cookie_name, SIGNED_OUT)
    return reply
