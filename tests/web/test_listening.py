"""The port, and what a crowd of viewers may cost."""

import asyncio
import contextlib
import socket
from urllib.parse import urlsplit

import pytest

from sedma_referee.operations import Access, Dispatcher, ResultOperations
from sedma_referee.web import Site, cache, serve_pages, server
from tests.support import PATIENCE_S, wait_until
from tests.web.viewing import get

pytestmark = pytest.mark.xdist_group("web")


def while_serving(shown, work, site=None, address=("127.0.0.1", 0)):
    """The result of `work(url)`, with the pages served by this process."""

    async def serve():
        dispatcher = Dispatcher(Access(), ResultOperations(shown.database))
        async with serve_pages(dispatcher, site or Site(), address, None) as url:
            return await asyncio.to_thread(work, url)

    return asyncio.run(serve())


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), PATIENCE_S)


def test_another_port_is_taken_when_the_usual_one_is_busy(shown, monkeypatch):
    busy = urlsplit(shown.pages).port
    monkeypatch.setattr(server, "USUAL_ADDRESS", ("127.0.0.1", busy))
    url, status = while_serving(shown, lambda url: (url, get(url).status), address=None)
    assert (urlsplit(url).port != busy, status) == (True, 200)


def test_a_viewer_too_many_is_told_so(shown, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)

    def crowd(url):
        with connect(url) as first:
            first.sendall(b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n")
            first.sendall(b"Expect: 100-continue\r\n\r\n")
            assert b"100" in first.recv(100)
            refusal = get(url)
        wait_until(lambda: get(url).status == 200)
        return refusal

    refusal = while_serving(shown, crowd)
    assert (refusal.status, "Too many viewers" in refusal.text) == (503, True)


@pytest.mark.parametrize(
    "sent", [b"", b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"]
)
def test_a_viewer_who_stalls_loses_the_place(shown, monkeypatch, sent):
    monkeypatch.setattr(server, "_PATIENCE_S", 0.1)

    def stall(url):
        with contextlib.suppress(ConnectionError), connect(url) as viewer:
            viewer.sendall(sent)
            return viewer.recv(100)
        return b""

    assert while_serving(shown, stall) == b""


def test_those_who_poll_together_share_a_reply(shown, monkeypatch):
    monkeypatch.setattr(cache, "_SHARED_S", PATIENCE_S)
    looks = []
    site = Site(public_tables=lambda tournament, most: looks.append(tournament) or [])

    def poll(url):
        return {get(f"{url}tournaments/odd/live.json?seen=").status for _ in range(3)}

    assert (while_serving(shown, poll, site), looks) == ({200}, ["odd"])
