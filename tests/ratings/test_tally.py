from dataclasses import replace

import pytest

from sedma_referee.ratings import MatchOutcome, PointSums, Tally, Think, cross_table, summarise
from tests.formats.organiser import legs, won_by

FIRST, SECOND = legs(("a", "b", "a", "b"))
TABLE = ("a", "b", "c", "d")
STORED = '[1,3,[0,0,1],[1,0],[[2,1,0,0,10,4000,900,{"timeout":1}],[1,2,0,0,12,600,70,{}]]]'
WITH_POINTS = STORED[:-1] + ",[2,0,3,200,10,5]]"


def sample():
    tally = Tally(("a", "b"))
    think = (Think(5, 1000, 300), Think(6, 200, 50), Think(5, 3000, 900), Think(6, 400, 70))
    tally.add([won_by("a", FIRST, think=think), won_by("a", SECOND)])
    tally.add([MatchOutcome(SECOND, 0, (10, 0), offender=3, fault="timeout")])
    return tally


@pytest.mark.parametrize(
    ("winners", "counts", "lead"),
    [("aa", (0, 0, 1), 2), ("ab", (0, 1, 0), 0), ("bb", (1, 0, 0), -2), ("b", (1, 0), -1)],
)
def test_an_observation_counts_for_the_first_entrant_on_either_side(winners, counts, lead):
    tally = Tally(("a", "b"))
    tally.add(list(map(won_by, winners, (FIRST, SECOND))))
    assert (tally.counts, tally.lead, tally.matches) == (counts, lead, len(winners))


def test_the_lines_of_the_standings():
    a, b, idle = summarise(["a", "b", "idle"], [sample()])
    assert (a.rank, a.matches, a.wins, a.losses, a.game_point_difference) == (1, 3, 2, 1, 0)
    assert (a.forfeits, a.forfeits_by_kind, b.forfeits) == (1, {"timeout": 1}, 0)
    assert (a.think_mean_ms, a.think_worst_ms, b.think_mean_ms) == (0.4, 0.9, 0.05)
    assert a.elo_low < 0 < a.elo < a.elo_high
    assert (idle.rank, idle.matches, idle.rated, idle.elo) == (3, 0, False, 0)
    assert cross_table([sample()]) == {("a", "b"): (2, 1), ("b", "a"): (1, 2)}


def test_the_partner_of_an_offender_is_excused_and_the_match_is_not_rated():
    forfeit = MatchOutcome(TABLE, 1, (0, 10), offender=2, fault="crash")
    tally = Tally(TABLE)
    tally.add([forfeit])
    lines = summarise(TABLE, [tally])
    assert [(e.wins, e.losses, e.excused, e.forfeits, e.game_point_difference) for e in lines] == [
        (0, 0, 1, 0, 0),
        (1, 0, 0, 0, 10),
        (0, 1, 0, 1, -10),
        (1, 0, 0, 0, 10),
    ]
    assert [(line.matches, line.rated) for line in lines] == [(1, False)] * 4
    assert ("a", "c") not in cross_table([tally])

    tally.add([forfeit, won_by("a", legs(TABLE)[1])])
    assert (tally.matches, tally.pairs, tally.singles) == (3, [0, 0, 0], [0, 1])


@pytest.mark.parametrize(
    "outcomes", [[], [won_by("a", FIRST)] * 3, [won_by("a", FIRST), won_by("a", ("a", "x"))]]
)
def test_a_wrong_observation_changes_nothing(outcomes):
    tally = sample()
    with pytest.raises(ValueError, match=r"observation|not of the pairing"):
        tally.add(outcomes)
    assert tally == sample()


def test_the_stored_form_only_gains_fields():
    assert sample().to_json() == WITH_POINTS
    assert Tally.from_json(["a", "b"], WITH_POINTS) == sample()
    assert Tally.from_json(["a", "b"], STORED) == replace(sample(), points=PointSums())
    assert Tally.from_json(TABLE, Tally(TABLE).to_json()) == Tally(TABLE)


@pytest.mark.parametrize("points", ["[]", "null", "[2,0,3,200,10,null]", "[4,0,9,0,0,0]"])
def test_damaged_game_points_are_refused(points):
    with pytest.raises((ValueError, TypeError)):
        Tally.from_json("ab", f"{STORED[:-1]},{points}]")


def test_a_stored_form_that_does_not_fit_is_refused():
    with pytest.raises(ValueError, match="format 2; upgrade"):
        Tally.from_json("ab", '[2,"anything"]')
    with pytest.raises(ValueError, match="2 entrants, not 4"):
        Tally.from_json(TABLE, STORED)
