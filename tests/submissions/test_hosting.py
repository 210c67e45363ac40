"""Uploads in a server's life: queues, restarts, tournaments, logs and backups."""

import io
import os
import shutil
import signal

import pytest

from sedma.client import ApiError
from sedma_referee.cli.uploads import write_folder
from tests.submissions.uploading import Entrant, digests_played, event, play, shell_bot
from tests.support import PATIENCE_S, SEDMA, Server, sedma, wait_until
from tests.web.browsing import Visitor

WAITS = "until [ -e {gate}/open ]; do sleep 0.1; done"


@pytest.fixture
def gate(tmp_path, working_sandbox):
    """A folder that the sandbox shows, so that a test can hold up a build or a bot."""
    (tmp_path / "gate").mkdir()
    return tmp_path / "gate"


def submit_held_bot(entrant, gate, greeting="hello"):
    """It passes its check, and then answers no turn until the gate is opened."""
    (gate / "open").touch()
    # On a turn, where the clock is long. Before its first it would be too slow to start.
    holding = f"sed -i '/^while/a {WAITS.format(gate=gate)}' play.sh"
    version = entrant.submit(shell_bot(greeting, holding))
    (gate / "open").unlink()
    return version


def states(entrant):
    return [version.state for version in entrant.client.submissions()][::-1]


def test_the_queue_is_bounded_outlasts_restarts_and_holds_up_a_start(tmp_path, gate):
    with Server(tmp_path, "--mount", gate, "--concurrency", 1) as server:
        ann, bob = Entrant(server, "ann"), Entrant(server, "bob")
        ann.client.submit(shell_bot("first", WAITS.format(gate=gate)))
        wait_until(lambda: states(ann) == ["checking"])
        ann.client.submit(shell_bot("second"))
        ann.client.submit(shell_bot(build="exit 1"))
        bob.client.submit(shell_bot(build="exit 2"))
        with pytest.raises(ApiError, match="3 of your uploads are waiting"):
            ann.client.submit(shell_bot())
        assert (states(ann), states(bob)) == (["checking", "queued", "queued"], ["queued"])
        places = [(each.entrant, each.queue_place) for each in server.admin.submissions()]
        assert places == [("bob", 1), ("ann", 2), ("ann", 2), ("ann", 0)]
        said = tmp_path / "eve.log"
        write_folder(shell_bot(build="exit 3"), tmp_path / "eve")
        eve = server.variables(Entrant(server, "eve").token)
        submitting = server.run([*SEDMA, "submit", "eve"], log=said, **eve)
        wait_until(lambda: "It is number 2 in the queue." in said.read_text())
        server.admin.set_deadline("now")
        with pytest.raises(ApiError, match=r"have not been checked yet.*ann, bob"):
            server.admin.create_tournament(event("cup"), start=True)

        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(PATIENCE_S) == 0
        server.start()
        wait_until(lambda: list((server.data / "builds").glob("*/bot/build.sh")))
        server.kill()
        server.start()
        (gate / "open").touch()
        ann.client.wait_for_check(3)
        assert (states(ann), states(bob)) == (["passed", "passed", "failed"], ["failed"])
        assert ann.client.submission().version == 2
        assert submitting.wait(PATIENCE_S) == 1 and "version 1 failed" in said.read_text()
        assert "Traceback" not in server.log


def test_an_event_plays_what_it_pinned_after_later_uploads_and_from_a_backup(tmp_path, gate):
    with Server(tmp_path, "--mount", gate) as server:
        ann, bob, eve = (Entrant(server, name) for name in ("ann", "bob", "eve"))
        ann.submit(shell_bot("early"))
        bob.submit(shell_bot("what bob saw"))
        readiness = {e.name: e.problem for e in server.admin.dry_run(event("cup")).entrants}
        assert readiness.pop("eve") == "has no upload that has passed its check"
        assert readiness == {"greedy": "", "ann": "", "bob": ""}
        server.admin.add_entrant("fay")
        prepared = server.admin.create_tournament(event("cup"))
        assert prepared.warnings == [
            "eve, fay are left out: each has no upload that has passed its check."
        ]

        pinned = submit_held_bot(ann, gate, "\x1b[31mann at play")
        server.admin.start("cup")
        wait_until(lambda: any(b"ann at" in p.read_bytes() for p in logs_of_cup(server)))
        assert not list(ann.client.logs())
        key = next(server.admin.pairings("cup", "ann")).key
        with pytest.raises(ApiError, match="is not over"):
            list(ann.client.logs("cup", key))
        ann.client.roll_back(1)
        sedma("backup", tmp_path / "restored" / "sedma-data", cwd=tmp_path)
        digests = {"ann": {pinned.digest}, "bob": {bob.client.submission().digest}}

    (gate / "open").touch()
    with Server(tmp_path / "restored", "--mount", gate) as server:
        held = server.admin.tournament("cup")
        assert (held.state, "restored from a backup" in held.warnings[0]) == ("paused", True)
        assert "ann" in Visitor(server.pages, server.admin_token).get("/admin/disk").text
        server.admin.resume("cup")
        assert play(server, "cup") == digests
        shown = sedma("logs", cwd=tmp_path, **server.variables(ann.token)).stdout
        assert "\\x1b[31mann at play" in shown
        assert "bob saw" not in shown
        with pytest.raises(ApiError, match="no upload of eve plays"):
            list(server.client(eve.token).logs("cup"))
        assert len(list(server.admin.logs(entrant="ann"))) == shown.count("== cup ") >= 4


def test_a_version_that_no_longer_builds_halts_play_and_forfeits_nothing(tmp_path, gate):
    with Server(tmp_path, "--mount", gate) as server:
        ann, bob = Entrant(server, "ann"), Entrant(server, "bob")
        (gate / "compiler").touch()
        ann.submit(shell_bot(build=f"cat {gate}/compiler || exit"))
        digest = bob.submit(shell_bot()).digest
        server.kill()
        (gate / "compiler").unlink()
        shutil.rmtree(server.data / "builds")
        server.start()
        admin = server.admin = server.client(server.admin_token)
        admin.create_tournament(event("cup"), start=True)
        assert "of ann must be built again" in wait_until(lambda: admin.tournament().warnings)[0]
        assert not list(admin.records("cup"))
        admin.disqualify("cup", "ann", "It does not build.")
        assert play(server, "cup") == {"bob": {digest}}


def test_a_restart_with_less_than_an_event_began_with_halts_it(tmp_path, gate):
    with Server(tmp_path, "--mount", gate) as server:
        submit_held_bot(Entrant(server, "ann"), gate)
        server.admin.create_tournament(event("cup"), start=True)
        server.admin.pause("cup")
    with Server(tmp_path, "--limit", "memory_mb=64") as server:
        server.admin.resume("cup")
        (warning,) = wait_until(lambda: server.admin.tournament().warnings)
        assert f"--mount {gate} --limit memory_mb=512; start the server with that" in warning
    (gate / "open").touch()
    with Server(tmp_path, "--mount", gate, "--limit", "memory_mb=600") as server:
        assert play(server, "cup").keys() == {"ann"}


def logs_of_cup(server):
    return (server.data / "logs" / "cup").rglob("*.log")


def versions_of_ann(server, ladder):
    """The digest that is rated, and then the earlier ones."""
    response = server.admin.standings(ladder)
    (entrant,) = (each for each in response.tournament.entrants if each.name == "ann")
    (line,) = (each for each in response.standings if each.name == "ann")
    assert line.rated
    return [entrant.digest, *(each.digest for each in line.earlier_versions)]


def test_a_ladder_takes_newcomers_and_pins_for_each_pairing(tmp_path, working_sandbox):
    with Server(tmp_path) as server:
        ladder = server.admin.create_tournament(event("practice ladder", "ladder"), start=True).id
        ann, digests = Entrant(server, "ann"), []
        for greeting in ("one", "two"):
            digests.append(digest := ann.submit(shell_bot(greeting)).digest)
            wait_until(lambda: digest in digests_played(server, ladder).get("ann", ()))
        assert versions_of_ann(server, ladder) == digests[::-1]
        ann.client.roll_back(1)
        wait_until(lambda: versions_of_ann(server, ladder) == digests)
        server.admin.cancel(ladder)
        assert {log.text for log in ann.client.logs()} == {"one\n", "two\n"}


def test_old_versions_make_room_unless_they_play(tmp_path, working_sandbox):
    def heavy(kilobytes, build=""):
        return shell_bot(build=build, weights=os.urandom(kilobytes << 10))

    with Server(tmp_path, "--limit", "stored_mb=1") as server:
        ann = Entrant(server, "ann")
        current = ann.submit(heavy(200))
        ann.submit(heavy(400, "exit 1"), "failed")
        with pytest.raises(ApiError, match="over your 1 MB"):
            ann.client.submit(heavy(700))
        ann.client.download(io.BytesIO(), 2)
        last = ann.submit(heavy(400, "exit 1"), "failed")
        assert [version.expired for version in ann.client.submissions()] == [False, True, False]
        with pytest.raises(ApiError, match="removed to make room"):
            ann.client.download(io.BytesIO(), 2)
        kept = {path.name.partition(".")[0] for path in (server.data / "uploads").iterdir()}
        assert kept == {current.digest, last.digest}


def test_a_failure_of_the_sandbox_is_never_the_entrants(tmp_path, gate):
    with Server(tmp_path, "--mount", gate) as server:
        ann = Entrant(server, "ann")
        gate.rmdir()
        assert "no fault of the bot's" in ann.submit(shell_bot(), "held").report
        server.kill()
        server.start()
        assert "does not exist" in server.client().submission_rules().refusal
        for call in (
            lambda: server.client(ann.token).submit(shell_bot()),
            lambda: server.client(server.admin_token).create_tournament(event("cup")),
        ):
            with pytest.raises(ApiError, match="takes no uploads, because the sandbox cannot"):
                call()
        server.kill()
        gate.mkdir()
        server.start()
        assert ann.client.wait_for_check(1).state == "passed"
