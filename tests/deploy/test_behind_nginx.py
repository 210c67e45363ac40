"""Bots, commands and visitors reach the unit's server through a real nginx, with TLS."""

import contextlib
import io
import random
import re
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from sedma.client import Client
from sedma.v1 import play_pb2
from sedma_referee.operations.server_files import server_address
from tests.deploy.deployment import Service, free_port, nginx
from tests.launch.sandbox.sandboxing import require_sandbox
from tests.rpc.remote_bots import (
    Bot,
    Code,
    begin,
    channel,
    event,
    faults,
    finished,
    presence,
    refused,
)
from tests.submissions.uploading import shell_bot
from tests.support import make_certificate, wait_until
from tests.web.browsing import Visitor

pytestmark = pytest.mark.xdist_group("deploy")

MB = 1 << 20
TIMEOUTS = ("client_body_timeout", "grpc_read_timeout", "grpc_send_timeout")
SHORT_DEFAULTS = "".join(
    f"{name} 1s;" for name in (*TIMEOUTS, "send_timeout", "keepalive_timeout", "keepalive_time")
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """It has the `address`, `ca_file` and `admin` of a server, all by way of nginx."""
    require_sandbox()
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    ca_file, address = str(make_certificate(folder)[0]), f"https://localhost:{port}"
    flags = ("--limit", "upload_mb=10", "--check-move-time", "60s")
    with (
        Service(tmp_path_factory.mktemp("service"), port, *flags) as server,
        nginx(folder, server, port) as plain_port,
        Client(address, server.admin_token, ca_file) as admin,
    ):
        yield SimpleNamespace(
            folder=folder,
            server=server,
            address=address,
            plain_port=plain_port,
            ca_file=ca_file,
            admin=admin,
        )


def test_a_silent_stream_outlasts_the_default_timeouts_and_then_plays(site):
    """nginx's defaults, of a minute or more, are a second here. A control shows that they cut."""
    ann, port, control_port = site.admin.add_entrant("ann"), free_port(), free_port()
    with (
        nginx(site.folder, site.server, port, defaults=SHORT_DEFAULTS),
        nginx(site.folder, site.server, control_port, defaults=SHORT_DEFAULTS, without=TIMEOUTS),
    ):
        bot = Bot(site, ann.token, address=f"localhost:{port}").welcomed()
        control = Bot(site, ann.token, address=f"localhost:{control_port}")
        assert control.ending()[0] is not Code.OK
        time.sleep(2)

        assert bot.is_open
        assert faults(finished(site, begin(site, ann, "greedy"))) == []
        assert bot.is_open
        bot.close()
        control.close()
        wait_until(lambda: not presence(site, ann).connections)


def test_a_stream_may_carry_more_than_the_default_size_of_a_body(site):
    entrant = site.admin.add_entrant("talker")
    bot = Bot(site, entrant.token).welcomed()
    frame = play_pb2.PlayRequest(actions=[play_pb2.Action(turn_id=1, note="x" * (MB // 2))])
    for _ in range(6):
        bot.send(frame.SerializeToString())
    assert faults(finished(site, begin(site, entrant, "greedy"))) == []
    assert bot.is_open
    bot.close()


def test_a_large_upload_passes_in_the_sandbox_and_one_too_large_is_told_why(site):
    token = site.admin.add_entrant("bob").token
    weights = random.Random(1).randbytes(8 * MB)
    archive = shell_bot(weights=weights).read()
    visitor = Visitor(site.address, token, site.ca_file)
    with Client(site.address, token, site.ca_file) as client:
        checked = client.wait_for_check(client.submit(io.BytesIO(archive)).version)
        assert checked.state == "passed", checked.report
        assert visitor.post("/me/upload", file=("bot.tar.gz", archive)).status == 303
        with tarfile.open(fileobj=io.BytesIO(visitor.get("/me/download?version=2").body)) as kept:
            assert kept.extractfile("weights").read() == weights

        with refused(Code.INVALID_ARGUMENT, "INVALID_INPUT", "10 MB"):
            client.submit(io.BytesIO(archive * 4))
        assert "10 MB" in visitor.post("/me/upload", file=("bot.tar.gz", archive * 4)).text


def test_the_organiser_signs_in_by_the_printed_link(site):
    key = re.search(rf"{site.address}/sign-in\?key=(\S+)", site.server.log)[1]
    visitor = Visitor(site.address, ca_file=site.ca_file)
    assert visitor.get("/admin").status == 401

    reply = visitor.post("/sign-in", {"origin": site.address}, key=key)

    assert "Secure" in reply.headers["set-cookie"]
    assert visitor.get(reply.headers["location"]).status == 200
    assert visitor.post("/sign-out", {"origin": "https://other.test"}).status == 403
    assert f"SEDMA_ADDRESS={site.address}\n" in visitor.get("/start").text
    plain = Visitor(f"http://127.0.0.1:{site.plain_port}").get("/start")
    assert plain.headers["location"] == f"{site.address}/start"


def test_calls_and_pages_count_against_the_clients_address_whatever_it_claims(site):
    """nginx is told to take the header `from` for the address of its peer."""
    port, defaults = free_port(), "set_real_ip_from 127.0.0.1; real_ip_header from;"
    method, calls, no_request = "/sedma.v1.TournamentService/GetTournament", [], threading.Event()
    with nginx(site.folder, site.server, port, defaults=defaults), contextlib.ExitStack() as stack:
        stack.callback(no_request.set)
        for _ in range(3):  # nginx takes 128 calls on a connection, and an address may have 256.
            call = stack.enter_context(channel(site, f"localhost:{port}")).stream_unary(method)
            for number in range(86):
                headers = [("from", "192.0.2.1"), ("x-forwarded-for", f"192.0.2.{100 + number}")]
                calls.append(call.future(iter(no_request.wait, True), metadata=headers))

        ended = wait_until(lambda: [each for each in calls if each.done()])[0]
        assert (ended.code(), "192.0.2.1" in ended.details()) == (Code.RESOURCE_EXHAUSTED, True)
        visitor = Visitor(f"https://localhost:{port}", ca_file=site.ca_file)
        assert visitor.get("/", {"from": "192.0.2.1", "x-forwarded-for": "192.0.2.2"}).status == 429
        assert visitor.get("/", {"from": "192.0.2.2", "x-forwarded-for": "192.0.2.1"}).status == 200


def test_a_refusal_keeps_its_status_and_message(site):
    bot = Bot(site, "no such token")
    code, message = bot.ending()
    bot.close()
    assert (code, "token" in message) == (Code.UNAUTHENTICATED, True)


def test_a_watch_goes_on_after_the_server_is_killed(site):
    entrant = site.admin.add_entrant("late")
    id_ = site.admin.create_tournament(event(entrant, "greedy"), start=True).id
    watch = site.admin.watch(id_)
    next(watch)
    with ThreadPoolExecutor(1) as pool:
        rest = pool.submit(list, watch)
        site.server.kill()
        wait_until(lambda: server_address(site.server.data) is None)
        site.server.start()
        site.admin.cancel(id_)
        assert rest.result()[-1].state == "cancelled"
