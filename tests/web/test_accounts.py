"""Joining, and the organiser's pages of entrants, on a private server."""

import html
import re

import pytest

from tests.support import Server
from tests.web.browsing import Visitor
from tests.web.viewing import MARKUP

pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("accounts"), "--private") as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture
def admin(server):
    return Visitor(server.pages, server.admin_token)


def token_on(page):
    return re.search(r"/join#(sedma_\w+)", page.text)[1]


def test_an_invited_visitor_joins_waits_and_is_approved(server, admin):
    made = admin.submit("/admin/invitations/create", group="club", cap="1", approval="1")
    path = re.search(r"/join\?code=\w+", made.text)[0]
    visitor = Visitor(server.pages)
    assert "Join <bdi>club" in visitor.get(path).text
    assert visitor.get(path[:-1]).status == 404
    assert "cannot be empty" in visitor.post(path, name=" ").text
    for _ in range(2):
        assert visitor.post(path, once="k", name=MARKUP).status == 303
    joined = visitor.get("/join")
    assert "Waiting for approval" in joined.text
    assert "has not approved" in visitor.get("/").text
    assert "is full" in Visitor(server.pages).get(path).text

    pages = [joined, admin.get("/admin/entrants"), admin.get("/admin/audit")]
    pages.append(admin.submit("/admin/entrants/approve", name=MARKUP))
    pages.append(visitor.get("/join"))
    assert all(MARKUP not in each.text and MARKUP in html.unescape(each.text) for each in pages)
    assert visitor.get("/").status == 200
    assert "Welcome" in Visitor(server.pages).submit("/join/personal", link=token_on(joined)).text


def test_new_links_and_revoking_ask_first(server, admin):
    def works(token):
        return Visitor(server.pages).post("/join/personal", link=f"/join#{token}").status == 303

    old = token_on(admin.submit("/admin/entrants/add", name="a/b & c"))
    query = "?name=A%2FB+%26+c"
    assert "stop working" in admin.submit(f"/admin/entrants/links{query}").text
    assert works(old)
    new = token_on(admin.submit(f"/admin/entrants/links{query}", confirmed="1"))
    assert (works(old), works(new)) == (False, True)
    assert "has no token" in admin.submit(f"/admin/entrants/revoke{query}", confirmed="1").text
    assert not works(new)
    assert "Tick at least one" in admin.submit("/admin/entrants/links").text


def test_a_bad_roster_keeps_its_preview(server, admin):
    before = list(server.admin.entrants())
    twice = admin.post("/admin/entrants/import", roster=("a.csv", b"name,id\nx,1\nX,2"))
    assert twice.status == 400
    assert "is on line 2 too" in twice.text and 'name="line" value="3"' in twice.text
    assert "CSV UTF-8" in admin.post("/admin/entrants/import", roster=("a.xlsx", b"PK\3\4")).text
    assert list(server.admin.entrants()) == before


def test_a_co_organiser_signs_in_and_is_named_in_the_log(server, admin):
    eva = Visitor(server.pages, token_on(admin.submit("/admin/organisers/add", name="Eva")))
    eva.submit("/admin/entrants/add", name="late")
    assert re.search(r"Eva \(organiser\).*: add entrant.*late", eva.get("/admin/audit").text)
    assert "Remove" not in eva.get("/admin/organisers").text
    assert eva.post("/admin/organisers/add", name="Adam").status == 403
    admin.submit("/admin/organisers/remove", name="Eva", confirmed="1")
    assert eva.get("/admin/entrants").status == 401
