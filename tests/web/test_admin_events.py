"""The organiser's pages of events, on a real server with uploads."""

import re
import secrets
from functools import partial

import pytest

from sedma.client import ApiError
from sedma_referee.cli.stored_matches import first_records
from sedma_referee.errors import WithheldError
from tests.launch.sandbox.sandboxing import require_sandbox
from tests.rpc.test_access import everything_shown
from tests.submissions.uploading import STDIO_BOT, Entrant, archive, shell_bot
from tests.support import Server, wait_until
from tests.web.browsing import Visitor

pytestmark = pytest.mark.xdist_group("admin events")

TWO_BOTS = '[[bots]]\nrun = "greedy"\n[[bots]]\nrun = "random"\n'
# It passes its check, which has a shorter clock, and then never answers.
SLEEPER = STDIO_BOT.replace(
    "case $turn in", "case $turn in *'move_time_ms\":777000'*) sleep 700 ;;"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_sandbox()
    with Server(tmp_path_factory.mktemp("exam"), "--log-level=debug", "--concurrency=1") as server:
        server.ann = Entrant(server, "ann")
        server.ann.submit(shell_bot())
        yield server
        assert "Traceback" not in server.log


def test_no_route_shows_the_same_decks_before_the_end(server, monkeypatch):
    sleeper = Entrant(server, "sleeper")
    sleeper.submit(archive(("bot.toml", 'protocol = "stdio"\nrun = "sh a.sh"'), ("a.sh", SLEEPER)))
    text = (
        'name = "exam"\nformat = "gauntlet"\nsame_decks = true\nduplicate = false\nmatches = 2\n'
        '[pass_mark]\nopponent = "ann"\n'
        '[rules]\nplayers = 2\ntarget = 1\n[clock]\nmove_time = "777s"\n'
        '[[bots]]\nsubmission = "ann"\n[[bots]]\nrun = "random"\n[[bots]]\nsubmission = "sleeper"\n'
    )
    admin, match = Visitor(server.pages, server.admin_token), "exam.r1-p1.0"
    admin.submit("/admin/events?from=file", file=("a.toml", text.encode("utf-8-sig")), confirmed=1)
    admin.submit("/admin/events/exam/start")
    wait_until(lambda: server.admin.tournament("exam").matches == 2)
    wait_until(
        lambda: re.search(r"(?m)^sedma_matches_in_progress [1-9]", admin.get("/metrics").text)
    )

    shown = everything_shown(server, ["", server.ann.token, server.admin_token], ["exam", match])
    shown += server.log.encode()
    assert '"tables": [], "latest": null' in admin.get("/tournaments/exam/live.json").text
    for tab in ("", "/live", "/matches", "/pairings", "/entrant?name=ann"):
        reply = admin.get(f"/tournaments/exam{tab}")
        assert reply.status == 200 and match not in reply.text
    assert "same decks" in admin.get("/tournaments/exam/matches").text
    kinds = ("", "/deal.json", "/turn.json", "/analysis.json", "/record.jsonl")
    for path in (
        *(f"/replay{kind}?match={match}" for kind in kinds),
        "/tournaments/exam/records.jsonl",
    ):
        reply = admin.get(path)
        assert reply.status == 400 and "withheld" in reply.text
    with pytest.raises(ApiError, match="withheld"):
        list(server.ann.client.logs("exam"))
    with monkeypatch.context() as patch, pytest.raises(WithheldError):
        patch.setenv("SEDMA_ADDRESS", server.admin.address)
        patch.setenv("SEDMA_TOKEN", server.ann.token)
        first_records("exam", 1, None)

    for verb, state in (("pause", "paused"), ("resume", "running"), ("cancel", "running")):
        assert admin.submit(f"/admin/events/exam/{verb}").status == 200
        assert server.admin.tournament("exam").state == state
    admin.submit("/admin/events/exam/cancel", confirmed=1)
    deck = server.admin.record(match).deals[0].deck.encode()
    assert deck not in shown and deck in everything_shown(server, [""], [match])
    assert list(server.ann.client.logs("exam"))
    own_page = partial(Visitor(server.pages, sleeper.token).get, "/me")
    assert "Pass mark: 50% against <bdi>ann</bdi></p>" in own_page().text
    server.admin.disqualify("exam", "sleeper", "Copied")
    assert ">not met<" in own_page().text
    assert "Pass mark" not in Visitor(server.pages, server.ann.token).get("/me").text
    server.admin.rename_entrant("ann", "anna")
    assert server.admin.grades("exam").opponents == ["anna"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (f'{TWO_BOTS}[[bots]]\nrun = "touch made"'.encode(), "may name only a built-in"),
        (f'seed = "1"\n{TWO_BOTS}'.encode(), "only with testing = true"),
        (TWO_BOTS.encode("utf-16"), "is not UTF-8"),
        (b"matches = \n", "line 1"),
    ],
)
def test_a_file_may_do_no_more_than_through_the_api(server, content, complaint):
    helper = Visitor(server.pages, server.admin.add_organiser(secrets.token_hex(4)).token)
    before = list(server.admin.tournaments())
    for confirmed in ("", 1):
        reply = helper.post(
            "/admin/events?from=file", file=("a.toml", content), confirmed=confirmed
        )
        assert reply.status == 400 and complaint in reply.text
    assert list(server.admin.tournaments()) == before and not (server.folder / "made").exists()


def test_the_way_back_from_cancelling_an_event_is_not_called_cancel(server):
    event = server.admin.create_tournament(f'name = "kept"\n{TWO_BOTS}')
    page = Visitor(server.pages, server.admin_token).submit(f"/admin/events/{event.id}/cancel").text
    assert f'href="/admin/events/{event.id}">Go back<' in page
    assert ">Cancel<" not in page


def test_text_in_the_form_cannot_add_keys_to_the_event(server):
    admin, name = Visitor(server.pages, server.admin_token), 'x" #\\'
    values = {"format": "ladder", "bots": "remote", "confirmed": 1}
    assert admin.post("/admin/events", name=name, **values).status == 303
    assert server.admin.tournament().name == name


def test_a_ladder_that_has_just_started_says_that_more_may_join(server):
    admin = Visitor(server.pages, server.admin_token)
    admin.post("/admin/events", name="climb", format="ladder", bots="remote", confirmed=1)
    server.admin.start("climb")
    assert "0 entrants so far" in admin.get("/admin/events/climb").text
    assert "joins this ladder when its bot is ready" in admin.get("/tournaments/climb").text
    server.admin.cancel("climb")
    assert "so far" not in admin.get("/admin/events/climb").text
