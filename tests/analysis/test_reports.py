"""Small forms of `tests.benchmarks.analysis`, and the graph."""

import pytest

from sedma import Rules
from sedma_referee.analysis.deals import expected_leads
from sedma_referee.analysis.kinds import MistakeKind, kind_of
from sedma_referee.house import expert, greedy, random
from sedma_referee.rules import DECK, Card, Deal, parse_move
from tests.analysis.planted import BUGS, played_deal, total_of
from tests.benchmarks.analysis import lead_of_side_0


def test_random_loses_more_than_greedy_and_greedy_more_than_expert():
    worst, middle, best = (total_of(bot.choose, 6, 256) for bot in (random, greedy, expert))
    assert worst.mean_loss > middle.mean_loss > best.mean_loss


def test_three_planted_bugs_are_among_the_worst_kinds():
    def with_every_bug(turn):
        right = greedy.choose(turn)
        return next((move for bot in BUGS if (move := bot(turn)) is not right), right)

    worst = [each.kind for each in total_of(with_every_bug, 16, 256).kinds[:4]]
    assert set(BUGS.values()) <= set(worst), worst


@pytest.mark.parametrize(
    ("trick", "played", "better", "kind"),
    [
        ("", "7S", "9S", MistakeKind.SEVEN_LED),
        ("", "AS", "9S", MistakeKind.POINTS_LED),
        ("", "9S", "AS", MistakeKind.POINTS_NOT_LED),
        ("", "9S", "8S", MistakeKind.WRONG_LEAD),
        ("KC", "AS", "9S", MistakeKind.POINTS_GIVEN_AWAY),
        ("KC", "7S", "9S", MistakeKind.SEVEN_WASTED),
        ("KC", "9S", "KS", MistakeKind.NOT_TAKEN),
        ("KC", "KS", "9S", MistakeKind.TAKEN_IN_VAIN),
        ("KC", "8S", "9S", MistakeKind.WRONG_DISCARD),
        ("AC", "7S", "AS", MistakeKind.WRONG_TAKER),
        ("AC", "7S", "9S", MistakeKind.SEVEN_TOO_SOON),
        ("KC 8D", "9S", "AS", MistakeKind.POINTS_NOT_ADDED),
        ("KC 8D", "AS", "9S", MistakeKind.POINTS_RISKED),
        ("KC 8D 9D KD", "stop", "KS", MistakeKind.NOT_TURNED),
        ("KC 8D 9D KD", "KS", "stop", MistakeKind.TURNED_IN_VAIN),
    ],
)
def test_kinds(trick, played, better, kind):
    cards = [Card.parse(word) for word in trick.split()]
    deal = Deal(Rules(), [*cards, *(card for card in DECK if card not in cards)])
    for card in cards:
        deal.play(card)
    assert kind_of(deal, parse_move(played), parse_move(better)) is kind


@pytest.mark.parametrize("players", [2, 4])
def test_the_expected_lead_begins_in_doubt_and_ends_at_the_result(players):
    played = played_deal(greedy.choose, random.choose, "graph", Rules(players, target=1))
    leads = expected_leads(played)
    assert len(leads) == len(played.moves) + 1
    assert leads[0] != round(leads[0]) and leads[-1] == lead_of_side_0(played)
