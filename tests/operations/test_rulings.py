"""Previews, private notes, undoing a disqualification, and keys as they stand in a match's id."""

import pytest

from sedma.v1.records_pb2 import RecordFilter
from sedma_referee.director.rulings import change_state, disqualify
from sedma_referee.errors import InputError
from sedma_referee.formats import Stage
from sedma_referee.operations.access import PUBLIC
from sedma_referee.operations.local_store import LocalStore, export_lines
from sedma_referee.records import verify_record
from sedma_referee.store import tournaments
from tests.director.conftest import organise as organise

BOTS = {"a": "greedy", "b": "greedy", "c": "random", "d": "resigns"}
SWISS_AND_KNOCKOUT = [Stage("swiss", 2, rounds=1, advance=2), Stage("knockout", 2)]


def effects(preview):
    return [(each.key, each.effect) for each in preview.pairings]


def places(store):
    return {line.name: (line.rank, line.wins, line.losses) for line in store.standings().standings}


def disqualified_in(cup, name, key):
    """Play to the end, with the entrant disqualified just before the pairing's second pair."""

    async def rule(job, number):
        if job.pairing == key and number:
            cup.rule(disqualify, name, "A mistake")

    return cup.play(before_label=rule, concurrency=1)


@pytest.mark.parametrize(
    ("stages", "kind", "subject", "expected"),
    [
        (
            SWISS_AND_KNOCKOUT,
            "void",
            "r1-p1",
            [("r1-p1", "set_aside"), ("s2-r1-p1", "waits"), ("r1-p1", "played")],
        ),
        (
            [Stage("round_robin", 2)],
            "disqualify",
            "d",
            [("r1-p1", "struck"), ("r2-p1", "struck"), ("r3-p1", "struck")],
        ),
    ],
)
def test_a_preview_stores_nothing_and_is_what_the_ruling_then_does(
    organise, stages, kind, subject, expected
):
    cup = organise(stages, BOTS)
    row, store = cup.play().row, LocalStore(cup.database)
    before = places(store)
    preview = store.preview_ruling("cup", kind, subject)
    assert (cup.tournament.row, effects(preview)) == (row, expected)
    after = getattr(store, kind)("cup", subject, "A dispute")
    assert preview.reopens == (after.state != "finished") == (kind == "void")
    changed = {p.name: (p.after.rank, p.after.wins, p.after.losses) for p in preview.places}
    assert before != before | changed == places(store)
    waiting = [each.key for each in store.pairings("cup") if each.waits]
    assert waiting == [key for key, effect in expected if effect == "waits"]


def test_a_preview_refuses_what_the_ruling_would(organise):
    store = LocalStore(organise([Stage("round_robin", 2)], BOTS).database)
    for kind, subject, message in [
        ("void", "r9-p9", "no pairing"),
        ("reinstate", "a", "a is not disqualified"),
        ("pardon", "a", "one of disqualify, reinstate, void"),
    ]:
        with pytest.raises(InputError, match=message):
            store.preview_ruling("cup", kind, subject)


def test_undoing_restores_the_standings_and_the_log_keeps_both_with_private_notes(organise):
    cup = organise([Stage("round_robin", 2)], BOTS)
    cup.play()
    store = LocalStore(cup.database)
    before = list(store.standings().standings)
    store.disqualify("cup", "a", "Copied", note="Private: Bob told us")
    assert {effect for _, effect in effects(store.preview_ruling("cup", "reinstate", "a"))} == {
        "counts"
    }
    after = store.reinstate("cup", "a", "It was not", note="Private: Bob lied")
    assert (list(store.standings().standings), after.state) == (before, "finished")
    assert [(r.kind, r.subject, r.reason, r.note) for r in store.rulings()] == [
        ("disqualify", "a", "Copied", "Private: Bob told us"),
        ("reinstate", "a", "It was not", "Private: Bob lied"),
    ]
    assert [ruling.reason for ruling in after.rulings] == ["Copied", "It was not"]
    assert "Private" not in f"{store.standings()}{list(export_lines(store, 'cup'))}"


def test_undoing_what_an_earlier_release_ruled_logs_both(organise):
    cup = organise([Stage("round_robin", 2)], 2)
    cup.rule(disqualify, "bot0", "Copied")
    with cup.database.writing() as connection:
        tournaments.update(connection, cup.tournament.row.seq, ruling_log=())
    after = LocalStore(cup.database).reinstate("cup", "bot0", "It was not")
    assert [ruling.reason for ruling in after.rulings] == ["Copied", "It was not"]


@pytest.mark.parametrize(
    "stage",
    [Stage("round_robin", 4), Stage("swiss", 4, rounds=3), Stage("knockout", 4, extra_pairs=0)],
    ids=lambda stage: stage.format,
)
def test_a_reinstated_entrant_plays_what_it_missed_on_decks_that_nobody_knows(organise, stage):
    cup = organise([stage], BOTS)
    secret = disqualified_in(cup, "a", "r1-p1").revealed_secret
    known = {record.id for record in cup.records}
    store = LocalStore(cup.database)
    assert ("r1-p1", "played") in effects(store.preview_ruling("cup", "reinstate", "a"))
    store.reinstate("cup", "a", "It was a mistake")
    cup.rule(change_state, "resume")
    lines = cup.play().standings
    pairings = 2 if stage.format == "knockout" else 3
    assert [(line.matches, line.byes) for line in lines] == [(4 * pairings, 0)] * 4
    assert secret not in {r.shuffle.secret for r in cup.records if r.id not in known}
    assert not [mismatch for record in cup.records for mismatch in verify_record(record)]


def test_a_cancelled_swiss_keeps_its_results_and_refuses_to_take_an_entrant_back(organise):
    cup = organise([Stage("swiss", 4, rounds=2)], BOTS)
    disqualified_in(cup, "a", "r1-p1")
    store = LocalStore(cup.database)
    store.void("cup", "r1-p2", "A power cut")
    cup.rule(change_state, "cancel")
    before = store.standings()
    with pytest.raises(InputError, match="rounds that a missed cannot be played"):
        store.reinstate("cup", "a", "It was a mistake")
    assert store.standings() == before


def test_the_key_in_a_match_s_id_names_its_pairing(organise):
    cup = organise([Stage("round_robin", 2)], 2)
    store = LocalStore(cup.database)
    for key in ("r1-p1", "R1-P1_2"):
        cup.play()
        store.void("cup", key, "A power cut")
        cup.rule(change_state, "resume")
    cup.play()
    rows, _ = store.reader.records(PUBLIC, RecordFilter(pairing="r1-p1_3"), 0, 50)
    assert [row.record.id for row in rows if not row.record.voided] == [
        "cup.r1-p1_3.0a",
        "cup.r1-p1_3.0b",
    ]
    for key, message in (("r1-p1_2", "void already"), ("r1-p1_4", "no pairing 'r1-p1_4'")):
        with pytest.raises(InputError, match=message):
            store.void("cup", key, "A power cut")
