from collections import Counter
from random import Random

import pytest

from sedma_referee.formats import Played, Stage, next_ladder_pairing, rating_history
from sedma_referee.ratings import Rating, Tally, expected_score
from tests.formats.organiser import Organiser, better_seed, coin, field

LADDER = Stage("ladder", 2)
A, B, C, D = field(4)


class Ladder(Organiser):
    def __init__(self, count, judge=coin):
        super().__init__([LADDER], count, judge)

    def pair(self, free, **options):
        return next_ladder_pairing(LADDER, self.state[2], free, self.disqualified, **options)

    def meet(self, free, **options):
        pairing = self.pair(free, **options)
        assert pairing.key not in self.stored
        self.stored[pairing.key] = Played(pairing, Tally(pairing.entrants))
        self.play(pairing.key)
        return pairing.entrants


def known(elo, margin=20):
    return Rating(elo, elo - margin, elo + margin)


def test_it_takes_two_who_are_free_and_not_disqualified():
    ladder = Ladder(4)
    ladder.disqualify(B)
    assert [ladder.pair(free) for free in ([], [A], [A, A], [A, B])] == [None] * 4
    assert ladder.meet([A, B, C]) == (A, C)


@pytest.mark.parametrize(
    ("ratings", "opponent"),
    [
        ({A: known(0), B: known(400), C: known(30), D: known(-200)}, C),
        ({A: known(0), B: known(0), C: known(0, margin=200), D: known(0)}, C),
        ({A: known(0), B: known(0), C: known(0)}, D),
    ],
    ids=["closest", "least known", "newcomer"],
)
def test_the_opponent_is_the_one_that_tells_most(ratings, opponent):
    assert Ladder(4).meet(field(4), ratings=ratings) == (A, opponent)


def test_two_who_have_just_met_wait_for_the_others_if_there_are_any():
    ladder = Ladder(4)
    ladder.meet([A, B])
    assert ladder.pair([A, B], busy=[C, D]) is None
    assert ladder.meet([A, B]) == (A, B)
    assert ladder.meet([A, B, C])[0] == C


@pytest.mark.parametrize("count", [2, 3, 4, 7, 16, 65])
def test_nobody_who_is_online_waits_longer_than_a_turn_of_the_field(count):
    ladder = Ladder(count, better_seed)
    met = [ladder.meet(field(count)) for _ in range(2 * count)]
    for start in range(count + 1):
        assert {name for two in met[start : start + count] for name in two} == set(field(count))
    assert not ladder.plan().finished
    assert [pairing.entrants for pairing in ladder.plan().pairings] == met


def test_entrants_who_come_and_go_are_ranked_by_strength_and_meet_their_like():
    random = Random(1)
    elo = {name: 150 * place for place, name in enumerate(field(6))}

    def by_strength(pairing, number):
        chance = expected_score(elo[pairing.entrants[0]] - elo[pairing.entrants[1]])
        return random.choices(pairing.entrants, (chance, 1 - chance), k=2)

    ladder = Ladder(6, by_strength)
    met = Counter(frozenset(ladder.meet(random.sample(field(6), 4))) for _ in range(300))
    assert ladder.order() == field(6)[::-1]
    assert met[frozenset((A, B))] > 2 * met[frozenset((A, "bot06"))]

    series = rating_history(ladder.state[2], points=4)
    assert [point.matches for point in series] == [150, 300, 450, 600]
    assert series[-1].ratings[A].elo == ladder.lines()[A].elo


def test_a_disqualified_entrants_results_leave_the_ratings():
    ladder = Ladder(3, better_seed)
    ladder.meet([A, B])
    ladder.meet([B, C])
    ladder.disqualify(A)
    assert ladder.order() == [B, C, A]
    assert ladder.lines()[B].losses == 0
    assert [set(point.ratings) for point in rating_history(ladder.state[2], 5, [A])] == [{B, C}]
