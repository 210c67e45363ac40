"""Signing in. The cookie stands for a token but is not one, so it opens nothing but the pages."""

from __future__ import annotations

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


async def sign_in(visit: PageRequest) -> Response:
    if visit.request.method != "POST":
        return await _form_page(visit, visit.text("next"), "")
    form = await _form(visit)
    token, wanted = form.get("token", "").strip(), form.get("next", "")
    try:
        visit.dispatcher.access.admit(token or "none", "GetStandings")
    except TokenError as error:
        return await _form_page(visit, wanted, str(error))
    earlier = [session for session, its in visit.sessions.items() if its == token]
    for session in [*earlier[: 1 - _SESSIONS_PER_TOKEN], visit.session]:
        visit.sessions.pop(session, None)
    session = secrets.token_urlsafe(32)
    visit.sessions[session] = token
    reply = RedirectResponse(wanted if _OWN_PAGE.fullmatch(wanted) else "/", 303)
    is_secure = visit.request.scope["scheme"] == "https"
    reply.set_cookie(visit.cookie_name, session, httponly=True, samesite="lax", secure=is_secure)
    return reply


async def sign_out(visit: PageRequest) -> Response:
    await _form(visit)
    visit.sessions.pop(visit.session, None)
    reply = RedirectResponse("/", 303)
    reply.delete_cookie(visit.cookie_name)
    return reply


async def _form_page(visit: PageRequest, wanted: str, problem: str) -> Response:
    facts = {"next": wanted, "problem": problem, "site": visit.site}
    page = await asyncio.to_thread(render, "sign_in.html", **facts)
    return visit.reply(page, status=401 if problem else 200)


async def _form(visit: PageRequest) -> dict[str, str]:
    if visit.request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise RoleError("this form was sent from another site")
    body = b""
    async for chunk in visit.request.stream():
        body += chunk
        if len(body) > _LONGEST_FORM:
            raise InputError("the form is too long to hold a token")
    return dict(parse_qsl(body.decode(errors="replace")))
