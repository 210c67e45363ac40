"""The form mechanism and sessions, on forms of this module's own in a server without processes."""

import asyncio
import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from jinja2 import ChoiceLoader, DictLoader

from sedma.v1.submissions_pb2 import GetSubmissionRulesResponse
from sedma_referee.errors import InputError
from sedma_referee.operations import Access, Dispatcher, ResultOperations
from sedma_referee.store import Database, accounts
from sedma_referee.web import Site, app, serve_pages
from sedma_referee.web.forms import Done, posted
from sedma_referee.web.page_request import needs
from sedma_referee.web.renderer import templates
from sedma_referee.web.sessions import SESSION_S, SIGN_IN_LINK_S, Sessions
from tests.web.browsing import Visitor
from tests.web.viewing import MARKUP

pytestmark = pytest.mark.xdist_group("web")

TOP = '{% extends "admin/layout.html" %}'
TOP += '{% import "forms.html" as forms with context %}{% block content %}'
TEMPLATES = {
    "notes.html": TOP
    + """{% for action in ("/notes", "/notes?other=1") %}{% call(typed) forms.form(action, "Add") %}
    {{ forms.field(typed, "text", "Text", required=true) }}{{ forms.checkbox(typed, "box", "Box") }}
    {{ forms.select(typed, "kind", "Kind", ["a", ("b", "B")]) }}
    {{ forms.time_field(typed, "due", "Due") }}{% endcall %}{% endfor %}
    {{ forms.button("/notes", "Go", text="go") }}{{ request.absolute_link("/a b", c="&") }}
    {% endblock %}""",
    "organise.html": TOP + "<h1>Organise</h1>{% endblock %}",
    "ask.html": TOP + '{{ forms.confirm("Yes", "/notes") }}{% endblock %}',
}


@pytest.fixture
def served(tmp_path, monkeypatch, request):
    state = SimpleNamespace(
        done=[], now=0, rules=GetSubmissionRulesResponse(limits={"upload_mb": 1})
    )
    notes = needs("GetStandings")(lambda request, caller: request.page(caller, "notes.html"))

    @posted("GetStandings", page=notes)
    async def add(request, form):
        if form.text("kind") == "b":
            raise InputError("that kind is wrong")
        await asyncio.sleep(0.01)  # A repeat gets its chance to overtake.
        state.done.append(form.text("text"))
        return Done("/notes", "Added", {"Key": "s3cret"}, sign_in=form.text("as"))

    @posted("AddEntrant", page=notes)
    async def ask(request, form):
        if not form.is_confirmed:
            return await form.preview("ask.html")
        state.done.append((form.text("text"), form.file("file").filename, await form.data("file")))
        return Done("/notes")

    @posted("Submit", page=notes, upload=True)
    async def upload(request, form):
        state.done.append(await form.data("file"))
        return Done("/notes")

    monkeypatch.setattr(
        templates, "loader", ChoiceLoader([templates.loader, DictLoader(TEMPLATES)])
    )
    monkeypatch.setitem(app._ROUTES, "/notes", notes)
    # The real overview calls operations that this server does not have.
    admin = needs("ListEntrants")(lambda request, caller: request.page(caller, "organise.html"))
    monkeypatch.setitem(app._ROUTES, "/admin", admin)
    for path, handler in {"/notes": add, "/ask": ask, "/upload": upload}.items():
        monkeypatch.setitem(app.FORMS, path, handler)
    state.access, state.sessions = Access("boss"), Sessions(lambda: state.now)
    site = Site("host:1", public_url=getattr(request, "param", ""), sessions=state.sessions)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    with Database(tmp_path / "data", create=True) as database:
        thread.start()

        def wait(work):
            return asyncio.run_coroutine_threadsafe(work, loop).result()

        state.token = wait(database.write(accounts.add, "ann", {}))
        state.access.set_accounts(wait(database.read(accounts.everyone)), [])
        operations = {"GetSubmissionRules": lambda caller, message: state.rules}
        dispatcher = Dispatcher(state.access, ResultOperations(database), operations)
        serving = serve_pages(dispatcher, site, ("127.0.0.1", 0), None)
        state.pages = wait(serving.__aenter__())
        yield state
        wait(serving.__aexit__(None, None, None))
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def hidden_values(page):
    found = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def test_a_form_sent_many_times_at_once_is_done_once_and_its_secret_shown_once(served):
    visitor = Visitor(served.pages)
    values = {"once": hidden_values(visitor.get("/notes"))["once"], "text": "x", "as": served.token}
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: visitor.post("/notes", **values), range(6)))
    assert ([reply.status for reply in replies], served.done) == ([303] * 6, ["x"])
    assert "s3cret" not in visitor.get("/").text + visitor.get("/notes?seen=").text
    assert "s3cret" not in Visitor(served.pages).get("/notes").text
    page = visitor.get("/notes")
    assert all(each in page.text for each in ("Added.", "s3cret", "Sign out <bdi>ann"))
    assert page.headers["cache-control"] == "no-store"
    again = visitor.submit("/notes", **values).text
    assert ("sent already" in again, "s3cret" in again, served.done) == (True, False, ["x"])
    visitor.post("/notes", **values | {"text": "changed after Back"})
    assert served.done == ["x", "changed after Back"]


def test_a_refused_form_comes_back_as_it_was_typed(served):
    page = Visitor(served.pages).post("/notes", once="k", text=MARKUP, kind="b", box="1")
    assert (page.status, "That kind is wrong." in page.text) == (400, True)
    assert MARKUP not in page.text
    kept = (MARKUP, '"b" selected', '"1" checked')
    assert [html.unescape(page.text).count(each) for each in kept] == [1, 1, 1]


def test_a_preview_changes_nothing_and_carries_its_file(served):
    visitor, data = Visitor(served.pages, "boss"), bytes(range(256))
    preview = visitor.post("/ask", once="k", text=MARKUP, file=("třída 1.csv", data))
    assert (preview.status, served.done) == (200, [])
    for _ in range(2):
        assert visitor.post("/ask", **hidden_values(preview), confirmed="1").status == 303
    assert served.done == [(MARKUP, "třída 1.csv", data)]


def test_an_upload_is_bounded_and_refused_unread(served):
    def announce(visitor, size):
        headers = {"content-length": str(size), "content-type": "multipart/form-data; boundary=b"}
        return visitor.send("POST", "/upload", None, headers)

    ann = Visitor(served.pages, served.token)
    assert announce(Visitor(served.pages), 100).status == 401
    assert "larger than 1 MB" in announce(ann, 2 << 20).text
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    kind = {"content-type": "multipart/form-data; boundary=b"}
    assert (
        "larger than 1 MB" in ann.send("POST", "/upload", iter([start, bytes(2 << 20)]), kind).text
    )
    assert "cannot be read" in ann.send("POST", "/upload", b"nonsense", kind).text
    assert "No file was chosen" in ann.post("/upload", file=("", b"")).text
    for data in (b"a" * 10**6, b"a" * 10**6, b"b" * 10**6):
        assert ann.post("/upload", once="k", file=("bot.zip", data)).status == 303
    assert [each[:1] + each[999_999:] for each in served.done] == [b"aa", b"bb"]
    served.rules.refusal = "the deadline has passed"
    assert "The deadline has passed." in announce(ann, 100).text


def test_the_sign_in_page_says_why_a_session_ended(served):
    expired = Visitor(served.pages, "boss")
    served.now += SESSION_S
    left, restarted = Visitor(served.pages, "boss"), Visitor(served.pages, "boss")
    assert left.get("/admin").headers["cache-control"] == "no-store"
    left.post("/sign-out")
    restarted.cookies = dict.fromkeys(restarted.cookies, Sessions().start("boss"))
    revoked = Visitor(served.pages, served.token)
    served.access.set_accounts([], [])
    reasons = {expired: "expired", left: "signed out", restarted: "restarted", revoked: "revoked"}
    for visitor, reason in reasons.items():
        assert visitor.get("/").status == 200
        for page in (visitor.get("/admin"), visitor.get("/sign-in")):
            assert [each for each in reasons.values() if each in page.text] == [reason]
    page = expired.post("/ask", headers={"referer": f"{served.pages}notes?a=b"})
    assert ("was not taken" in page.text, hidden_values(page)["next"]) == (True, "/notes?a=b")


def test_a_sign_in_link_works_once_and_not_for_long(served):
    visitor, late = Visitor(served.pages), served.sessions.new_link_key("boss")
    served.now += SIGN_IN_LINK_S
    values = hidden_values(visitor.get(f"/sign-in?key={served.sessions.new_link_key('boss')}"))
    assert "<h1>Organise" in visitor.submit("/sign-in", **values).text
    for key in (values["key"], late):
        assert Visitor(served.pages).post("/sign-in", key=key).status == 401


@pytest.mark.parametrize("served", ["https://cup.example"], indirect=True)
def test_links_the_cookie_and_the_guards_follow_the_public_url(served):
    visitor = Visitor(served.pages)
    assert "https://cup.example/a%20b?c=%26" in visitor.get("/notes", {"host": "cup.example"}).text
    assert visitor.get("/notes", {"host": "other.example"}).status == 421
    welcome = visitor.post("/sign-in", headers={"origin": "https://cup.example"}, token="boss")
    assert "Secure" in welcome.headers["set-cookie"]
