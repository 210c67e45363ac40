"""Every route against every role. The routes are the app's own, so a new one is tried too."""

import re

import pytest
from starlette.routing import Route

from sedma_referee.web.app import routes
from tests.support import Server
from tests.web.browsing import Visitor

pytestmark = pytest.mark.xdist_group("web")

ORGANISERS = {"co-organiser", "admin"}
WITH_TOKEN = {"entrant", *ORGANISERS}
EVERYONE = {"public", *WITH_TOKEN}
READERS = None
"""This is everyone, but on a private server only those who have a token."""
# The first pattern that fits the start of a route says who may use it.
ALLOWED = {
    "POST /admin/organisers": {"admin"},
    r"(GET|POST) /admin\b": ORGANISERS,
    r"(GET|POST) /me\b": {"entrant"},
    r"(GET|POST) /(sign-in|sign-out|join)\b": EVERYONE,
    r"GET /($|start|tournaments/|replay|contract\.zip|play\.proto|metrics)": READERS,
}
EVENT = 'name = "cup"\n[[bots]]\nrun = "random"\n[[bots]]\nrun = "greedy"\n'


def allowed_roles(route, is_private):
    found = [roles for pattern, roles in ALLOWED.items() if re.match(pattern, route)]
    assert found, f"say in ALLOWED who may use {route}"
    return found[0] or (WITH_TOKEN if is_private else EVERYONE)


@pytest.mark.parametrize("flags", [[], ["--private"]], ids=["public", "private"])
def test_every_route_against_every_role(tmp_path, flags):
    tried = [
        ("POST" if "POST" in route.methods else "GET", route.path)
        for route in routes()
        if isinstance(route, Route)
    ]
    with Server(tmp_path, *flags) as server:
        server.admin.create_tournament(EVENT)
        tokens = {
            "public": "",
            "entrant": server.admin.add_entrant("ann").token,
            "co-organiser": server.admin.add_organiser("olga").token,
            "admin": server.admin_token,
        }
        if flags:  # A private server differs only for the public.
            tokens = {role: tokens[role] for role in ("public", "entrant")}
        wrong = []
        for method, path in tried:
            route, url = f"{method} {path}", re.sub(r"\{.*?\}", "cup", path)
            allowed = allowed_roles(route, bool(flags))
            for role, token in tokens.items():
                visitor = Visitor(server.pages, token)
                if method == "POST" and role == "admin":
                    for forged in ({"origin": "https://a.test"}, {"sec-fetch-site": "same-site"}):
                        assert "from another site" in visitor.post(url, forged).text, route
                values = {"token": tokens["entrant"]} if path == "/sign-in" else {}
                reply = visitor.post(url, **values) if method == "POST" else visitor.get(url)
                if role in allowed:
                    is_right = reply.status in (200, 303, 400, 404)
                else:
                    is_right = reply.status == (401 if role == "public" else 403)
                if not is_right or (token and reply.headers["cache-control"] != "no-store"):
                    wrong.append((route, role, reply.status))
        assert wrong == []
        assert "a page failed" not in server.log
