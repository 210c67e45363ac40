"""Each limit, and a client that breaks them all beside bots on a clock."""

import asyncio
import contextlib
import threading

import grpc
import pytest

from sedma.channel import Endpoint
from sedma.client import ApiError
from sedma.v1 import play_pb2, records_pb2, tournaments_pb2, tournaments_pb2_grpc
from sedma_referee.arena import MAX_TABLES, Arena, lobby
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.arena.rate_limit import RateLimit
from sedma_referee.operations import Access, Dispatcher, ResultOperations
from sedma_referee.operations.access import ALLOWED
from sedma_referee.operations.dispatcher import MAX_CALLS
from sedma_referee.operations.play import PlayOperations
from sedma_referee.operations.practice import MAX_PRACTICES_A_MINUTE
from sedma_referee.rpc import server as rpc
from sedma_referee.store import Database
from tests.rpc.remote_bots import (
    Code,
    bearer,
    begin,
    channel,
    event,
    faults,
    hello_frame,
    open_stream,
    presence,
    refused,
)
from tests.support import PATIENCE_S, wait_until

HELLO = hello_frame()
STRAY = play_pb2.PlayRequest(actions=[{"turn_id": 1, "stop": True}]).SerializeToString()
ABUSES = {
    "long frame": ([HELLO, b"\0" * (2 << 20)], Code.INVALID_ARGUMENT, "the limit is 1,048,576"),
    "huge frame": ([HELLO, b"\0" * (5 << 20)], Code.RESOURCE_EXHAUSTED, "larger than max"),
    "garbage": ([HELLO, b"\xff\xff"], Code.INVALID_ARGUMENT, "not a PlayRequest"),
    "no hello": ([STRAY], Code.INVALID_ARGUMENT, "no hello"),
    "long name": ([hello_frame(name="x" * 65)], Code.INVALID_ARGUMENT, "longer than 64"),
    "many actions": ([HELLO, STRAY * 5000], Code.INVALID_ARGUMENT, "more than 4,096 actions"),
    "flood": ([HELLO, *[STRAY * 10] * 500], Code.RESOURCE_EXHAUSTED, "100 frames or actions"),
}


@pytest.mark.parametrize(("frames", "code", "words"), ABUSES.values(), ids=ABUSES)
def test_a_stream_past_a_limit_is_closed_with_the_reason(
    server, enter, connect, frames, code, words
):
    (ann,) = enter(1)
    status, details = connect(server, ann, first=frames).ending()
    assert status is code and words in details, details
    wait_until(lambda: not presence(server, ann).online)


def test_max_tables_is_capped(server, enter, connect):
    bot = connect(server, enter(1)[0], max_tables=2**31).welcomed()
    assert bot.welcome.max_tables == MAX_TABLES


def test_an_entrant_has_only_so_many_streams(server, enter, connect):
    ann, bob = enter(2)
    bots = [connect(server, ann).welcomed() for _ in range(lobby.MAX_STREAMS_PER_ENTRANT)]
    assert connect(server, ann).ending() == (
        Code.RESOURCE_EXHAUSTED,
        "an entrant may have at most 32 streams open",
    )
    connect(server, bob).welcomed()
    bots[0].close()
    wait_until(lambda: presence(server, ann).connections < len(bots))
    connect(server, ann).welcomed()


def test_the_lobby_has_only_so_many_streams_and_opens_them_only_so_fast():
    async def fill():
        full = lobby.Lobby(None)
        for _ in range(lobby.MAX_NEW_STREAMS):
            full.leave(full.admit("restless"))
        with pytest.raises(lobby.Refusal, match="may open 200 streams in 10 s"):
            full.admit("restless")
        for number in range(full.most_streams):
            full.admit(f"bot {number}")
        with pytest.raises(
            lobby.Refusal, match=f"already has {full.most_streams:,} streams"
        ) as caught:
            full.admit("one more")
        assert caught.value.code is Code.RESOURCE_EXHAUSTED

    run_loop(fill())


@pytest.mark.parametrize(("files", "streams"), [(1024, 768), (20_000, 15_904), (65_536, 16_384)])
def test_bots_leave_some_open_files_for_everything_else(monkeypatch, files, streams):
    async def most():
        return lobby.Lobby(None).most_streams

    monkeypatch.setattr("resource.getrlimit", lambda _: (files, files))
    assert asyncio.run(most()) == streams


def test_a_rate_recovers_however_often_it_has_refused():
    rate = RateLimit(2, 10)
    answers = [rate.allows("ann", now) for now in (0, 5, 6, 9, 10, 11, 15)]
    assert answers == [True, True, False, False, True, False, True]
    assert rate.allows("bob", 15)


def test_an_entrant_has_only_so_many_calls_open(server, enter):
    ann, bob = enter(2)
    request = tournaments_pb2.WatchTournamentRequest(
        id=server.admin.create_tournament(event(ann, bob)).id
    )
    client = server.client(ann.token)
    with channel(server) as through:
        watch = tournaments_pb2_grpc.TournamentServiceStub(through).WatchTournament
        watches = [watch(request, metadata=bearer(ann.token)) for _ in range(MAX_CALLS)]
        assert all(map(next, watches))
        with refused(Code.RESOURCE_EXHAUSTED, "LIMIT_REACHED"):
            client.tournament(request.id)
        assert server.client(bob.token).tournament(request.id)

    def is_answered():
        with contextlib.suppress(ApiError):
            return client.tournament(request.id)

    wait_until(is_answered)


def test_a_token_is_checked_before_the_request_is_waited_for(server):
    never = threading.Event()
    with channel(server) as through:
        add = through.stream_unary("/sedma.v1.EntrantService/AddEntrant")
        assert add.future(iter(never.wait, True), timeout=20).code() is Code.UNAUTHENTICATED
    never.set()


def test_a_request_that_never_comes_and_an_idle_connection_are_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(rpc, "REQUEST_LIMIT_S", 0.1)
    monkeypatch.setattr(rpc, "IDLE_LIMIT_MS", 1000)

    async def keep_silent(address):
        async with Endpoint.parse(address).aio_channel() as through, asyncio.timeout(PATIENCE_S):
            call = through.stream_unary("/sedma.v1.TournamentService/GetTournament")()
            assert await call.code() is Code.INVALID_ARGUMENT
            assert await call.details() == "no request came within 0.1 s"
            await through.wait_for_state_change(grpc.ChannelConnectivity.READY)

    async def serve(database):
        async with Arena(1) as arena:
            reader = ResultOperations(database)
            dispatcher = Dispatcher(Access(), reader, dict.fromkeys(ALLOWED, reader.get_tournament))
            server = rpc.RpcServer(dispatcher, PlayOperations(arena))
            port = server.listen("127.0.0.1:0")
            await server.start()
            try:
                await keep_silent(f"127.0.0.1:{port}")
            finally:
                await server.stop()

    with Database(tmp_path, create=True) as database:
        run_loop(serve(database))


def test_practice_can_be_asked_for_only_so_often(server, enter):
    client = server.client(enter(1)[0].token)
    for _ in range(MAX_PRACTICES_A_MINUTE):
        client.practice()
    with refused(Code.RESOURCE_EXHAUSTED, "LIMIT_REACHED", "practices a minute"):
        client.practice()


def abuse(server, token, stop):
    """Every abuse at once, from streams that are never read. Bounded by the number of rounds."""
    records = records_pb2.StreamRecordsRequest(follow=True).SerializeToString()
    with channel(server) as through:
        follow = through.unary_stream("/sedma.v1.RecordService/StreamRecords")
        kept = [follow(records) for _ in range(40)]
        kept += [open_stream(through, token, iter(stop.wait, True)) for _ in range(16)]
        for _ in range(4):
            calls = [open_stream(through, token, iter(each[0])) for each in ABUSES.values()]
            calls += [open_stream(through, who, iter([HELLO])) for who in [token, "wrong"] * 25]
            for call in calls:
                with contextlib.suppress(grpc.RpcError, grpc.FutureTimeoutError):
                    call.exception(timeout=0.1)
            kept += calls
    stop.set()


def test_an_abusive_client_costs_no_other_bot_its_clock(server, enter, connect):
    ann, bob, vandal = enter(3)
    for entrant in (ann, bob):
        connect(server, entrant, think_s=0.02).welcomed()
    id_ = begin(server, ann, bob, matches=1000, clock='move_time = "3s"\nbank = 0')
    abuse(server, vandal.token, threading.Event())
    so_far = server.admin.tournament(id_).matches
    wait_until(lambda: server.admin.tournament(id_).matches > so_far)
    assert faults(server.admin.records(id_)) == []
