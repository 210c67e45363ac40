"""Signing in. The cookie is a session's id and not the token, so it opens only the pages."""

import asyncio
import re
import secrets
from urllib.parse import parse_qsl

from starlette.responses import RedirectResponse, Response

from ..errors import InputError, RoleError, TokenError
from .page_request import PageRequest
from .renderer import render

_LONGEST_FORM = 8192
_SESSIONS_PER_TOKEN = 20
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


async def sign_in(request: PageRequest) -> Response:
    if request.http.method != "POST":
        return await _form_page(request, request.text("next"), "")
    form = await _form(request)
    token, wanted = form.get("token", "").strip(), form.get("next", "")
    try:
        request.dispatcher.access.admit(token or "none", "GetStandings")
    except TokenError as error:
        return await _form_page(request, wanted, str(error))
    earlier = [session for session, its in request.tokens_by_session.items() if its == token]
    for session in [*earlier[: 1 - _SESSIONS_PER_TOKEN], request.session]:
        request.tokens_by_session.pop(session, None)
    session = secrets.token_urlsafe(32)
    request.tokens_by_session[session] = token
    reply = RedirectResponse(wanted if _OWN_PAGE.fullmatch(wanted) else "/", 303)
    is_secure = request.http.scope["scheme"] == "https"
    reply.set_cookie(request.cookie_name, session, httponly=True, samesite="lax", secure=is_secure)
    return reply


async def sign_out(request: PageRequest) -> Response:
    await _form(request)
    request.tokens_by_session.pop(request.session, None)
    reply = RedirectResponse("/", 303)
    reply.delete_cookie(request.cookie_name)
    return reply


async def _form_page(request: PageRequest, wanted: str, problem: str) -> Response:
    context = {"next": wanted, "problem": problem, "site": request.site}
    page = await asyncio.to_thread(render, "sign_in.html", **context)
    return request.reply(page, status=401 if problem else 200)


async def _form(request: PageRequest) -> dict[str, str]:
    if request.http.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise RoleError("this form was sent from another site")
    body = b""
    async for chunk in request.http.stream():
        body += chunk
        if len(body) > _LONGEST_FORM:
            raise InputError("the form is too long to hold a token")
    return dict(parse_qsl(body.decode(errors="replace")))
