"""Bots that connect by themselves."""

import sys
import time

import pytest

from tests.rpc.proxy import Proxy
from tests.rpc.remote_bots import Code, begin, event, faults, finished, presence, unique
from tests.support import ROOT, wait_until

STARTER = ROOT / "clients" / "python-starter" / "bot.py"


def decks(records):
    return [deal.deck for record in records for deal in record.deals]


def test_sides_alternate_and_no_deck_is_dealt_twice(server, enter, connect):
    ann, bob = enter(2)
    connect(server, ann, max_tables=4), connect(server, bob, max_tables=4)
    id_ = begin(server, ann, bob, players=4, matches=6)
    records = finished(server, id_)
    assert [record.seats[0] for record in records].count(ann.name) == 3
    assert len(set(decks(records))) == len(decks(records))
    assert not any(record.other_leg for record in records)
    assert {bot.mode for record in records for bot in record.bots} == {"remote"}
    assert all(line.on_honour for line in server.admin.standings(id_).standings)


def test_an_entrants_connections_share_its_matches(server, enter, connect):
    ann, bob = enter(2)
    twins = [connect(server, ann, held=True).welcomed() for _ in range(3)]
    connect(server, bob, max_tables=8)
    id_ = begin(server, ann, bob, matches=6)
    wait_until(lambda: all(twin.turns for twin in twins))
    now = presence(server, ann)
    assert (now.online, now.connections, now.tables) == (True, 3, 3)
    for twin in twins:
        twin.release()
    assert faults(finished(server, id_)) == []


@pytest.mark.parametrize("is_restarted", [False, True])
def test_pending_turns_come_again_on_a_clock_that_ran_on(server, enter, connect, is_restarted):
    ann, bob = enter(2)
    first = connect(server, ann, held=True)
    connect(server, bob)
    id_ = begin(server, ann, bob)
    before = wait_until(lambda: first.turns)[0]
    first.close()
    wait_until(lambda: not presence(server, ann).online)
    time.sleep(1)
    second = connect(server, ann, instance="new" if is_restarted else first.instance)
    after = wait_until(lambda: second.turns)[0]
    assert (after.id, after.hand) == (before.id, before.hand)
    assert after.time_left_ms < before.time_left_ms - 100
    assert faults(finished(server, id_)) == []


def test_the_same_instance_replaces_its_half_open_stream(server, enter, connect):
    ann, bob = enter(2)
    old = connect(server, ann, held=True)
    connect(server, bob)
    id_ = begin(server, ann, bob)
    wait_until(lambda: old.turns)
    new = connect(server, ann, instance=old.instance)
    assert old.ending()[0] is Code.ABORTED
    assert faults(finished(server, id_)) == []
    assert new.turns[0].id == old.turns[0].id
    assert presence(server, ann).connections == 1


def test_a_bot_that_stays_away_times_out_and_then_is_a_no_show(server, enter, connect):
    ann, bob = enter(2)
    leaver = connect(server, ann, held=True).welcomed()
    connect(server, bob).welcomed()
    id_ = begin(server, ann, bob, matches=4, clock='move_time = "3s"\nbank = 0\nno_show = "5s"')
    wait_until(lambda: leaver.turns)
    leaver.close()
    expected = [(ann.name, "no_show")] * 3 + [(ann.name, "timeout")]
    assert sorted(faults(finished(server, id_))) == expected


def test_a_frozen_peer_is_dropped_and_a_silent_one_is_sent_away(server, enter, connect):
    """In one test, since both are a long wait."""
    ann, bob = enter(2)
    silent = connect(server, bob, first=[])
    with Proxy(server.address) as proxy:
        connect(server, ann, address=proxy.address).welcomed()
        proxy.is_frozen = True
        wait_until(lambda: time.sleep(0.5) or not presence(server, ann).online, 30)
    assert silent.ending() == (Code.DEADLINE_EXCEEDED, "no hello came within 10 s")


def test_a_connection_plays_only_what_it_is_for(server, enter, connect):
    ann, bob = enter(2)
    name = unique("Grand Final")
    elsewhere = [connect(server, ann, tournament=each).welcomed() for each in ("practice", "other")]
    connect(server, bob).welcomed()
    assert presence(server, ann).only_for == ["other", "practice"]
    problems = [each.problem for each in server.admin.dry_run(event(ann, bob)).entrants]
    assert problems[0].startswith("is connected only for other, practice, and this will be ")
    assert problems[1] == ""
    missed = begin(server, ann, bob, clock='no_show = "200ms"')
    assert faults(finished(server, missed)) == [(ann.name, "no_show")] * 2

    connect(server, ann, tournament=name)
    assert faults(finished(server, begin(server, ann, bob, name=name))) == []
    assert not any(bot.turns for bot in elsewhere)


def test_a_late_bot_holds_up_only_its_own_pairings(server, enter, connect):
    late, *punctual = enter(3)
    for entrant in punctual:
        connect(server, entrant)
    id_ = begin(server, late, *punctual, clock='move_time = "60s"\nno_show = "10m"')
    wait_until(lambda: server.admin.tournament(id_).matches == 2)
    connect(server, late)
    assert faults(finished(server, id_)) == []


def test_the_kit_stops_and_says_why_when_its_token_is_wrong(server, tmp_path):
    log = tmp_path / "bot.log"
    bot = server.run([sys.executable, STARTER], log=log, **server.variables("sedma_wrong"))
    assert bot.wait(120) == 1
    assert "the token is wrong, or has been revoked or replaced" in log.read_text()


@pytest.mark.parametrize(
    ("top", "players", "matches"),
    [
        ('format = "round_robin"', 2, 12),
        ('format = "gauntlet"\nchallengers = "greedy"', 2, 6),
        ('format = "swiss"\nrounds = 2', 2, 8),
        ('format = "knockout"\nextra_pairs = 0', 2, 8),
        ('seating = "individual"', 4, 6),
        ('[[stages]]\nformat = "swiss"\nrounds = 1\nadvance = 2\n[[stages]]', 2, 6),
    ],
)
def test_every_format_with_a_built_in_among_remote_bots(
    server, enter, connect, top, players, matches
):
    entrants = enter(3)
    for entrant in entrants:
        connect(server, entrant, max_tables=2)
    id_ = begin(server, *entrants, "greedy", top=top, players=players)
    records = finished(server, id_)
    assert (len(records), faults(records)) == (matches, [])
    assert len(set(decks(records))) == len(decks(records))
    lines = server.admin.standings(id_).standings
    assert [(line.rank, line.on_honour) for line in lines] == [(n, False) for n in (1, 2, 3, 4)]
