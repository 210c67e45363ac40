"""Each kit's rules, sampler and search example. rules_kits.py says how a kit is asked."""

import json
import subprocess
from collections import Counter
from random import Random

import pytest

from sedma import Rules
from sedma_referee.launch.bridge import turn_line
from sedma_referee.rules import DECK, parse_move
from sedma_referee.training import LocalMatch
from tests.kit.projects import BUILD_S
from tests.kit.rules_kits import KITS
from tests.support import ROOT, sedma
from tools import rule_vectors

pytestmark = [pytest.mark.xdist_group("starters"), pytest.mark.timeout(BUILD_S + 300)]


@pytest.fixture(scope="module", params=KITS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def ask(name, rules_program):
    """Sends requests to the kit's program, and returns the words of each line of its answer."""
    command = rules_program(name)

    def ask(requests):
        lines = "".join(f"{request}\n" for request in requests)
        done = subprocess.run(command, cwd=ROOT, input=lines, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line.split() for line in done.stdout.splitlines()]

    return ask


def unordered(trace):
    return [[sorted(field.split(",")) for field in word.split("/")] for word in trace]


def positions(rules, seed):
    """Yields each turn of a deal that is played at random, with the true deal at that moment."""
    match, rng = LocalMatch(rules, seed=seed), Random(seed)
    while True:
        turn = match.turn()
        yield turn, match.deal()
        if match.play(rng.choice(turn.legal_moves)):
            return


def sample_request(name, count, turn):
    if name.endswith("-stdio"):
        return f"sample {count} {turn_line(turn).decode().strip()}"
    return f"sample {count} {turn.message.SerializeToString().hex()}"


def places(word):
    """The hands by seat, and then the stock."""
    return [[parse_move(card) for card in cards.split(",") if card] for cards in word.split("/")]


def test_the_vectors_are_current():
    assert rule_vectors.FILE.read_text() == rule_vectors.render(), "run: make vectors"


def test_a_kit_plays_the_vectors_as_the_referee_does(ask):
    lines = rule_vectors.FILE.read_text().splitlines()
    vectors = [line.split(" = ") for line in lines if not line.startswith("#")]
    answers = ask(f"play {deal}" for deal, _ in vectors)
    assert len(answers) == len(vectors) == 56
    for (deal, trace), answer in zip(vectors, answers, strict=True):
        assert unordered(answer) == unordered(trace.split()), deal


def test_a_sample_keeps_the_hand_and_the_history(name, ask):
    cases = [case for rules in rule_vectors.ALL_RULES for case in positions(rules, str(rules))]
    answers = ask(sample_request(name, 1, turn) for turn, _ in cases)
    for (turn, deal), (cards, *trace) in zip(cases, answers, strict=True):
        sampled, true = places(cards), [*deal.hands, deal.stock]
        assert sorted(sampled[turn.seat]) == sorted(turn.hand), turn
        assert [*map(len, sampled)] == [*map(len, true)], turn
        assert Counter(sum(sampled, [])) == Counter(sum(true, [])), turn  # noqa: RUF017

        # With the sample's cards, the true deal must go on just as the sample did.
        *deal.hands, deal.stock = sampled
        moves = [parse_move(word.split("/")[2]) for word in trace[:-1]]
        assert unordered(trace) == unordered(rule_vectors.trace(deal, moves)), turn
        assert deal.is_over


def test_a_sample_remembers_a_trick_that_had_no_points(name, ask):
    """Only the history tells 2 game points from 3, and random deals seldom end in either."""
    for seed in map(str, range(1000)):
        *_, (turn, deal) = positions(Rules(players=2), seed)
        deal.play(turn.legal_moves[0])
        if deal.is_over and 2 in deal.game_points:
            break
    [[*_, end]] = ask([sample_request(name, 1, turn)])
    assert end in ("end/90/0/2/0", "end/0/90/0/2")


@pytest.mark.parametrize("players", [2, 4])
def test_a_sampler_places_unseen_cards_evenly(name, ask, players):
    count = 600
    turn, deal = next(
        (turn, deal)
        for turn, deal in positions(Rules(players=players), "even")
        if len(turn.earlier_tricks) >= 2 and len(turn.trick.cards) % players
    )
    unseen = set(DECK) - {*turn.hand, *deal.moves}
    found = Counter()
    for cards, *_ in ask([sample_request(name, count, turn)]):
        *hands, stock = places(cards)
        found.update((card, "hand", seat) for seat, hand in enumerate(hands) for card in hand)
        found.update((card, "stock", depth) for depth, card in enumerate(stock))

    sizes = {("hand", seat): len(hand) for seat, hand in enumerate(deal.hands) if seat != turn.seat}
    sizes |= {("stock", depth): 1 for depth in range(len(deal.stock))}
    expected = {
        (card, *place): count * size / len(unseen)
        for card in unseen
        for place, size in sizes.items()
    }
    chi_squared = sum((found[cell] - mean) ** 2 / mean for cell, mean in expected.items())
    freedom = len(unseen) * (len(sizes) - 1)
    assert chi_squared < freedom + 6 * (2 * freedom) ** 0.5


def test_the_speed_request_plays_whole_deals(ask):
    [[moves]] = ask(["speed 100"])
    assert 3600 < int(moves) < 3900


def test_the_search_example_passes_the_check(name, projects, tmp_path):
    bot = KITS[name].search_bot(name, projects.built(name), tmp_path)
    done = sedma("check", bot, "--json", "--move-time", "20s", cwd=tmp_path, timeout=BUILD_S)
    assert json.loads(done.stdout)["passed"]
