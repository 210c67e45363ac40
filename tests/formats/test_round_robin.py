from collections import Counter
from hashlib import sha256
from itertools import combinations, product

import pytest

from sedma_referee.formats import Stage, Stages, expected_matches
from sedma_referee.ratings import MatchOutcome
from tests.formats.organiser import Organiser, field, identical, legs, won_by, worse_seed

ROUND_ROBIN = Stage("round_robin", 2)
INDIVIDUAL = Stage("round_robin", 2, seating="individual")


def schedule(stage, count):
    pairings = Organiser([stage], count).plan().pairings
    assert len({pairing.key for pairing in pairings}) == len(pairings)
    assert sum(pairing.matches for pairing in pairings) == expected_matches([stage], count)
    return pairings


def test_everyone_meets_everyone_once_and_plays_once_a_round():
    for count in range(2, 66):
        pairings = schedule(ROUND_ROBIN, count)
        assert sorted(p.entrants for p in pairings) == list(combinations(field(count), 2))
        assert len({(p.round, name) for p in pairings for name in p.entrants}) == 2 * len(pairings)
        assert pairings[-1].round == count - 1 + count % 2


def test_challengers_meet_the_rest_and_not_each_other():
    for count in range(2, 66):
        names = field(count)
        for challengers in ((), tuple(names[1::3]), tuple(names[1:])):
            met = [
                set(p.entrants)
                for p in schedule(Stage("gauntlet", 2, challengers=challengers), count)
            ]
            named = set(challengers or names[:1])
            expected = Counter(map(frozenset, product(named, set(names) - named)))
            assert Counter(map(frozenset, met)) == expected


def assert_balanced(tables, count):
    partners = Counter(tuple(sorted(table[side::2])) for table in tables for side in (0, 1))
    opponents = Counter(tuple(sorted(two)) for t in tables for two in product(t[::2], t[1::2]))
    times = 1 if count % 4 < 2 else 2
    assert partners == dict.fromkeys(combinations(field(count), 2), times)
    assert opponents == dict.fromkeys(partners, 2 * times)
    taken = Counter(place for table in tables for place in enumerate(table))
    seats = [taken[place] for place in product(range(4), field(count))]
    # The three tables of four entrants cannot do better than 2.
    assert max(seats) - min(seats) <= (2 if count == 4 else 1), count


def test_individual_schedules_are_balanced_and_never_change():
    """Stored tournaments are resumed against them."""
    digest = sha256()
    for count in range(4, 66):
        tables = [pairing.entrants for pairing in schedule(INDIVIDUAL, count)]
        assert_balanced(tables, count)
        digest.update(repr(tables).encode())
    assert digest.hexdigest()[:16] == "8c928d2535d4349b"


@pytest.mark.parametrize("stage", [ROUND_ROBIN, Stage("gauntlet", 2, challengers=("bot02",))])
def test_results_outrank_seeding_which_breaks_the_last_ties(stage):
    assert Organiser([stage], 3, worse_seed).finish().order() == field(3)[::-1]
    assert Organiser([stage], 5, identical).finish().order() == field(5)


def test_a_tie_goes_to_the_winner_of_the_meeting_before_game_points():
    organiser = Organiser([ROUND_ROBIN], 4)
    a, b, c, d = field(4)
    winners = {(a, b): b, (a, c): a, (a, d): a, (b, c): b, (b, d): d, (c, d): c}
    for key in organiser.due():
        names = organiser.seated(key)
        organiser.stored[key].tally.add([won_by(winners[names], seats) for seats in legs(names)])
        if names == (a, c):
            organiser.stored[key].tally.totals[0].game_point_difference += 8
    assert organiser.order() == [b, a, c, d]


def test_an_excused_partner_loses_nothing():
    organiser = Organiser([INDIVIDUAL], 5, identical)
    for key in organiser.due():
        if "bot01" in organiser.seated(key):
            for seats in legs(organiser.seated(key)):
                seat = seats.index("bot01")
                score = (10, 0) if seat % 2 else (0, 10)
                organiser.stored[key].tally.add(
                    [MatchOutcome(seats, 1 - seat % 2, score, seat, "crash")]
                )
    *others, offender = organiser.finish().lines().values()
    assert (offender.name, offender.losses, offender.rated) == ("bot01", 8, False)
    assert {(line.wins, line.losses, line.excused, line.elo) for line in others} == {(5, 1, 2, 0)}


@pytest.mark.parametrize("stage", [ROUND_ROBIN, INDIVIDUAL, Stage("gauntlet", 2)])
def test_disqualifying_strikes_all_of_an_entrants_results_whenever_it_happens(stage):
    early, late = Organiser([stage], 8), Organiser([stage], 8).finish()
    for organiser in (early, late):
        organiser.disqualify("bot03")
    assert not any("bot03" in early.seated(key) for key in early.due())
    assert early.finish().lines() == late.finish().lines()
    last = list(late.lines().values())[-1]
    assert (last.name, last.disqualified, last.matches) == ("bot03", True, 0)
    counted = Stages(*late.state).counted_tallies()
    assert not any("bot03" in tally.entrants for tally in counted)
