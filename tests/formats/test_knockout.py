from collections import Counter

import pytest

from sedma_referee.formats import Stage, Stages, expected_matches
from sedma_referee.ratings import MatchOutcome
from tests.formats.organiser import (
    Organiser,
    better_seed,
    field,
    identical,
    legs,
    won_by,
    worse_seed,
)

A, B, C, D = field(4)


def knockout(count, judge=better_seed, **settings):
    return Organiser([Stage("knockout", 2, **settings)], count, judge)


def boxes(organiser):
    return {box.key: box for round_ in Stages(*organiser.state).brackets()[0] for box in round_}


def decision(organiser, key="r1-p1"):
    box = boxes(organiser)[key]
    return box.winner, box.decided_by


@pytest.mark.parametrize("third_place", [True, False])
def test_the_best_seeds_have_the_byes_and_meet_last(third_place):
    for count in range(2, 66):
        organiser = knockout(count, third_place=third_place).finish()
        pairings = organiser.plan().pairings
        byes = sorted(p.entrants[0] for p in pairings if len(p.entrants) == 1)
        assert byes == field(2 ** (count - 1).bit_length() - count)
        assert sum(p.matches for p in pairings) == expected_matches(organiser.stages, count)
        titled = {p.title: p.entrants for p in pairings}
        assert titled["Final"] == (A, B)
        assert titled.get("Third place") == ((C, D) if third_place and count > 3 else None)
        assert organiser.order()[:2] == [A, B]
        losers = Counter(p.entrants[1] for p in pairings if p.matches and p.title != "Third place")
        assert losers == dict.fromkeys(field(count)[1:], 1)


def test_identical_bots_play_the_extra_pairs_and_then_seeding_decides():
    for count in range(2, 66):
        organiser = knockout(count, identical, extra_pairs=count % 3).finish()
        played = {p.tally.matches for p in organiser.stored.values() if p.pairing.matches}
        assert played == {2 + 2 * (count % 3)}
        assert {box.decided_by for box in boxes(organiser).values()} - {"bye"} == {"seeding"}
        assert organiser.order() == field(count)


def test_the_first_extra_pair_with_a_winner_decides():
    organiser = knockout(2, lambda pairing, number: [B, B] if number == 2 else [A, B]).finish()
    assert decision(organiser) == (B, "extra_pairs")
    assert [slot.wins for slot in boxes(organiser)["r1-p1"].slots] == [2, 4]


def test_half_an_extra_pair_decides_nothing():
    organiser = knockout(2, identical)
    organiser.play_round()
    organiser.stored["r1-p1"].tally.add([won_by(B, (A, B))])
    assert decision(organiser) == (None, "")
    assert organiser.plan().pairings[0].matches == 4


@pytest.mark.parametrize(
    ("second_leg", "how"),
    [
        (MatchOutcome((B, A), 0, (10, 0)), "game_points"),
        (MatchOutcome((B, A), 0, (10, 5), offender=1, fault="resign"), "forfeits"),
    ],
)
def test_tie_breaks_come_before_seeding(second_leg, how):
    organiser = knockout(2, extra_pairs=0)
    organiser.due()
    organiser.stored["r1-p1"].tally.add([won_by(A, legs((A, B))[0]), second_leg])
    assert decision(organiser) == (B, how)


def test_a_slow_pairing_holds_up_only_its_own_branch():
    organiser = knockout(8)
    for key in organiser.due()[:3]:
        organiser.play(key)
    assert organiser.due() == ["r1-p4", "r2-p1"]


def test_the_third_place_match_orders_the_losers_of_the_semi_finals():
    organiser = knockout(4)
    organiser.play_round()
    organiser.judge = worse_seed
    assert organiser.finish().order() == [B, A, D, C]


@pytest.mark.parametrize(
    ("judge", "again", "order"),
    [(better_seed, [], [A, B, C, D]), (worse_seed, ["r2-p1", "r2-p2"], [B, D, A, C])],
    ids=["same winner", "other winner"],
)
def test_a_voided_semi_final_reopens_what_follows_if_its_winner_changes(judge, again, order):
    organiser = knockout(4).finish()
    organiser.void("r1-p1")
    assert organiser.due() == ["r1-p1"]
    assert decision(organiser, "r2-p1") == (None, "")
    organiser.play("r1-p1", judge)
    assert organiser.due() == again
    assert organiser.finish().order() == order
    assert {line.matches for line in organiser.lines().values()} == {4}


def test_a_disqualified_finalist_gives_a_walkover_and_its_victim_stays_out():
    organiser = knockout(4)
    organiser.play_round()
    organiser.disqualify(A)
    assert organiser.finish().order() == [B, C, D, A]
    assert decision(organiser, "r2-p1") == (B, "walkover")


def test_a_pairing_of_two_disqualified_entrants_sends_nobody_on():
    organiser = knockout(4)
    organiser.disqualify(A)
    organiser.disqualify(D)
    assert organiser.finish().order()[:2] == [B, C]
    assert decision(organiser) == (None, "walkover")
