import math

import pytest

from sedma_referee.director.comparison import compare
from sedma_referee.errors import SedmaError
from sedma_referee.formats import Stage
from sedma_referee.ratings import PointsSprt, Sprt, Tally
from sedma_referee.records import outcome


@pytest.fixture
def duel(organise):
    def make(new, old, sprt=(0, 10), cap=100_000, **fields):
        bots = {"new": new, "old": old}
        test = Sprt(*sprt) if isinstance(sprt, tuple) else sprt
        return organise([Stage("round_robin", cap)], bots, sprt=test, **fields)

    return make


def verdict(tournament):
    sprt = tournament.event.sprt
    return sprt.decide(sprt.fit(tournament.head_to_head))


@pytest.mark.parametrize("duplicate", [True, False])
@pytest.mark.parametrize("test", [Sprt(0, 50), PointsSprt(0, 0.15)])
def test_it_stops_at_the_very_result_that_gives_the_verdict(duel, test, duplicate):
    match = duel("greedy", "random", test, duplicate=duplicate)
    sprt = match.play(disorder=1).event.sprt
    records, size = match.records, 1 + duplicate
    tally, verdicts = Tally(("new", "old")), []
    for number in range(len(records) // size):
        legs = records[number * size :][:size]
        assert {leg.shuffle.label for leg in legs} == {f"r1-p1.{number}"}
        tally.add([outcome(leg, ()) for leg in legs])
        verdicts.append(sprt.decide(sprt.fit(tally)))
    assert verdicts == ["undecided"] * (len(verdicts) - 1) + ["H1"]


@pytest.mark.parametrize("test", [Sprt(0, 40), PointsSprt(0, 0.03)])
def test_neither_the_order_of_finishing_nor_an_interruption_changes_it(duel, test):
    orderly, shuffled = (duel("greedy", "random", test) for _ in range(2))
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
@pytest.mark.parametrize("test", [Sprt(0, 10), PointsSprt(0, 0.1)])
def test_identical_bots_and_whitewashes_end_quickly(duel, test, new, old, expected):
    tournament = duel(new, old, test).play()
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
    worst = compare(match.tournament.head_to_head, records).worst_deals
    assert [deal.game_points for deal in worst] == sorted(losses)[:5]
    assert all(deal[:2] < (0, 0) for deal in compare(Tally(("old", "new")), records).worst_deals)


@pytest.mark.parametrize("duplicate", [True, False])
@pytest.mark.parametrize("new", ["random", "resigns"])
def test_the_lead_in_points_is_that_of_the_standings_for_each_deal(organise, new, duplicate):
    bots = {"new": new, "old": "greedy"}
    match = organise([Stage("round_robin", 12)], bots, target=2, duplicate=duplicate)
    tally, records = match.play().head_to_head, match.records
    found, deals = compare(tally, records).difference, sum(len(each.deals) for each in records)
    assert found.points == tally.totals[0].game_point_difference / deals
    assert found.pairs == (6 if duplicate else 12)
