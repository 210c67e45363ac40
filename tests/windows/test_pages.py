"""The commands that serve pages."""

import re
import signal
from types import SimpleNamespace
from urllib.request import urlopen

from tests.cli.support import PATIENT, SHORT, stored
from tests.support import sedma as sedma_on_linux
from tests.web.test_play import Person
from tests.windows.support import SEDMA, Started

WEB = ("--web", "127.0.0.1:0")


def stop(started):
    started.interpreter().send_signal(signal.SIGINT)  # Wine makes it a Ctrl-C.
    assert started.process.wait() == 0
    assert "Traceback" not in started.output


def test_view_serves_scripts_as_scripts_whatever_the_registry_says(folder):
    sedma_on_linux("match", "greedy", "random", "--matches", 2, *SHORT, cwd=folder)
    with Started(*SEDMA, "view", *WEB, cwd=folder) as view:
        url = view.wait_for(lambda: re.search(r"Pages: (\S+)", view.output))[1]
        with urlopen(url) as page:
            assert "greedy" in page.read().decode()
        with urlopen(url + "static/replay.js") as script:
            assert script.headers.get_content_type() == "text/javascript"
        stop(view)


def test_a_person_plays_a_match(folder):
    with Started(*SEDMA, "play", "greedy", *PATIENT, *WEB, cwd=folder) as play:
        pages = play.wait_for(lambda: re.search(r"Play: (\S+)/play", play.output))[1]
        person = Person(SimpleNamespace(pages=pages, path="/play"))
        person.start(partner="greedy")
        while "match" not in (view := person.next_turn()):
            person.move(view, [*view["frames"][-1]["playable"], "stop"][0])
        stop(play)
    assert stored(folder, person.id).matches == 1
