"""Tournaments whose entrants are not known at first: `entrants = "all"`, and ladders."""

import hashlib
from datetime import datetime

import pytest

from sedma_referee.director.ladder import LONGEST_REST_S, rest_seconds
from sedma_referee.records import verify_record
from tests.rpc.remote_bots import Code, begin, event, faults, finished, presence, refused
from tests.support import Server, wait_until

ALL = 'entrants = "all"\n'
LADDER = 'format = "ladder"\n'
FORMATS = (
    'format = "round_robin"',
    'format = "swiss"',
    'format = "knockout"',
    'format = "gauntlet"\nchallengers = "dan"',
    'seating = "individual"',
    '[[stages]]\nformat = "swiss"\nadvance = 4\n[[stages]]\nformat = "knockout"',
)


@pytest.fixture
def empty_server(tmp_path):
    with Server(tmp_path) as server:
        yield server
        assert "Traceback" not in server.log


def show_everything(server, id_):
    public = server.client()
    assert id_ in [each.id for each in public.tournaments()]
    assert list(public.pairings(id_)) == list(public.records(id_)) == []
    return [line.name for line in public.standings(id_).standings]


def test_a_prepared_tournament_takes_whoever_is_there_when_it_starts(empty_server, connect):
    server, admin = empty_server, empty_server.admin
    texts = [event(top=ALL + top, players=4) for top in FORMATS]
    ids = [admin.create_tournament(text).id for text in texts]
    for id_, text in zip(ids, texts, strict=True):
        assert show_everything(server, id_) == []
        with refused(Code.FAILED_PRECONDITION, "WRONG_STATE", "at least 2 entrants"):
            admin.start(id_)
        with refused(Code.FAILED_PRECONDITION, "WRONG_STATE", "at least 2 entrants"):
            admin.dry_run(text)
    admin.add_entrant("gone")
    lonely = [admin.create_tournament(text).id for text in texts]
    for id_ in lonely:
        assert show_everything(server, id_) == ["gone"]
        admin.disqualify(id_, "gone", "never paid")
    admin.cancel(lonely.pop(1))
    admin.revoke("gone")

    names = ["ann", "bob", "cat", "dan"]
    for name in names:
        connect(server, admin.add_entrant(name), max_tables=4)
    for id_ in ids + lonely:
        assert [each.name for each in admin.start(id_).entrants] == names
    admin.add_entrant("late")
    for id_ in ids + lonely:
        assert faults(finished(server, id_)) == []
        assert sorted(line.name for line in admin.standings(id_).standings) == names


def matches_of(server, id_):
    return {line.name: line.matches for line in server.admin.standings(id_).standings}


def test_bots_join_and_leave_a_ladder_which_outlasts_its_server(empty_server, connect):
    server, admin = empty_server, empty_server.admin
    id_ = begin(server, top=ALL + LADDER)
    assert show_everything(server, id_) == []
    ann, bob, cat, _never = map(admin.add_entrant, ("ann", "bob", "cat", "never"))
    connect(server, ann), connect(server, bob)
    wait_until(lambda: matches_of(server, id_).get("ann", 0) >= 4)
    held = connect(server, cat, held=True)
    wait_until(lambda: held.turns)
    assert set(matches_of(server, id_)) == {"ann", "bob", "cat"}

    server.kill()
    server.start()
    admin = server.admin = server.client(server.admin_token)
    before = matches_of(server, id_)
    connect(server, bob), connect(server, cat)
    wait_until(lambda: matches_of(server, id_)["cat"] >= 4)
    assert matches_of(server, id_)["ann"] == before["ann"]
    assert all(line.rated for line in admin.standings(id_).standings)

    running, records = admin.tournament(id_), list(admin.records(id_))
    assert (running.state, running.secret, faults(records)) == ("running", "", [])
    secrets = {record.pairing: record.shuffle.secret for record in records if record.shuffle.secret}
    assert len(set(secrets.values())) == len(secrets) >= 4
    assert not any(map(verify_record, records))
    assert admin.cancel(id_).secret not in secrets.values()


def test_a_ladders_pairing_keeps_its_secret_until_it_is_over(server, enter, connect):
    ann, bob = enter(2)
    connect(server, ann, max_tables=2), connect(server, bob)
    held = connect(server, bob, held=True).welcomed()
    id_ = begin(server, ann, bob, top=LADDER)
    (record,) = wait_until(lambda: held.turns and list(server.admin.records(id_)))
    assert record.shuffle.secret == ""
    assert next(server.client().pairings(id_)).commitment == record.shuffle.commitment
    assert server.client().tournament(id_).commitment == ""
    held.release()
    secret = wait_until(lambda: server.admin.record(record.id).shuffle.secret)
    assert hashlib.sha256(bytes.fromhex(secret)).hexdigest() == record.shuffle.commitment


def test_a_disqualified_bot_is_paired_no_more(server, enter, connect):
    cheat, *honest = enter(3)
    held = connect(server, cheat, held=True).welcomed()
    for entrant in honest:
        connect(server, entrant)
    id_ = begin(server, cheat, *honest, top=LADDER)
    wait_until(lambda: held.turns)
    server.admin.disqualify(id_, cheat.name, "shared its hands")
    wait_until(lambda: not presence(server, cheat).tables)
    so_far = server.admin.tournament(id_).matches
    wait_until(lambda: server.admin.tournament(id_).matches >= so_far + 4)
    assert (presence(server, cheat).tables, matches_of(server, id_)[cheat.name]) == (0, 0)


def test_built_ins_on_a_ladder_rest_between_meetings(server):
    id_ = begin(server, "random", "greedy", top=LADDER)
    wait_until(lambda: server.admin.tournament(id_).matches >= 6)
    records = server.admin.records(id_)
    began = [datetime.fromisoformat(record.started_at) for record in records]
    asked = datetime.fromisoformat(server.admin.tournament(id_).started_at)
    assert (began[4] - asked).total_seconds() >= 1 + 4
    assert rest_seconds(1000, is_local=True) == LONGEST_REST_S
