"""An author on Windows with a server on Linux, and a server of their own."""

import json
import re
import signal
from urllib.request import urlopen

import pytest

from sedma_referee.bots.starters import new_project
from tests.support import Server
from tests.windows.support import SEDMA, Started, python, sedma

GAME = ("--matches", 2, "--players", 2, "--target", 1, "--move-time", "10s")
CHECK_TIMES = ("--check-move-time", "1m", "--check-startup-time", "5m")


@pytest.fixture(scope="module")
def entrant(tmp_path_factory):
    """The variables of an entrant of a server with TLS."""
    with Server(tmp_path_factory.mktemp("server"), *CHECK_TIMES, tls=True) as server:
        yield server.variables(server.admin.add_entrant("ann").token)


def test_practice(folder, entrant):
    new_project("python", folder / "mybot")
    script = folder / "mybot" / "bot.py"
    script.write_text("import sys; print('♥'); print('♣', file=sys.stderr)\n" + script.read_text())
    (folder / "mybot" / "bot.toml").write_text('run = "env A=1 python bot.py"')
    done = sedma("practice", "mybot", *GAME, cwd=folder, **entrant)
    assert "♥" in done.stderr and "♣" in done.stderr
    assert "To see a match" in done.stdout and "first forfeit" not in done.stdout


def test_a_script_that_was_saved_on_windows_passes_the_hosts_check(folder, entrant):
    (folder / "mybot").mkdir()
    (folder / "mybot" / "start").write_bytes(b"#!/bin/sh\r\nexec perl lib/bot.pl\r\n")
    (folder / "mybot" / "bot.toml").write_bytes(b'run = "./start"\r\nprotocol = "stdio"\r\n')
    (folder / "mybot" / "start.cmd").write_bytes(b"perl lib/bot.pl\r\n")
    (folder / "mybot" / "lib").mkdir()
    (folder / "mybot" / "lib" / "bot.pl").write_bytes(
        b'$| = 1;\r\nprint /"playable": ?\\["(..)/ ? "$1\\n" : "stop\\n" while <STDIN>;\r\n'
    )
    assert "passed" in sedma("submit", "mybot", cwd=folder, **entrant).stdout
    sedma("submissions", "download", "1", "-o", "back", cwd=folder, **entrant)
    assert (folder / "back" / "lib" / "bot.pl").is_file()


def test_a_server_on_windows_plays_and_stops_at_ctrl_c(folder):
    serve = ("serve", "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0")
    with Started(*SEDMA, *serve, cwd=folder) as server:
        server.wait_for(lambda: "sedma practice" in server.output)
        token = json.loads(sedma("entrants", "add", "ann", "--json", cwd=folder).stdout)["token"]
        sedma("practice", "random", *GAME, cwd=folder, SEDMA_TOKEN=token)
        with urlopen(re.search(r"Pages: (\S+)", server.output)[1]) as page:
            assert page.status == 200
        server.interpreter().send_signal(signal.SIGINT)
        assert server.process.wait() == 0
    assert "Traceback" not in server.output


def test_time_zones_are_known(folder):
    show = (
        "from sedma_referee.submissions.deadlines import parse_deadline;"
        "print(parse_deadline('2027-07-01 12:00 Europe/Prague'))"
    )
    assert python("-c", show, cwd=folder).stdout.startswith("2027-07-01T10:00")
