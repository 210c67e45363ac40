"""Starting, stopping, killing and copying a server, and its commands."""

import json
import shlex
import socket
import ssl
import urllib.request

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from sedma.client import Client
from sedma_referee.cli.flags import Address
from sedma_referee.errors import InputError
from tests.rpc.remote_bots import Code, begin, channel, event, faults, finished, refused
from tests.support import SEDMA, Server, json_lines, sedma, wait_until

ANY_PORTS = ("--listen", "127.0.0.1:0", "--web", "127.0.0.1:0")


def test_the_tournament_commands(server, enter, connect, tmp_path):
    def run(*arguments, status=0):
        return sedma("tournaments", *arguments, cwd=server.folder, status=status)

    ann, bob = enter(2)
    file = tmp_path / "cup.toml"
    file.write_text(event(ann, bob))
    assert "is not connected" in run("create", file, "--dry-run", status=1).stdout
    id_ = json.loads(run("create", file, "--json").stdout)["id"]
    assert "prepared" in run("get", id_).stdout
    for verb, state in (("start", "running"), ("pause", "paused")):
        assert json.loads(run(verb, id_, "--json").stdout)["state"] == state
    connect(server, ann), connect(server, bob)
    for command in (("resume", id_, "--wait"), ("watch", id_)):
        assert run(*command).stdout.count("Secret: ") == 1
    report = json.loads(run("create", file, "--start", "--wait", "--json").stdout)
    assert report["state"] == "finished"
    assert sum(line["wins"] for line in report["standings"]) == 2
    assert "cannot cancel" in run("cancel", id_, status=2).stderr


def test_voiding_warns_that_a_later_stage_may_be_played_again(server, enter, connect, tmp_path):
    ann, bob = enter(2)
    connect(server, ann), connect(server, bob)
    id_ = begin(server, ann, bob, top="[[stages]]\nadvance = 2\n[[stages]]")
    finished(server, id_)
    voiding = ("tournaments", "void", id_, "r1-p1", "--reason", "a power cut")
    assert "use sedma void" in sedma(*voiding, cwd=tmp_path, status=2).stderr
    assert "up to 1 pairing with 2 matches" in sedma(*voiding, cwd=server.folder).stderr
    assert next(server.admin.pairings(id_)).void_reason == "a power cut"


def test_a_suggested_command_names_the_same_data_folder(server, enter, tmp_path):
    (tmp_path / "cup.toml").write_text(event(*enter(2)))
    made = sedma("tournaments", "create", "cup.toml", "--data", server.data, cwd=tmp_path)
    suggested = shlex.split(made.stderr.partition("To begin: sedma ")[2])
    assert "running" in sedma(*suggested, cwd=tmp_path).stdout


def test_a_named_data_folder_is_not_passed_over_for_another_server(server, tmp_path):
    with Server(tmp_path) as other:
        adding = ("entrants", "add", "meant-for-here", "--data", server.data)
        done = sedma(*adding, cwd=tmp_path, status=2, **other.variables(other.admin_token))
        assert "check SEDMA_TOKEN" in done.stderr
        assert not list(other.admin.entrants())


def test_a_second_server_on_the_same_folder_or_port_is_refused(server, tmp_path):
    done = sedma("serve", *ANY_PORTS, cwd=server.folder, status=2)
    assert "another server is running" in done.stderr
    done = sedma("serve", *ANY_PORTS, "--listen", server.address, cwd=tmp_path, status=2)
    assert "the port is in use" in done.stderr
    sedma("entrants", "list", cwd=server.folder)


@pytest.mark.parametrize("text", ["0.0.0.0:7770", "[::]:7770", "192.0.2.1:1", "example.org:1"])
def test_only_loopback_goes_without_tls(text):
    with pytest.raises(InputError, match=r"--tls-cert and --tls-key, or else --insecure"):
        Address.parse("--listen", text, may_be_public=False)
    assert str(Address.parse("--listen", text, may_be_public=True)) == text


@pytest.mark.parametrize("text", ["7770", ":7770", "localhost", "localhost:65536", "a:²"])
def test_an_address_needs_a_host_and_a_port(text):
    with pytest.raises(InputError, match="must be HOST:PORT"):
        Address.parse("--listen", text, may_be_public=True)


def test_serve_refuses_what_would_be_unsafe(tmp_path):
    # An address that is kept for documentation, so that nothing could listen on it by mistake.
    done = sedma("serve", "--listen", "192.0.2.1:7770", cwd=tmp_path, status=2)
    assert "--insecure" in done.stderr
    (tmp_path / "not.pem").write_text("not a certificate")
    files = ("--tls-cert", "not.pem", "--tls-key", "not.pem")
    done = sedma("serve", *ANY_PORTS, *files, cwd=tmp_path, status=2)
    assert "are not a certificate" in done.stderr


def test_a_server_gives_its_addresses_by_the_name_that_its_certificate_is_for(tmp_path):
    with Server(tmp_path, "--listen", "localhost:0", "--web", "localhost:0", tls=True) as server:
        assert server.pages.startswith("https://localhost:")
        assert "SEDMA_ADDRESS=https://localhost:" in server.log
        trusting = ssl.create_default_context(cafile=server.ca_file)
        with urllib.request.urlopen(f"{server.pages}/start", context=trusting) as page:
            assert b"SEDMA_CA_FILE" in page.read()


def is_serving(server):
    with channel(server) as through:
        reply = health_pb2_grpc.HealthStub(through).Check(health_pb2.HealthCheckRequest())
    return reply.status == reply.SERVING


def test_sigterm_lets_matches_end_and_gives_up_the_rest_with_no_forfeit(tmp_path, connect):
    with Server(tmp_path, "--drain-time", "10m") as server:
        field = [server.admin.add_entrant(name) for name in ("ann", "bob", "cat", "dan")]
        bots = [connect(server, each, held=each.name in ("ann", "cat")) for each in field]
        ids = [begin(server, *two, matches=4) for two in (field[:2], field[2:])]
        slow, stuck = bots[0], bots[2]
        wait_until(lambda: slow.turns and stuck.turns)
        server.process.terminate()
        wait_until(lambda: not is_serving(server))
        slow.release()
        wait_until(lambda: server.admin.tournament(ids[0]).matches)
        server.process.terminate()  # The second one does not wait.
        assert server.process.wait(60) == 0
        assert [bot.ending()[0] for bot in bots] == [Code.UNAVAILABLE] * 4
        assert not (server.data / "server.json").exists()

        server.start()
        server.admin = server.client(server.admin_token)
        assert [server.admin.tournament(id_).matches for id_ in ids] == [1, 0]
        bots = [connect(server, each) for each in field]
        records = [record for id_ in ids for record in finished(server, id_)]
        assert (len(records), faults(records)) == (8, [])
        # What was dealt before the stop is not dealt again.
        assert stuck.turns[0].seed not in [turn.seed for turn in bots[2].turns]
        assert all(record.shuffle.label.startswith("r1-p1_2.") for record in records[4:])
        assert "Traceback" not in server.log


def test_after_a_kill_no_token_goes_to_whatever_took_the_port(tmp_path):
    with Server(tmp_path) as server:
        field = [server.admin.add_entrant(name) for name in ("ann", "bob")]
        id_ = begin(server, *field, clock='no_show = "1h"')
        log = tmp_path / "watch.log"
        watcher = server.run([*SEDMA, "tournaments", "watch", id_], log=log, PYTHONUNBUFFERED=1)
        wait_until(lambda: "Commitment" in log.read_text())
        server.admin.close()
        server.kill()
        assert (server.data / "server.json").exists()
        with socket.create_server(("127.0.0.1", int(server.address.split(":")[1]))) as squatter:
            done = sedma("entrants", "list", cwd=tmp_path, status=2)
            assert "no server is running" in done.stderr
            squatter.settimeout(3)
            with pytest.raises(TimeoutError):
                squatter.accept()
        watcher.kill()
        assert id_ in sedma("tournaments", "list", cwd=tmp_path).stdout
        done = sedma("entrants", "list", cwd=tmp_path, status=1, **server.variables("token"))
        assert f"no server answers at {server.address}" in done.stderr


def test_tls_is_not_optional_for_others_and_needs_no_setting_up_here(tmp_path):
    with Server(tmp_path, tls=True) as server:
        sedma("entrants", "add", "ann", cwd=tmp_path)
        assert [each.name for each in server.admin.entrants()] == ["ann"]
        for address, ca_file, advice in (
            (server.address, "", None),  # How gRPC words this depends on who hangs up first.
            (f"https://{server.address}", "", "not trusted; set SEDMA_CA_FILE"),
            (server.address, str(tmp_path / "key.pem"), "is not a certificate"),
        ):
            with Client(address, "", ca_file) as client, refused(Code.UNAVAILABLE, "", advice):
                client.tournament()


def test_a_backup_taken_during_play_is_whole(server, enter, connect, tmp_path):
    ann, bob = enter(2)
    connect(server, ann, think_s=0.002), connect(server, bob)
    id_ = begin(server, ann, bob, matches=100_000)
    wait_until(lambda: server.admin.tournament(id_).matches)
    copy = tmp_path / "sedma-data"
    sedma("backup", copy, cwd=server.folder)
    assert server.admin.cancel(id_).state == "cancelled"
    assert "not an empty folder" in sedma("backup", copy, cwd=server.folder, status=2).stderr
    assert (copy / "sedma.db").stat().st_mode & 0o077 == 0
    records = json_lines(sedma("export", id_, cwd=tmp_path).stdout)
    report = json.loads(sedma("standings", id_, "--json", cwd=tmp_path).stdout)
    assert report["tournament"]["state"] == "running"
    assert sum(line["wins"] for line in report["standings"]) == len(records) > 0


def test_metrics_count_play(server, enter, connect):
    wait_until(lambda: not server.metrics()["sedma_tournaments_running",])
    (ann, absent), before = enter(2), server.metrics()
    connect(server, ann).welcomed()
    finished(server, begin(server, ann, absent, clock='no_show = "1ms"'))
    after = server.metrics()
    for key in (("sedma_matches_total",), ("sedma_faults_total", "no_show")):
        assert after[key] == before[key] + 2
    assert after["sedma_streams",] >= 1
