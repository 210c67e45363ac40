import asyncio
import itertools
from collections import Counter

import pytest

from sedma_referee.cluster.errors import HeldError
from sedma_referee.director.rulings import change_state
from sedma_referee.errors import SedmaError
from sedma_referee.formats import Stage, expected_matches
from sedma_referee.records import verify_record

SWISS_THEN_KNOCKOUT = [Stage("swiss", 4, rounds=2, advance=4), Stage("knockout", 4, extra_pairs=2)]


def meetings(tournament):
    return [row.pairing.entrants for row in tournament.current.values()]


@pytest.mark.parametrize(
    ("stages", "count"),
    [
        ([Stage("round_robin", 4)], 5),
        ([Stage("gauntlet", 4, challengers=("bot0", "bot3"))], 5),
        ([Stage("swiss", 2)], 7),
        ([Stage("knockout", 2, extra_pairs=0)], 6),
        ([Stage("round_robin", 2, seating="individual")], 5),
        ([Stage("round_robin", 2, advance=3), Stage("knockout", 2, extra_pairs=0)], 4),
    ],
    ids=["round robin", "gauntlet", "swiss", "knockout", "individual", "stages"],
)
def test_each_format_ends_with_the_promised_number_of_true_records(organise, stages, count):
    cup = organise(stages, count, players=4)
    tournament = cup.play()
    records = cup.records
    assert tournament.row.state == "finished"
    assert len({record.id for record in records}) == expected_matches(stages, count)
    assert sum(line.matches for line in tournament.standings) == sum(
        len(set(record.seats)) for record in records
    )
    assert not [mismatch for record in records for mismatch in verify_record(record)]


def test_a_swiss_gives_one_bye_a_round_and_no_rematch(organise):
    tournament = organise([Stage("swiss", 2, rounds=3)], 7).play()
    assert max(Counter(map(frozenset, meetings(tournament))).values()) == 1
    assert sorted(line.byes for line in tournament.standings) == [0, 0, 0, 0, 1, 1, 1]
    assert sum(line.points for line in tournament.standings) == 3 * 4


def test_identical_bots_play_the_extra_pairs_and_then_seeding_decides(organise):
    cup = organise([Stage("knockout", 2, extra_pairs=3)], dict.fromkeys("abcd", "greedy"))
    tournament = cup.play()
    assert [row.played.tally.matches for row in tournament.current.values()] == [8] * 4
    assert cup.order == ["a", "b", "c", "d"]


def test_the_partner_of_an_offender_is_excused(organise):
    bots = {"a": "greedy", "b": "greedy", "c": "random", "quitter": "resigns"}
    cup = organise([Stage("round_robin", 2, seating="individual")], bots, players=4)
    lines = {line.name: line for line in cup.play().standings}
    assert (lines["quitter"].losses, lines["quitter"].forfeits) == (6, 6)
    assert {(lines[n].wins, lines[n].losses, lines[n].excused) for n in "abc"} == {(4, 0, 2)}
    assert not any(line.rated for line in lines.values())


def test_records_depend_on_neither_concurrency_nor_order_nor_failures(organise):
    calm, troubled = (organise(SWISS_THEN_KNOCKOUT, 5) for _ in range(2))
    calm.play(concurrency=1)
    labels = itertools.count(1)

    async def fail_now_and_then(job, number):
        if next(labels) % 6 == 0:
            raise SedmaError("the referee failed")

    failures = 0
    while not troubled.tournament.row.has_ended:
        try:
            troubled.play(disorder=failures, before_label=fail_now_and_then, concurrency=2)
        except SedmaError:
            failures += 1
    assert failures > 2
    assert troubled.records == calm.records


def test_one_seed_gives_other_bots_the_same_decks(organise):
    cups = [
        organise([Stage("round_robin", 4)], {n: n, "x": "random"}) for n in ("greedy", "random")
    ]
    for cup in cups:
        cup.play()
    first, second = ([record.deals[0].deck for record in cup.records] for cup in cups)
    assert first == second
    assert len(set(first)) == 2


def test_a_stuck_pairing_holds_up_only_what_needs_its_result(organise):
    cup = organise([Stage("knockout", 2, extra_pairs=0)], 8)

    async def wait_for_the_other_half(job, number):
        while job.pairing == "r1-p1":
            semi_final = cup.tournament.current.get("r2-p2")
            if semi_final and semi_final.played.complete:
                assert "r2-p1" not in cup.tournament.current
                return
            await asyncio.sleep(0.02)

    assert cup.play(concurrency=2, before_label=wait_for_the_other_half).row.has_ended


def test_a_held_pairing_has_no_result_until_the_organiser_resumes(organise):
    cup = organise([Stage("round_robin", 2)], 3)

    async def hold_one(job, number):
        if job.pairing == "r2-p1":
            raise HeldError("it lost its worker")

    tournament = cup.play(before_label=hold_one)
    assert (tournament.row.state, tournament.matches) == ("running", 4)
    assert tournament.current["r2-p1"].held == "it lost its worker"
    assert not any(record.shuffle.secret for record in cup.records)
    cup.rule(change_state, "resume")
    assert cup.play().matches == 6
    assert all(record.shuffle.secret for record in cup.records)
