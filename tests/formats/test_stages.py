"""What holds for every format, and for one stage after another."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedma_referee.formats import Stage, StageError, Stages, check_stages, expected_matches
from tests.formats.organiser import Organiser, better_seed, field, worse_seed

KNOCKOUT = Stage("knockout", 2)
FORMATS = ["round_robin", "gauntlet", "swiss", "knockout"]


@st.composite
def events(draw):
    """Stages and the size of their field."""
    first = Stage(draw(st.sampled_from(FORMATS)), draw(st.sampled_from([2, 4])))
    count = draw(st.integers(2, 12 if first.format == "round_robin" else 65))
    if first.format == "round_robin" and count >= 4 and draw(st.booleans()):
        first = replace(first, seating="individual")
    if draw(st.booleans()):
        return [first], count
    advance = draw(st.integers(2, min(count, 9)))
    return [replace(first, advance=advance), Stage(draw(st.sampled_from(FORMATS)), 2)], count


@settings(max_examples=30)
@given(events(), st.integers().map(Random))
def test_the_order_of_results_and_of_the_history_changes_nothing(event, random):
    orderly, disorderly = Organiser(*event).finish(), Organiser(*event)
    while due := disorderly.due():
        for key in random.sample(due, random.randint(1, len(due))):
            disorderly.play_pair(key)
    assert disorderly.plan() == orderly.plan()
    stages, entrants, history, _ = disorderly.state
    random.shuffle(history)
    assert Stages(stages, entrants, history, {}).plan() == orderly.plan()
    assert Stages(stages, entrants, history, {}).standings() == list(orderly.lines().values())


@settings(max_examples=30)
@given(events())
def test_planning_again_gives_the_same_plan_stored_or_not(event):
    organiser = Organiser(*event)
    while not (first := organiser.plan()).finished:
        due = organiser.due()
        assert organiser.plan() == first
        for key in due:
            organiser.play(key)


@given(events(), st.integers().map(Random))
def test_any_disqualifying_and_voiding_leaves_a_tournament_that_ends(event, random):
    organiser = Organiser(*event)
    for _ in range(6):
        due = organiser.due()
        assert not {n for key in due for n in organiser.seated(key)} & set(organiser.disqualified)
        for key in due:
            if random.random() < 0.9:
                organiser.play(key, random.choice([better_seed, worse_seed]))
        if random.random() < 0.4:
            organiser.disqualified.setdefault(
                random.choice(organiser.entrants), organiser.plan().stage
            )
        if organiser.stored and random.random() < 0.6:
            organiser.void(random.choice(list(organiser.stored)))
    organiser.finish()
    pairings = organiser.plan().pairings
    assert len({pairing.key for pairing in pairings}) == len(pairings)
    order = organiser.order()
    assert sorted(order) == organiser.entrants
    assert set(order[len(order) - len(organiser.disqualified) :]) == set(organiser.disqualified)


def test_the_best_of_a_swiss_go_on_seeded_by_their_places():
    for count in range(2, 66):
        advance = min(count, 2 + count % 7)
        organiser = Organiser([Stage("swiss", 2, rounds=2)], count).finish()
        best = organiser.order()[:advance]
        organiser.stages = [Stage("swiss", 2, rounds=2, advance=advance), KNOCKOUT]
        organiser.finish()
        assert next(p for p in organiser.plan().pairings if p.stage).entrants[0] == best[0]
        lines = organiser.lines()
        assert set(list(lines)[:advance]) == set(best)
        stages = [line.stage for line in lines.values()]
        assert stages == [1] * advance + [0] * (count - advance)


def qualifier():
    organiser = Organiser([Stage("round_robin", 2, advance=2), KNOCKOUT], 4, better_seed)
    organiser.play_round()
    return organiser


def test_an_entrant_disqualified_before_a_stage_gives_its_place_to_the_next():
    organiser = qualifier()
    organiser.disqualified["bot01"] = 0
    assert organiser.seated(*organiser.due()) == ("bot02", "bot03")


def test_an_entrant_disqualified_during_a_stage_leaves_the_earlier_ones_as_they_were():
    organiser = qualifier()
    organiser.disqualify("bot01")
    assert organiser.due() == []
    assert organiser.order() == ["bot02", "bot03", "bot04", "bot01"]
    assert organiser.lines()["bot04"].losses == 6


@pytest.mark.parametrize("last", FORMATS)
def test_a_replay_that_changes_who_goes_on_changes_the_next_stage(last):
    organiser = Organiser([Stage("round_robin", 2, advance=4), Stage(last, 2)], 6, better_seed)
    organiser.finish()
    key = next(key for key in organiser.stored if organiser.seated(key) == ("bot04", "bot05"))
    organiser.void(key)
    assert (organiser.due(), organiser.plan().stage) == ([key], 0)
    organiser.play(key, worse_seed)
    organiser.finish()
    later = [played.pairing for played in organiser.stored.values() if played.pairing.stage]
    assert {name for pairing in later for name in pairing.entrants} == {*field(3), "bot05"}


@pytest.mark.parametrize(
    ("stages", "count", "place"),
    [
        ([], 4, (0, "stages")),
        ([KNOCKOUT], 1, (0, "format")),
        ([Stage("swiss", 3)], 4, (0, "matches")),
        ([Stage("swiss", 2, rounds=0)], 4, (0, "rounds")),
        ([Stage("swiss", 2, rounds=6)], 5, (0, "rounds")),
        ([Stage("knockout", 2, rounds=2)], 4, (0, "rounds")),
        ([Stage("knockout", 2, extra_pairs=-1)], 4, (0, "extra_pairs")),
        ([Stage("swiss", 2, extra_pairs=1)], 4, (0, "extra_pairs")),
        ([Stage("round_robin", 2, third_place=False)], 4, (0, "third_place")),
        ([Stage("swiss", 2, seating="individual")], 4, (0, "seating")),
        ([Stage("round_robin", 2, seating="individual")], 3, (0, "seating")),
        ([Stage("gauntlet", 2, challengers=("nobody",))], 4, (0, "challengers")),
        ([Stage("gauntlet", 2, challengers=("bot01", "bot02"))], 2, (0, "challengers")),
        ([Stage("swiss", 2), KNOCKOUT], 4, (0, "advance")),
        ([Stage("swiss", 2, advance=5), KNOCKOUT], 4, (0, "advance")),
        ([Stage("swiss", 2, advance=2)], 4, (0, "advance")),
        ([Stage("swiss", 2, advance=2), Stage("ladder", 2)], 4, (1, "format")),
    ],
)
def test_an_impossible_setting_is_named_with_its_place(stages, count, place):
    with pytest.raises(StageError) as error:
        check_stages(stages, field(count), players=4)
    assert (error.value.stage, error.value.key) == place


def test_the_expected_matches_add_up_over_the_stages():
    stages = [Stage("swiss", 20, rounds=5, advance=8), Stage("knockout", 100)]
    check_stages(stages, field(31), players=4)
    assert expected_matches(stages, 31) == 5 * 15 * 20 + 8 * 100
    assert expected_matches([Stage("ladder", 2)], 31) is None
