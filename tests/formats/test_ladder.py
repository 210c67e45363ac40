from collections import Counter
from random import Random

import pytest

from sedma_referee.formats import (
    LadderResults,
    Meeting,
    Played,
    Stage,
    Stages,
    ladder_standings,
    next_ladder_pairing,
)
from sedma_referee.formats.ladder import FIRST_PAIRINGS
from sedma_referee.ratings import Rating, Tally, expected_score
from tests.formats.organiser import Organiser, better_seed, coin, field

LADDER = Stage("ladder", 2)
A, B, C, D = field(4)


class Ladder(Organiser):
    def __init__(self, count, judge=coin):
        super().__init__([LADDER], count, judge)
        self.current, self.digests = {}, {}

    @property
    def results(self):
        results = LadderResults(current=self.current, disqualified=self.disqualified)
        return results.adding(Meeting.of(p, self.digests[key]) for key, p in self.stored.items())

    def lines(self):
        return {line.name: line for line in ladder_standings(LADDER, self.entrants, self.results)}

    def pair(self, free, **options):
        return next_ladder_pairing(LADDER, self.results, free, **options)

    def meet(self, free, **options):
        pairing = self.pair(free, **options)
        assert pairing.key not in self.stored
        self.stored[pairing.key] = Played(pairing, Tally(pairing.entrants))
        self.digests[pairing.key] = [self.current.get(name, "") for name in pairing.entrants]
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

    now = ladder.results.rating_point()
    assert (now.matches, now.ratings[A]) == (600, ladder.lines()[A].elo)
    assert list(ladder.lines().values()) == Stages(*ladder.state).standings()


def test_a_disqualified_entrants_results_leave_the_ratings():
    ladder = Ladder(3, better_seed)
    ladder.meet([A, B])
    ladder.meet([B, C])
    ladder.disqualify(A)
    assert ladder.order() == [B, C, A]
    assert ladder.lines()[B].losses == 0
    assert set(ladder.results.rating_point().ratings) == {B, C}


def test_an_upload_plays_first_until_it_has_had_its_first_pairings():
    ladder = Ladder(8)
    for _ in range(20):
        ladder.meet(field(8))
    ladder.current[C] = "new"
    met = [ladder.meet(field(8)) for _ in range(FIRST_PAIRINGS + 1)]
    assert [first == C for first, _ in met] == [True] * FIRST_PAIRINGS + [False]
    assert len({second for _, second in met}) > 3


def test_a_broken_upload_costs_the_mended_one_nothing_and_a_roll_back_takes_up_its_results():
    def judge(pairing, number):
        if ladder.current[A] == "broken" and A in pairing.entrants:
            return [name for name in pairing.entrants if name != A] * 2
        return pairing.entrants

    ladder = Ladder(3, judge)
    for digest in ("broken", "mended"):
        ladder.current[A] = digest
        assert (ladder.lines()[A].matches, ladder.lines()[A].rated) == (0, False)
        for two in [(A, B), (A, C), (B, C)] * 20:
            ladder.meet(two)
    lines = ladder.lines()
    assert all(abs(line.elo) < 1 and line.elo_high < 50 for line in lines.values())
    assert [(line.wins, line.losses) for line in map(lines.get, (A, B))] == [(40, 40), (100, 60)]
    (past,) = ladder.results.earlier_versions()
    assert (past.version, past.losses) == ((A, "broken"), 80) and past.elo < -500

    ladder.current[A] = "broken"
    assert (ladder.order()[-1], ladder.lines()[A].losses) == (A, 80)
    assert [version.digest for version in ladder.results.earlier_versions()] == ["mended"]
