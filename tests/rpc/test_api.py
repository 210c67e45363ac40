"""What each call does, and how it fails."""

import hashlib
import subprocess
import sys
import threading

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from sedma.v1 import records_pb2, records_pb2_grpc, tournaments_pb2, tournaments_pb2_grpc
from sedma_referee.operations import PUBLIC, ResultOperations
from sedma_referee.operations.records_file import store_records
from sedma_referee.store import Database
from tests.rpc.remote_bots import (
    Code,
    begin,
    channel,
    event,
    faults,
    finished,
    presence,
    refused,
    unique,
)
from tests.support import ROOT, environment, python_command, sedma, wait_until

INVALID = Code.INVALID_ARGUMENT, "INVALID_INPUT"
MISSING = Code.NOT_FOUND, "NOT_FOUND"
WRONG_STATE = Code.FAILED_PRECONDITION, "WRONG_STATE"


def test_creating_is_safe_to_retry(server, enter):
    text, request_id = event(*enter(2)), unique("request")
    first = server.admin.create_tournament(text, request_id=request_id)
    assert first.state == "prepared"
    assert server.admin.create_tournament(text, request_id=request_id) == first
    assert server.admin.create_tournament(text).id == f"{first.id}-2"
    with refused(*INVALID, "was used for another request"):
        server.admin.create_tournament(text + "\n", request_id=request_id)


def test_creating_a_name_twice_says_so(server, enter):
    text = event(*enter(2))
    first, second = (server.admin.create_tournament(text) for _ in range(2))
    (warning,) = [*first.warnings, *second.warnings]
    assert f"a tournament {first.id} already, so this one is {second.id}" in warning
    assert not server.admin.tournament(second.id).warnings, "the public need not be told"


def test_a_server_s_export_gives_its_standings(server, enter, connect, tmp_path):
    field = enter(3)
    for entrant in field:
        connect(server, entrant)
    stages = '[[stages]]\nformat = "swiss"\nadvance = 2\n[[stages]]\nformat = "knockout"'
    id_ = begin(server, *field, top=stages)
    finished(server, id_)
    server.admin.disqualify(id_, server.admin.standings(id_).standings[0].name, "It cheated")
    sedma("export", id_, "-o", "cup.jsonl", cwd=tmp_path, **server.variables(""))
    with Database(tmp_path, create=True) as database:
        store_records(database, tmp_path / "cup.jsonl")
        again = ResultOperations(database).tournament(PUBLIC, id_)
    places = [
        [(line.name, line.wins, line.points, line.decided_by) for line in each.standings]
        for each in (again, server.admin.standings(id_))
    ]
    assert places[0] == places[1]


def test_a_dry_run_stores_nothing(server, enter):
    (ann,), name = enter(1), unique("dry")
    report = server.admin.dry_run(event(ann, "random", name=name, matches=4))
    assert (report.matches, report.longest_seconds > 0) == (4, True)
    assert [each.problem for each in report.entrants] == ["is not connected", ""]
    with refused(*MISSING):
        server.admin.tournament(name)


def test_states_follow_one_another_and_a_repeat_changes_nothing(server, enter):
    admin = server.admin
    id_ = admin.create_tournament(event(*enter(2))).id
    for call in (admin.pause, admin.resume):
        with refused(*WRONG_STATE, "it is prepared"):
            call(id_)
    calls = (admin.start, admin.pause, admin.resume, admin.cancel)
    for call, state in zip(calls, ("running", "paused", "running", "cancelled"), strict=True):
        assert call(id_).state == call(id_).state == state
    for call in calls[:3]:
        with refused(*WRONG_STATE, "it is cancelled"):
            call(id_)
    for call in (*calls, admin.tournament, admin.standings, admin.record):
        with refused(*MISSING):
            call("nothing")


def test_a_name_in_another_letter_case_is_answered_with_the_id(server, enter):
    made = server.admin.create_tournament(event(*enter(2), name=unique("Žďářské žně")))
    with refused(*MISSING, f"did you mean .*{made.id}"):
        server.admin.cancel(made.name.lower())


def test_a_pause_lets_the_match_in_progress_end(server, enter, connect):
    ann, bob = enter(2)
    held = connect(server, ann, held=True)
    connect(server, bob)
    id_ = begin(server, ann, bob, matches=4)
    wait_until(lambda: held.turns)
    paused = server.admin.pause(id_)
    held.release()
    after = next(server.admin.watch(id_, paused.revision))
    assert (after.state, after.matches) == ("paused", 1)
    server.admin.resume(id_)
    records = finished(server, id_)
    assert (len(records), faults(records)) == (4, [])


def test_cancelling_gives_the_match_in_progress_no_result(server, enter, connect):
    ann, bob = enter(2)
    held = connect(server, ann, held=True)
    connect(server, bob)
    id_ = begin(server, ann, bob)
    wait_until(lambda: held.turns)
    cancelled = server.admin.cancel(id_)
    assert hashlib.sha256(bytes.fromhex(cancelled.secret)).hexdigest() == cancelled.commitment
    wait_until(lambda: any(notice.HasField("match_abandoned") for notice in held.notices))
    assert list(server.admin.records(id_)) == []


def test_a_void_pairing_is_played_again_on_a_secret_that_is_not_out(server, enter, connect):
    ann, bob = enter(2)
    connect(server, ann)
    leaver = connect(server, bob)
    id_ = begin(server, ann, bob)
    before = finished(server, id_)
    leaver.close()
    wait_until(lambda: not presence(server, bob).online)
    with refused(*MISSING):
        server.admin.void(id_, "r9-p9", "a power cut")
    with refused(*INVALID, "give a reason"):
        server.admin.void(id_, "r1-p1", " ")
    assert server.admin.void(id_, "r1-p1", "a power cut").state == "running"
    connect(server, bob)
    records = finished(server, id_)
    assert [record.void_reason for record in records] == ["a power cut"] * 2 + [""] * 2
    assert len({record.shuffle.label for record in records}) == 4
    assert records[-1].shuffle.secret != before[0].shuffle.secret


def test_a_disqualified_bot_is_taken_from_its_table_and_ranked_last(server, enter, connect):
    cheat, *honest = enter(3)
    held = connect(server, cheat, held=True)
    for entrant in honest:
        connect(server, entrant)
    id_ = begin(server, cheat, *honest)
    wait_until(lambda: held.turns)
    with refused(*MISSING):
        server.admin.disqualify(id_, "nobody", "late")
    server.admin.disqualify(id_, cheat.name, "shared its hands")
    assert len(finished(server, id_)) == 2
    last = server.client().standings(id_).standings[-1]
    assert (last.name, last.disqualified) == (cheat.name, True)


def test_watches_follow_to_the_end_and_resume_from_a_revision(server, enter, connect):
    ann, bob = enter(2)
    prepared = server.admin.create_tournament(event(ann, bob, matches=4))
    public = server.client()
    assert next(public.watch(prepared.id)) == prepared
    followed = []
    records = public.records(prepared.id, follow=True)
    follower = threading.Thread(target=lambda: followed.extend(records))
    follower.start()
    connect(server, ann), connect(server, bob)
    server.admin.start(prepared.id)
    seen = list(public.watch(prepared.id, prepared.revision))
    revisions = [prepared.revision, *(each.revision for each in seen)]
    assert revisions == sorted(set(revisions))
    assert (seen[-1].state, seen[-1].matches) == ("finished", 4)
    assert list(public.watch(prepared.id, revisions[-1])) == []
    follower.join(60)
    assert [each.id for each in followed] == [each.id for each in public.records(prepared.id)]


def test_a_stream_of_records_stays_with_the_tournament_that_its_name_meant(server, enter, connect):
    (ann, bob), name = enter(2), unique("Namesake")
    connect(server, ann, max_tables=2), connect(server, bob).welcomed()
    held = connect(server, bob, held=True).welcomed()
    id_ = begin(server, ann, bob, name=name)
    records = server.client().records(name, follow=True)
    first = next(records)
    server.admin.cancel(server.admin.create_tournament(event(ann, bob, name=name)).id)
    held.release()
    assert [each.tournament for each in (first, *records)] == [id_, id_]


def test_a_swiss_stage_says_how_many_rounds_it_has(server, enter):
    stages = ("rounds = 2\nadvance = 5", "advance = 2")
    top = "".join(f'[[stages]]\nformat = "swiss"\n{each}\n' for each in stages) + "[[stages]]"
    made = server.admin.create_tournament(event(*enter(9), top=top))
    assert [stage.rounds for stage in made.stages] == [2, 3, 0]


def pages(method, request, field):
    found = []
    while True:
        page = method(request)
        assert len(getattr(page, field)) <= request.page_size
        found += getattr(page, field)
        if not page.next_page_token:
            return found
        request.page_token = page.next_page_token


def test_lists_are_filtered_and_paged(server, enter, connect):
    ann, bob, absent = enter(3)
    connect(server, ann, max_tables=30).welcomed(), connect(server, bob, max_tables=30).welcomed()
    id_ = begin(server, ann, bob, absent, matches=30, clock='move_time = "60s"\nno_show = "1ms"')
    records, public = finished(server, id_), server.client()
    for narrowing, count in (
        ({"entrant": ann.name}, 60),
        ({"entrant": ann.name, "opponent": bob.name}, 30),
        ({"pairing": records[0].pairing.upper()}, 30),
        ({"forfeits_only": True}, 60),
        ({"forfeits_only": True, "entrant": ann.name}, 0),
    ):
        assert len(list(public.records(id_, **narrowing))) == count
    assert public.record(records[3].id) == records[3]
    assert len(list(public.pairings(id_, ann.name))) == 2

    with channel(server) as through:
        stub = records_pb2_grpc.RecordServiceStub(through)
        for newest_first, expected in ((False, records), (True, records[::-1])):
            request = records_pb2.ListRecordsRequest(
                filter={"tournament": id_}, page_size=40, newest_first=newest_first
            )
            assert pages(stub.ListRecords, request, "records") == expected
        request = records_pb2.StreamRecordsRequest(filter={"tournament": id_})
        first = next(stub.StreamRecords(request))
        request.resume_token = first.resume_token
        rest = [record for reply in stub.StreamRecords(request) for record in reply.records]
        assert rest and [*first.records, *rest] == records

        stub = tournaments_pb2_grpc.TournamentServiceStub(through)
        request = tournaments_pb2.ListPairingsRequest(tournament=id_, page_size=2)
        assert pages(stub.ListPairings, request, "pairings") == list(public.pairings(id_))
        made = [server.admin.create_tournament(event(ann, bob)).id for _ in range(3)]
        request = tournaments_pb2.ListTournamentsRequest(state="prepared", page_size=2)
        listed = pages(stub.ListTournaments, request, "tournaments")
        assert [each.id for each in listed[:3]] == made[::-1]
        assert {each.state for each in listed} == {"prepared"}
        request.page_token = "'; --"
        assert stub.ListTournaments.future(request).code() is Code.INVALID_ARGUMENT
    with refused(*INVALID, "must be one of"):
        list(public.tournaments("asleep"))


def test_no_request_runs_a_command(server, tmp_path, enter):
    (ann,), mark = enter(1), tmp_path / "ran"
    (tmp_path / "touch.py").write_text(f"open({str(mark)!r}, 'w')")
    (tmp_path / "bot.toml").write_text('name = "x"\nrun = "python touch.py"')
    command = python_command(tmp_path / "touch.py")
    for run in (command, f"stdio:{command}", f"greedy={command}", f"greedy; {command}", tmp_path):
        text = f"[[bots]]\nrun = 'random'\n[[bots]]\nrun = '''{run}'''"
        with refused(*INVALID):
            server.admin.create_tournament(text, start=True)
        with refused(*INVALID):
            server.admin.dry_run(text)
        with refused(*INVALID, "built-in"):
            server.client(ann.token).practice(str(run))
    assert not mark.exists()


def test_a_seed_is_taken_only_for_testing_and_never_given_back(server, enter, connect):
    ann, bob = enter(2)
    connect(server, ann), connect(server, bob)
    with refused(*INVALID, "testing = true"):
        begin(server, ann, bob, top='seed = "open sesame"')
    ids = [begin(server, ann, bob, top='seed = "open sesame"\ntesting = true') for _ in range(2)]
    first, second = (finished(server, id_) for id_ in ids)
    assert {each.deals[0].deck for each in first} == {each.deals[0].deck for each in second}
    assert "sesame" not in f"{first}{server.admin.standings(ids[0])}{server.log}"


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("format = ", INVALID, "cup.toml"),
        ("[[bots]]\nentrant = 'nobody'\n[[bots]]\nrun = 'greedy'", MISSING, "no entrant 'nobody'"),
        ("é" * 5000 + " = 1", INVALID, "cup.toml"),
        ("a = " + "[" * 100_000, INVALID, "cup.toml"),
    ],
    ids=["syntax", "stranger", "long key", "nesting"],
)
def test_a_bad_event_is_explained(server, text, status, words):
    with refused(*status, words):
        server.admin.create_tournament(text, file_name="cup.toml")


def test_one_entrant_cannot_play_itself(server, enter):
    (ann,) = enter(1)
    text = "".join(f"[[bots]]\nname = '{name}'\nentrant = '{ann.name}'\n" for name in "ab")
    with refused(*INVALID, "listed twice"):
        server.admin.create_tournament(text)


def test_health_and_reflection_need_no_token(server):
    with channel(server) as through:
        described = ProtoReflectionDescriptorDatabase(through)
        services = [name for name in described.get_services() if name.startswith("sedma.")]
        assert {"sedma.v1.RefereeService", "sedma.v1.TournamentService"} < set(services)
        for name in services:
            assert described.FindFileContainingSymbol(name).package == "sedma.v1"
        for name in ["", *services]:
            request = health_pb2.HealthCheckRequest(service=name)
            reply = health_pb2_grpc.HealthStub(through).Check(request)
            assert reply.status == reply.SERVING


def test_the_example_in_the_manual_runs(server):
    page = (ROOT / "docs/reference" / "api.md").read_text(encoding="utf-8")
    example = page.partition("```python\n")[2].partition("```")[0]
    variables = environment(**server.variables(server.admin_token))
    output = subprocess.check_output([sys.executable, "-c", example], env=variables, text=True)
    assert "finished 2\n" in output and output.endswith("FAILED_PRECONDITION WRONG_STATE\n")
