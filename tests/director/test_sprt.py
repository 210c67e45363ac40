import math

import pytest

from sedma_referee.director.worst_deals import worst_deals
from sedma_referee.errors import SedmaError
from sedma_referee.formats import Stage
from sedma_referee.ratings import Sprt, Tally
from sedma_referee.records import outcome


@pytest.fixture
def duel(organise):
    def make(new, old, sprt=(0, 10), cap=100_000, **fields):
        bots = {"new": new, "old": old}
        return organise([Stage("round_robin", cap)], bots, sprt=Sprt(*sprt), **fields)

    return make


def verdict(tournament):
    return tournament.event.sprt.verdict(tournament.head_to_head.counts)


@pytest.mark.parametrize("duplicate", [True, False])
def test_it_stops_at_the_very_result_that_gives_the_verdict(duel, duplicate):
    match = duel("greedy", "random", (0, 50), duplicate=duplicate)
    sprt = match.play(disorder=1).event.sprt
    records, size = match.records, 1 + duplicate
    tally, verdicts = Tally(("new", "old")), []
    for number in range(len(records) // size):
        legs = records[number * size :][:size]
        assert {leg.shuffle.label for leg in legs} == {f"r1-p1.{number}"}
        tally.add([outcome(leg, ()) for leg in legs])
        verdicts.append(sprt.verdict(tally.counts))
    assert verdicts == ["undecided"] * (len(verdicts) - 1) + ["H1"]


def test_neither_the_order_of_finishing_nor_an_interruption_changes_it(duel):
    orderly, shuffled = (duel("greedy", "random", (0, 40)) for _ in range(2))
    orderly.play()

    async def fail(job, number):
        if number == 20:
            raise SedmaError("the referee failed")

    with pytest.raises(SedmaError):
        shuffled.play(disorder=2, before_label=fail)
    assert 0 < shuffled.tournament.matches < orderly.tournament.matches
    assert shuffled.tournament.seconds_left is None
    shuffled.play(disorder=3)
    assert shuffled.records == orderly.records


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("greedy", "greedy", "H0"),
        ("greedy", "resigns", "H1"),
        ("resigns", "greedy", "H0"),
        ("resigns", "resigns", "H0"),
    ],
)
def test_identical_bots_and_whitewashes_end_quickly(duel, new, old, expected):
    tournament = duel(new, old).play()
    assert (tournament.row.state, verdict(tournament)) == ("finished", expected)
    assert tournament.matches < 300
    for line in tournament.standings:
        assert -math.inf < line.elo_low < line.elo < line.elo_high < math.inf


def test_the_cap_ends_it_undecided(duel):
    tournament = duel("greedy", "random", cap=20).play()
    assert (tournament.row.state, tournament.matches) == ("finished", 20)
    assert verdict(tournament) == "undecided"


def test_the_worst_deals_are_those_lost_by_most_over_both_legs(organise):
    match = organise([Stage("round_robin", 20)], {"new": "random", "old": "greedy"}, target=3)
    match.play()
    records, losses = match.records, []
    for first, second in zip(records[::2], records[1::2], strict=True):
        for one, other in zip(first.deals, second.deals, strict=False):
            assert (one.deck, one.leader) == (other.deck, other.leader)
            won = one.game_points[0] + other.game_points[1]
            losses.append(won - one.game_points[1] - other.game_points[0])
    worst = worst_deals(records, "new", 5)
    assert [deal.game_points for deal in worst] == sorted(losses)[:5]
    assert all(deal[:2] < (0, 0) for deal in worst_deals(records, "old", 100))
