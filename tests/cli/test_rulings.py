import json
import os
import pty
import subprocess
from dataclasses import replace

import pytest

from sedma_referee.director.rulings import change_state, void
from sedma_referee.formats import Stage
from sedma_referee.store import Database, tournaments
from sedma_referee.store.origins import RequestOrigin
from tests.cli.support import write_event
from tests.director.playing import Organiser, new_event
from tests.support import SEDMA, environment, sedma

STAGES = [Stage("swiss", 2, rounds=1, advance=4), Stage("knockout", 2, extra_pairs=0)]


@pytest.fixture(autouse=True)
def cup(tmp_path):
    with Database(tmp_path / "sedma-data", create=True) as database:
        organiser = Organiser(database, new_event(STAGES, 4))
        organiser.play()
        yield organiser


@pytest.mark.parametrize(
    ("key", "ending"),
    [("R1-P1", "4 pairings with 8 matches"), ("s2-r1-p2", "2 pairings with 4 matches")],
)
def test_voiding_warns_of_the_later_pairings_that_it_puts_at_risk(here, key, ending):
    warning = here("void", "cup", key, "--reason", "A power cut").stderr
    assert warning.startswith(f"warning: if the new result of {key.lower()} changes who goes on")
    assert warning.endswith(f"played again too: up to {ending}\n")


def test_a_preview_says_when_its_places_are_not_final(here):
    assert "not final" in here("void", "cup", "r1-p1", "--reason", "A doubt", "--dry-run").stdout
    after_the_end = here("disqualify", "cup", "bot0", "--reason", "A doubt", "--dry-run").stdout
    assert "Place" in after_the_end
    assert "not final" not in after_the_end


def test_voiding_the_final_needs_no_warning_and_leaves_the_tournament_paused(here):
    done = here("void", "cup", "s2-r2-p1", "--reason", "A power cut", "--json")
    assert json.loads(done.stdout)["state"] == "paused"
    assert "warning" not in done.stderr
    assert "There is more to play: sedma run" in done.stderr


@pytest.mark.parametrize(("answer", "status", "matches"), [(b"\n", 1, 12), (b"y\n", 0, 10)])
def test_at_a_terminal_a_risky_void_asks_first(tmp_path, cup, answer, status, matches):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [*SEDMA, "void", "cup", "r1-p1", "--reason", "A power cut"],
        cwd=tmp_path,
        env=environment(),
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=terminal,
    )
    os.close(terminal)
    os.close(keyboard)
    assert (done.returncode, cup.tournament.matches) == (status, matches)


@pytest.mark.parametrize(("verb", "what"), [("void", "r1-p1"), ("disqualify", "bot0")])
def test_a_server_s_tournament_gets_the_command_that_rules_on_it(here, cup, verb, what):
    with cup.database.writing() as connection:
        origin = RequestOrigin(request="", asked=cup.tournament.event.to_json(), warnings=())
        tournaments.update(connection, cup.tournament.row.seq, kind="served", origin=origin)
    for data in ("sedma-data", "elsewhere"):
        refusal = here(verb, "cup", what, "--reason", "A doubt", "--data", data, status=2).stderr
        assert refusal.endswith(f": sedma tournaments {verb} cup {what} --reason 'A doubt'\n")


def test_voiding_in_a_cancelled_tournament_is_refused_and_loses_nothing(here, cup):
    cup.rule(void, "s2-r2-p1", "A power cut")
    cup.rule(change_state, "cancel")
    before = here("standings", "--json").stdout
    (refusal,) = here("void", "cup", "r1-p1", "--reason", "A doubt", status=2).stderr.splitlines()
    assert "cup was cancelled, so r1-p1 cannot be replayed" in refusal
    assert here("standings", "--json").stdout == before
    assert not cup.tournament.replays, "the final is not said to be played again either"


def test_a_name_in_any_letter_case_gives_one_tournament_or_the_candidates(here, cup):
    assert here("standings", "CUP").stdout == here("standings", "cup").stdout
    for name in ("Cup", "Winter Cup", "winter cup"):
        Organiser(cup.database, replace(new_event(STAGES, 4), name=name))
    for name in ("Cup", "CUP"):
        assert "did you mean 'cup-2' or 'cup'?" in here("standings", name, status=2).stderr
    assert "(cup-2)" in here("standings", "CUP-2").stdout
    assert "(winter-cup-2)" in here("standings", "winter cup").stdout
    assert "'winter-cup-2' or 'winter-cup'" in here("standings", "Winter Cup", status=2).stderr


def test_running_a_name_again_says_which_id_it_got(tmp_path):
    write_event(tmp_path, 'name = "cup"\nmatches = 2', {"ann": "greedy", "bob": "random"})
    done = sedma("run", "cup.toml", "--fresh", "--concurrency", 1, cwd=tmp_path)
    assert "There is a tournament cup already, so this one is cup-2" in done.stderr
