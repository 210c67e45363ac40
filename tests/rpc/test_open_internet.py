"""Crowds behind a proxy, and clients that never read. Both faces run in this process."""

import asyncio
import contextlib
import socket
import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import grpc
import pytest

from sedma.channel import Endpoint
from sedma.v1 import submissions_pb2, tournaments_pb2
from sedma_referee.arena.event_loop import run_loop
from sedma_referee.operations import Access, Dispatcher, ResultOperations, dispatcher
from sedma_referee.operations.access import ALLOWED
from sedma_referee.operations.addresses import TrustedProxies
from sedma_referee.rpc import RpcServer, unread
from sedma_referee.store import Database
from sedma_referee.web import Site, serve_pages, server
from tests.rpc.remote_bots import Code, bearer
from tests.support import PATIENCE_S, wait_until
from tests.web.viewing import get

CLASS, OTHER = "192.0.2.1", "198.51.100.9"
WATCH = "/sedma.v1.TournamentService/WatchTournament"
DOWNLOAD = "/sedma.v1.SubmissionService/DownloadAllSubmissions"


@pytest.fixture
def serve(tmp_path):
    """Calls a function with a server whose watch never ends, and nor does its download."""
    running = SimpleNamespace(streams=0, access=Access("admin"))

    async def watch(caller, request):
        yield tournaments_pb2.WatchTournamentResponse()
        await asyncio.Future()

    async def download(caller, request):
        running.streams += 1
        try:
            while True:
                yield submissions_pb2.DownloadAllSubmissionsResponse(chunk=bytes(1 << 20))
        finally:
            running.streams -= 1

    async def main(work, database):
        reader = ResultOperations(database)
        operations = dict.fromkeys(ALLOWED, reader.list_tournaments)
        operations |= {"WatchTournament": watch, "DownloadAllSubmissions": download}
        calls = Dispatcher(running.access, reader, operations, TrustedProxies(["127.0.0.1"]))
        rpc = RpcServer(calls, SimpleNamespace(close=lambda: None))
        endpoint = Endpoint.parse(f"127.0.0.1:{rpc.listen('127.0.0.1:0')}")
        await rpc.start()
        try:
            async with serve_pages(calls, Site("host:1"), ("127.0.0.1", 0), None) as running.url:
                with endpoint.channel() as running.channel:
                    await asyncio.to_thread(work, running)
        finally:
            await rpc.stop()

    with Database(tmp_path, create=True) as database:
        yield lambda work: run_loop(main(work, database))


def watch_from(running, address):
    call = running.channel.unary_stream(WATCH)(b"", metadata=[("x-forwarded-for", address)])
    next(call)
    return call


def page_from(running, address, path="", **more):
    return get(running.url + path, headers={"x-forwarded-for": address}, **more)


def connection(running, source="127.0.0.1"):
    port = urlsplit(running.url).port
    return socket.create_connection(("127.0.0.1", port), PATIENCE_S, (source, 0))


def test_a_class_fits_behind_one_address_and_cannot_shut_out_another(serve):
    def crowd(running):
        watches = [watch_from(running, CLASS) for _ in range(100)]
        assert page_from(running, CLASS).status == 200
        watches += [watch_from(running, CLASS) for _ in range(156)]
        with pytest.raises(grpc.RpcError, match=f"256 calls and pages .* from {CLASS}"):
            watch_from(running, f"{OTHER}, {CLASS}")
        assert page_from(running, CLASS).status == 429
        assert page_from(running, OTHER).status == 200
        watch_from(running, OTHER)
        signed_in = {"x-forwarded-for": CLASS, "authorization": "Bearer admin"}
        assert get(running.url, headers=signed_in).status == 200
        watches.pop().cancel()
        wait_until(lambda: page_from(running, CLASS).status == 200)

    serve(crowd)


def test_signing_in_and_joining_share_a_rate(serve, monkeypatch):
    monkeypatch.setattr(dispatcher, "MAX_ATTEMPTS_A_MINUTE", 2)

    def guess(running):
        assert page_from(running, CLASS, "sign-in", form={"token": "a"}).status == 401
        assert page_from(running, CLASS, "join/personal", form={"link": "b"}).status == 400
        refusal = page_from(running, CLASS, "sign-in", form={"token": "admin"})
        assert (refusal.status, "try again in a minute" in refusal.text) == (429, True)
        assert page_from(running, CLASS, "join?code=c").status == 429
        join = running.channel.unary_unary("/sedma.v1.InvitationService/Join")
        with pytest.raises(grpc.RpcError, match="2 attempts to sign in or join"):
            join(b"", metadata=[("x-forwarded-for", CLASS)])
        assert page_from(running, OTHER, "sign-in", form={"token": "admin"}).status == 303

    serve(guess)


def test_an_address_has_only_so_many_connections_and_requests(serve, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS_BY_ADDRESS", 1)
    post = "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n"
    post = f"{post}X-Forwarded-For: {CLASS}\r\nExpect: 100-continue\r\n\r\n".encode()

    def crowd(running):
        with connection(running, "127.0.0.2"), connection(running, "127.0.0.2") as second:
            second.sendall(post)
            assert b"429" in second.recv(100)
        with connection(running) as proxied:
            proxied.sendall(post)
            assert b"100" in proxied.recv(100)
            assert [page_from(running, each).status for each in (CLASS, OTHER)] == [429, 200]

    serve(crowd)


def unread_download(running):
    call = running.channel.unary_stream(DOWNLOAD)(b"", metadata=bearer("admin"))
    next(call)
    return call


def ending(call):
    with contextlib.suppress(grpc.RpcError):
        for _ in call:
            pass
    return call.code(), call.details()


def test_a_stream_that_is_not_read_is_dropped_and_cannot_pile_up(serve, monkeypatch):
    monkeypatch.setattr(unread, "READ_LIMIT_S", 0.2)
    monkeypatch.setattr(unread, "MAX_CALLS", 1)

    def neglect(running):
        first, second = unread_download(running), unread_download(running)
        wait_until(lambda: not running.streams)
        with pytest.raises(grpc.RpcError, match="2 calls are open or unread"):
            unread_download(running)
        for code, details in map(ending, (first, second)):
            assert (code, "was not read for 0.2 s" in details) == (Code.UNAVAILABLE, True)
        unread_download(running).cancel()

    serve(neglect)


def test_a_revoked_token_ends_a_stream_and_a_download_that_wait_to_be_read(serve, monkeypatch):
    monkeypatch.setattr(dispatcher, "TOKEN_CHECK_S", 0.05)
    monkeypatch.setattr(unread, "READ_LIMIT_S", 2 * PATIENCE_S)
    monkeypatch.setattr(server, "_PATIENCE_S", 2 * PATIENCE_S)
    request = b"GET /admin/uploads.zip HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer admin"

    def revoke(running):
        call = unread_download(running)
        with connection(running) as viewer:
            viewer.sendall(request + b"\r\n\r\n")
            assert b"200" in viewer.recv(100)
            time.sleep(0.5)  # The buffers fill meanwhile.
            running.access._admin.clear()
            wait_until(lambda: not running.streams)
            assert not viewer.makefile("rb").read().endswith(b"0\r\n\r\n")
        assert ending(call)[0] is Code.UNAUTHENTICATED

    serve(revoke)
