import asyncio
import random
from dataclasses import replace

import pytest

from sedma_referee.director import local_tournaments
from sedma_referee.director.rulings import change_state, disqualify, reinstate, void
from sedma_referee.director.schedule import SUPERSEDED
from sedma_referee.errors import InputError
from sedma_referee.formats import Stage
from sedma_referee.records import verify_record
from sedma_referee.rules import commitment


def test_a_pairing_voided_after_the_end_is_replayed_on_a_fresh_secret(organise):
    cup = organise([Stage("round_robin", 4)], 3)
    first_secret = cup.play().revealed_secret
    cup.rule(void, " R2-P1 ", "A power cut")
    assert (cup.tournament.row.state, cup.tournament.matches) == ("running", 8)

    async def stop_half_way(job, number):
        while number and cup.tournament.matches < 10:
            await asyncio.sleep(0.02)
        if number:
            raise InputError("stopped")

    with pytest.raises(InputError):
        cup.play(before_label=stop_half_way)
    assert [r.shuffle.secret for r in cup.records if "r2-p1_2" in r.id] == ["", ""]
    tournament = cup.play()
    old, new = (
        [r for r in cup.records if r.pairing == "r2-p1" and r.voided == is_void]
        for is_void in (True, False)
    )
    assert (tournament.row.state, tournament.matches, len(old), len(new)) == ("finished", 12, 4, 4)
    assert {(r.void_reason, r.shuffle.secret) for r in old} == {("A power cut", first_secret)}
    assert {r.shuffle.secret for r in new} == {tournament.replays["r2-p1"].hex()} != {first_secret}
    assert new[0].shuffle.commitment == commitment(tournament.replays["r2-p1"])
    assert not [mismatch for record in cup.records for mismatch in verify_record(record)]


def test_an_event_file_leads_back_to_an_earlier_tournament_that_a_ruling_reopened(organise):
    cup = organise([Stage("round_robin", 2)], 2)
    event = replace(cup.play().event, seed="1")

    def found(connection, fresh=False):
        return local_tournaments.find_or_create(
            connection, event, cup.tournament.row.origin, fresh=fresh
        ).id

    with cup.database.writing() as connection:
        assert found(connection, fresh=True) == "cup-2"
        void(connection, "cup", "r1-p1", "A power cut")
        assert found(connection) == "cup-2", "the latest is unfinished"
        change_state(connection, "cup-2", "cancel")
        assert found(connection) == "cup"


def test_a_knockout_whose_winner_changes_plays_its_later_pairings_again(organise):
    bots = {"a": "greedy", "b": "greedy", "c": "resigns", "d": "resigns"}
    cup = organise([Stage("knockout", 2, extra_pairs=0)], bots)
    cup.play()
    assert cup.order == ["a", "b", "c", "d"]
    cup.ways |= {"a": "resigns", "d": "greedy"}
    cup.rule(void, "r1-p1", "The wrong bot played")
    tournament = cup.play()
    assert tournament.current["r2-p1"].pairing.entrants == ("b", "d")
    assert (cup.order, tournament.matches) == (["b", "d", "a", "c"], 8)
    reasons = {record.pairing: record.void_reason for record in cup.records if record.voided}
    assert reasons == {"r1-p1": "The wrong bot played", "r2-p1": SUPERSEDED, "r2-p2": SUPERSEDED}


def test_a_disqualified_entrant_gets_no_result_after_the_ruling(organise):
    cup = organise([Stage("knockout", 2)], {"cheat": "greedy", "b": "resigns"})

    async def rule_first(job, number):
        cup.rule(disqualify, "cheat", "It read the other hands")

    tournament = cup.play(before_label=rule_first)
    assert (tournament.row.state, tournament.matches, cup.order) == ("finished", 0, ["b", "cheat"])


def test_disqualifying_after_the_end_marks_records_and_recomputes_standings(organise):
    cup = organise([Stage("round_robin", 4)], 3)
    cup.play()
    winner = cup.order[0]
    cup.rule(disqualify, winner, "It read the other hands")
    tournament = cup.tournament
    assert (tournament.row.state, cup.order[-1]) == ("finished", winner)
    assert [line.matches for line in tournament.standings] == [4, 4, 0]
    assert sum(list(record.disqualified) == [winner] for record in cup.records) == 8


def test_a_knockout_s_results_stand_when_an_entrant_who_had_a_bye_is_disqualified(organise):
    cup = organise([Stage("knockout", 2)], {"a": "greedy", "b": "greedy", "c": "resigns"})
    before = cup.play().matches
    cup.rule(disqualify, "a", "It read the other hands")
    assert (cup.tournament.row.state, cup.tournament.matches) == ("finished", before)
    assert cup.order == ["b", "c", "a"]


def test_the_matches_to_come_leave_out_those_of_the_disqualified(organise):
    cup = organise([Stage("round_robin", 2)], 4)
    expected = []

    async def rule_first(job, number):
        cup.rule(disqualify, "bot0", "It is late")
        expected.append(cup.tournament.expected_matches)

    assert cup.play(before_label=rule_first).matches == expected[0] == 6


@pytest.mark.parametrize(
    ("ruling", "what", "reason", "message"),
    [
        (disqualify, "bott1", "why", "no entrant 'bott1'; did you mean 'bot1'"),
        (disqualify, "bot1", " ", "give a reason"),
        (void, "r1p1", "why", "did you mean 'r1-p1'"),
        (void, "r1-p2", "why", "no matches to set aside"),
    ],
)
def test_a_mistaken_ruling_changes_nothing(organise, ruling, what, reason, message):
    cup = organise([Stage("swiss", 2, rounds=1)], 3)
    before = cup.play().row
    with pytest.raises(InputError, match=message):
        cup.rule(ruling, what, reason)
    assert cup.tournament.row == before


EVENTS = [
    [Stage("swiss", 2, rounds=3)],
    [Stage("knockout", 2, extra_pairs=1)],
    [Stage("round_robin", 2, advance=4), Stage("knockout", 2, extra_pairs=1)],
    [Stage("swiss", 2, rounds=2, advance=4), Stage("swiss", 2, rounds=2)],
    [Stage("knockout", 2, extra_pairs=0, advance=4), Stage("round_robin", 2)],
    [Stage("gauntlet", 2, advance=4), Stage("round_robin", 2, seating="individual")],
]


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_ruled_it_ends_and_counts_only_what_is_scheduled(organise, seed):
    chance = random.Random(seed)
    cup = organise(EVENTS[seed % len(EVENTS)], 5, players=4)
    rulings_left = [disqualify, void, void, void, void, chance.choice([void, disqualify])]
    rulings_left += [reinstate] * (seed >= len(EVENTS)) * 2
    chance.shuffle(rulings_left)

    def rule():
        played = [key for key, row in cup.tournament.current.items() if row.played.tally.matches]
        ruling = rulings_left.pop()
        names = cup.tournament.disqualified if ruling is reinstate else cup.ways
        if choices := sorted(played) if ruling is void else list(names):
            cup.rule(ruling, chance.choice(choices), "A dispute")
        cup.ways |= {name: chance.choice(["greedy", "random", "resigns"]) for name in cup.ways}

    async def rule_now_and_then(job, number):
        if rulings_left and chance.random() < 0.2:
            rule()

    while not cup.play(before_label=rule_now_and_then).row.has_ended or rulings_left:
        assert cup.tournament.row.has_ended
        rule()
    tournament = cup.tournament
    planned = {(pairing.key, pairing.entrants) for pairing in tournament.plan.pairings}
    assert tournament.plan.finished
    for key, row in tournament.current.items():
        if row.played.tally in tournament.counted_tallies and row.played.tally.matches:
            assert (key, row.pairing.entrants) in planned
    assert tournament.matches == sum(not record.voided for record in cup.records)
    assert not [mismatch for record in cup.records for mismatch in verify_record(record)]
