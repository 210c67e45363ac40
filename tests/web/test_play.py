"""`sedma play`: a person's match in a browser, and what its server sends meanwhile."""

import contextlib
import json
import random
import re
import time
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from starlette.routing import Route

from sedma import Clock, Rules
from sedma_referee.operations import ADMIN
from sedma_referee.operations.local_store import open_store_or_records
from sedma_referee.records.positions import deal_seen_from
from sedma_referee.rules import DECK, secret_from_seed, shuffle
from sedma_referee.table import Table
from sedma_referee.web.app import routes
from tests.cli.support import PATIENT, bot, counter, stored
from tests.support import PATIENCE_S, SEDMA, background, sedma, wait_until
from tests.web.browsing import Visitor
from tests.web.viewing import MARKUP

pytestmark = pytest.mark.xdist_group("web")

SEED = "10"
"""With it, seat 1 takes the first trick, and the match to 2 has two deals."""
CARD = re.compile(r"(?<![\w%-])[789TJQKA][CDHS](?![\w-])|(?:10|[789JQKA])[♣♦♥♠]")
SPELLING = str.maketrans({"T": "10", "C": "♣", "D": "♦", "H": "♥", "S": "♠"})
NOTE_TIMES = """() => {
  window.times = {};
  const table = document.getElementById("play");
  new MutationObserver(() => (times[table.dataset.move] ??= Date.now()))
    .observe(table, { attributeFilter: ["data-move"] });
}"""
# Pressing the keys from inside the page saves a round trip for each move.
PLAY_ON = """() => {
  const byId = (id) => document.getElementById(id);
  const key = byId("play").dataset.ownTurn !== "true" ? "n" : byId("stop").hidden ? "1" : "s";
  if (!byId("next").hidden || !byId("replay").hidden) return true;
  document.body.dispatchEvent(
    new KeyboardEvent("keydown", { key, code: `Digit${key}`, bubbles: true }),
  );
}"""


@contextlib.contextmanager
def playing(folder, *arguments):
    log = folder / "play.log"
    command = [*SEDMA, "play", *PATIENT, *arguments, "--seed", SEED, "--web", "127.0.0.1:0"]
    with background(command, cwd=folder, log=log) as process:
        wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        link, pages, path = re.search(r"Play: ((\S+)(/play\S*))", log.read_text()).groups()
        yield SimpleNamespace(link=link, pages=pages, path=path, folder=folder, process=process)
        assert "error:" not in log.read_text(), log.read_text()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The opponent writes notes, and the partner that the command names cannot start."""
    broken = f"broken=stdio:{bot('exits_at_start')}"
    flags = "--partner", broken, "--name", MARKUP, "--phone"
    with playing(tmp_path_factory.mktemp("play"), counter("first", 0), *flags) as server:
        yield server


class Person(Visitor):
    def __init__(self, server):
        super().__init__(server.pages)
        self.get(server.path)

    def start(self, players=2, target=1, partner="first"):
        page = self.submit("/play/start", players=players, target=target, partner=partner)
        self.id = re.search(r'data-id="(.*?)"', page.text)[1]

    def next_turn(self):
        """Returns the view once it is the person's turn, or the match is over."""

        def asked():
            view = json.loads(self.get(f"/play/seat.json?id={self.id}").body)
            is_due = "match" in view or ("frames" in view and view["frames"][-1]["to_move"] == 0)
            return is_due and view

        return wait_until(asked)

    def move(self, view, choice, headers=None):
        turn = {"id": self.id, "deal": view["deal"], "move": len(view["moves"]), "choice": choice}
        return self.send(
            "POST", f"/play/move?{urlencode(turn)}", None, {"accept": ""} | (headers or {})
        )


def test_a_person_plays_a_whole_match_and_is_led_to_its_replay(served, page):
    page.foreseen = "status of 400"
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(served.link)
    expect(page.locator(".how li")).to_have_count(5)
    page.get_by_label("Your partner").select_option("first")
    page.get_by_label("Game points to win").fill("2")
    page.get_by_role("button", name="Deal").click()
    expect(page.locator("h1")).to_contain_text(
        f"You are {MARKUP}, and your partner opposite is first-2"
    )
    hand, table = page.locator(".card[role=button]"), page.locator("#play")
    expect(hand).to_have_count(4)
    expect(page.get_by_role("img", name="face down")).to_have_count(12 + 3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.keyboard.press("s")
    expect(page.locator("#refusal")).to_contain_text("You must play a card")

    hand.first.click()
    expect(page.locator("#stop")).to_be_visible()
    cards = hand.evaluate_all("cards => cards.map((card) => card.dataset.card)")
    page.reload()
    expect(page.locator(".card.played")).to_have_count(4)
    assert hand.evaluate_all("cards => cards.map((card) => card.dataset.card)") == cards
    page.locator(".card.idle").first.press("Enter")
    expect(page.locator("#refusal")).to_contain_text("cannot turn this trick. Only")

    page.evaluate(NOTE_TIMES)
    page.get_by_role("button", name="Stop").click()
    expect(table).to_have_attribute("data-move", "8")
    assert page.evaluate("times[6] - times[5]") > 2000  # Move 5 ended the trick.
    page.keyboard.press("1")
    expect(table).not_to_have_attribute("data-move", "8")
    page.wait_for_function(PLAY_ON, polling=50)
    expect(page.locator(".result")).to_contain_text("The deal goes to first & first-3")
    page.keyboard.press("Enter")
    expect(table).to_have_attribute("data-deal", "1")
    page.wait_for_function(PLAY_ON, polling=50)
    expect(page.locator(".result")).to_contain_text("The match goes to")

    id_ = table.get_attribute("data-id")
    page.get_by_role("link", name="See your mistakes").click()
    expect(page.locator("#seat")).to_have_value("0")
    expect(page.locator("#analysis")).to_be_visible()
    page.goto(f"{served.pages}/tournaments/{id_}")
    expect(page.locator("#state")).to_have_text("finished")

    exported = sedma("export", id_, cwd=served.folder).stdout
    record = json.loads(exported)
    assert record["seats"] == [MARKUP, "first", "first-2", "first-3"]
    assert [each["mode"] for each in record["bots"]] == ["person", *["launched"] * 3]
    assert max(record["score"]) >= 2 and record["notes"]["entries"]
    file = served.folder / "played.jsonl"
    file.write_text(exported, encoding="utf-8")
    sedma("verify", file, cwd=served.folder)
    with open_store_or_records(file) as store:
        assert store.reader.tournament(ADMIN, "").event.format.is_known


def test_a_bot_that_cannot_start_is_explained(served, page):
    page.goto(served.link)
    page.goto(f"{served.pages}/play?new=1")
    page.get_by_label("Players").select_option("4")
    page.get_by_label("Your partner").select_option("broken")
    page.get_by_role("button", name="Deal").click()
    expect(page.locator(".fault")).to_contain_text("broken could not start")
    expect(page.locator("#output")).to_contain_text("weights.bin is missing")
    expect(page.get_by_role("link", name="New match")).to_be_visible()
    expect(page.locator("#replay")).to_be_hidden()


def test_no_route_sends_what_is_hidden_or_answers_without_the_key(served):
    person, stranger = Person(served), Visitor(served.pages)
    examples = set(CARD.findall(person.get("/start").text))
    person.start()
    first = person.next_turn()
    person.move(first, first["frames"][-1]["playable"][0])
    view = person.next_turn()

    secret = secret_from_seed(SEED)
    deck = list(map(str, shuffle(secret, "r1-p1.0", 0)))
    assert first["frames"][0]["hands"] == [deck[:8:2], [None] * 4]
    hidden = set(deck[3:8:2] + deck[8:])
    hidden |= {card.translate(SPELLING) for card in hidden}
    query = urlencode({"id": person.id, "match": f"{person.id}.r1-p1.0", "tournament": person.id})
    paths = [
        route.path for route in routes() if isinstance(route, Route) and "GET" in route.methods
    ]
    for path in [*paths, "/play", "/play/seat.json"]:
        url = f"{re.sub(r'{.*?}', person.id, path)}?{query}&entrant=first&name=first&deal=0"
        reply = person.get(url)
        text = reply.body.decode(errors="replace")
        cards = set(CARD.findall(text)) - (examples if path == "/start" else set())
        assert reply.status < 500, path
        assert path.endswith(".zip") or path == "/play.proto" or not cards & hidden, path
        assert secret.hex() not in text and "saw 4, seed" not in text, path
        assert path in ("/sign-in", "/join") or stranger.get(url).status >= 400, path
    assert person.get(f"/play/seat.json?id={person.id}&deal=1").status == 404
    assert stranger.get("/play?key=wrong").status == 403

    assert stranger.post(f"/play/move?id={person.id}&move=2&choice=stop").status == 401
    assert stranger.post("/play/start", players=2, target=1, partner="first").status == 401
    assert person.move(view, "stop", {"origin": "https://a.test"}).status == 403
    assert "that turn is over" in person.move(first, "stop").text
    assert "not in your hand" in person.move(view, deck[3]).text
    assert "is not a card" in person.move(view, "1X").text
    assert (
        "is being played" in person.post("/play/start", players=2, target=1, partner="first").text
    )
    assert "must be one of" in person.post("/play/start", players=4, target=1, partner="ls").text
    assert person.move(view, "resign").status == 204
    ended = person.next_turn()
    assert ended["match"] == f"{person.id}.r1-p1.0"
    assert "gave up" in ended["frames"][-1]["fault"]["details"][0]
    typed = stranger.post("/sign-in", token=served.path.partition("=")[2], next="/")
    assert typed.headers["location"] == "/play"


def test_a_person_has_no_clock_but_a_bot_has_and_a_stop_cancels_the_match(tmp_path):
    silent = f"silent=stdio:{bot('stdio', 'silent')}"
    clock = "--move-time", "1ms", "--bank", "0s", "--margin", "0s"
    with playing(tmp_path, silent, *clock) as server:
        person = Person(server)
        person.start(partner="silent")
        view = person.next_turn()
        time.sleep(0.3)
        assert person.move(view, view["frames"][-1]["playable"][0]).status == 204
        fault = person.next_turn()["frames"][-1]["fault"]
        assert fault["title"] == "Fault of silent in seat 1: timeout"

        person.start(partner="silent")
        person.next_turn()
        server.process.terminate()
        assert server.process.wait(PATIENCE_S) == 0
    assert [stored(tmp_path, f"play-{n}").row.state for n in (1, 2)] == ["finished", "cancelled"]


@pytest.mark.parametrize("players", [2, 4])
def test_redealing_the_unseen_cards_changes_nothing_in_a_seats_view(players):
    rng = random.Random(players)
    for made in range(40):
        deck = rng.sample(DECK, len(DECK))
        table = Table(Rules(players), Clock(), b"", "", range(players), lambda _, d=deck: d)
        for _ in range(made):
            if not table.match.deal_number:
                table.note("a note")
                table.play(rng.choice(table.match.deal.legal_moves()), 0)
        if table.match.deal_number:
            continue
        deal, record = table.match.deal, table.record_so_far()
        seen = deal_seen_from(record, 0, 0)
        unseen = [*deal.stock, *(card for hand in deal.hands[1:] for card in hand)]
        swaps = dict(zip(unseen, rng.sample(unseen, len(unseen)), strict=True))
        record.deals[0].deck = " ".join(str(swaps.get(card, card)) for card in deck)
        record.ClearField("notes")
        assert deal_seen_from(record, 0, 0) == seen
        assert list(seen.end.hands[0]) == deal.hands[0]


def test_another_address_needs_the_key(tmp_path):
    refused = sedma("play", "greedy", "--web", "0.0.0.0:0", cwd=tmp_path, status=2)
    assert "add --phone" in refused.stderr
