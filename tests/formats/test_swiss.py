from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedma_referee.formats import Stage, Stages, expected_matches
from sedma_referee.formats.swiss_matching import Contender, pair_round
from tests.formats.organiser import Organiser, better_seed, coin, field, identical, worse_seed


def swiss(count, rounds=None, judge=coin):
    return Organiser([Stage("swiss", 2, rounds)], count, judge)


def tables(organiser):
    rounds = Stages(*organiser.state).swiss_rounds()[0]
    return [[played.pairing.entrants for played in round_] for round_ in rounds]


def repeats(organiser):
    """Rematches and second byes."""
    met = Counter(frozenset(table) for round_ in tables(organiser) for table in round_)
    return [table for table, times in met.items() if times > 1]


@pytest.mark.parametrize("judge", [coin, identical, better_seed])
def test_everyone_plays_each_round_without_a_rematch_or_a_second_bye(judge):
    for count in range(2, 66):
        organiser = swiss(count, judge=judge).finish()
        for round_ in tables(organiser):
            assert sorted(name for table in round_ for name in table) == field(count)
            assert sum(len(table) == 1 for table in round_) == count % 2
        assert not repeats(organiser)
        played = sum(stored.tally.matches for stored in organiser.stored.values())
        assert played == expected_matches(organiser.stages, count)


def every_matching(places):
    if len(places) % 2:
        for bye in places:
            for rest in every_matching([at for at in places if at != bye]):
                yield [*rest, (bye,)]
    elif not places:
        yield []
    else:
        for other in places[1:]:
            for rest in every_matching([at for at in places[1:] if at != other]):
                yield [(places[0], other), *rest]


@given(st.integers(2, 9), st.randoms(use_true_random=True))
def test_no_matching_has_fewer_second_byes_and_rematches(count, random):
    scores = sorted((random.randrange(12) for _ in range(count)), reverse=True)
    contenders = [Contender(score, random.randrange(2), Counter()) for score in scores]
    for one, other in combinations(range(count), 2):
        contenders[one].met[other] = contenders[other].met[one] = random.random() < 0.6

    def faults(matching):
        byes = sum(contenders[table[0]].byes for table in matching if len(table) == 1)
        return byes, sum(contenders[t[0]].met[t[1]] for t in matching if len(t) == 2)

    assert faults(pair_round(contenders)) == min(map(faults, every_matching(list(range(count)))))


def test_a_large_field_looks_far_to_avoid_a_rematch():
    contenders = [Contender(0, 0, {})] * 120
    contenders[0] = Contender(0, 0, dict.fromkeys(range(1, 119), 1))
    assert (0, 119) in pair_round(contenders)
    assert not repeats(swiss(131, rounds=12).finish())


@pytest.mark.parametrize("count", [3, 5, 7, 9])
def test_as_many_rounds_as_entrants_give_each_one_bye(count):
    assert {line.byes for line in swiss(count, count).finish().lines().values()} == {1}


def test_the_top_half_meets_the_bottom_half_and_then_like_scores_meet():
    first, second, _ = tables(swiss(9, 3, better_seed).finish())
    assert first == [*zip(field(8)[:4], field(8)[4:], strict=True), ("bot09",)]
    winners = {*field(4), "bot09"}
    assert sum(len(winners.intersection(table)) == 2 for table in second) == 2
    assert second[-1] == ("bot08",)


def test_the_order_is_by_points_and_then_buchholz():
    organiser = swiss(21).finish()
    lines = organiser.lines()
    for name, line in lines.items():
        own = [p for p in organiser.stored.values() if name in p.pairing.entrants]
        opponents = [other for p in own for other in p.pairing.entrants if other != name]
        # A pairing is two matches here, so each win is worth half a point.
        assert line.points == line.wins / 2 + line.byes
        assert line.buchholz == sum(lines[other].points for other in opponents)
    keys = [(line.points, line.buchholz) for line in lines.values()]
    assert keys == sorted(keys, reverse=True)


def test_the_opponent_of_a_disqualified_entrant_has_a_walkover():
    organiser = swiss(8, judge=better_seed)
    organiser.play_round()
    opponent = organiser.seated(organiser.due()[0])[1]
    organiser.disqualify("bot01")
    lines = organiser.finish().lines()
    assert tables(organiser)[1][0] == (opponent,)
    assert not any("bot01" in table for table in tables(organiser)[2])
    assert (lines[opponent].byes, lines["bot05"].losses >= 2) == (1, True)
    assert (lines["bot01"].rank, lines["bot01"].wins, lines["bot01"].rated) == (8, 2, False)


@pytest.mark.parametrize("voided", [["r1-p1"], ["r2-p2", "r2-p4"], ["r1-p2", "r1-p3", "r3-p1"]])
def test_a_voided_pairing_is_played_again_and_later_rounds_stand(voided):
    organiser = swiss(11, judge=better_seed).finish()
    before = organiser.plan().pairings
    for key in voided:
        organiser.void(key)
    assert organiser.plan().pairings == before
    assert organiser.due() == voided
    organiser.judge = worse_seed
    assert organiser.finish().plan().pairings == before


@pytest.mark.parametrize("change", ["another result", "a disqualification"])
def test_voiding_does_not_pair_a_round_anew_after(change):
    organiser = swiss(12, judge=better_seed).finish()
    before = organiser.plan().pairings
    if change == "another result":
        organiser.void("r1-p1")
        organiser.judge = worse_seed
        organiser.finish()
    else:
        organiser.disqualify("bot01")
    organiser.void("r2-p3")
    assert organiser.plan().pairings == before
    assert organiser.due() == ["r2-p3"]
