import json
import shlex

import pytest

from sedma import Rules
from sedma_referee.formats import Stage
from sedma_referee.store import Database
from tests.records.samples import as_dict, never_begun, noted, write_lines
from tests.web.filling import Filler


@pytest.fixture(autouse=True)
def _one_core(monkeypatch):
    monkeypatch.setattr("sedma_referee.operations.analysis.machine_cores", lambda: {0})


def test_a_file_gives_the_worst_moves_first_and_the_same_each_time(here, tmp_path):
    record = noted(Rules(target=1), "why \x1b[2J")
    record.id, record.seats[:] = "m", ["Ann", "Bob", "Cid", "Bob"]
    file = write_lines(tmp_path, as_dict(record))
    report = json.loads(here("analyse", file, "--entrant", "bob", "--json").stdout)
    (bob,), mistakes = report["entrants"], report["mistakes"]
    losses, moves = [each["loss"] for each in mistakes], record.deals[0].moves.split()
    assert bob["name"] == "Bob" and bob["mean_loss"] > 0 and bob["moves"] >= len(mistakes) > 0
    assert losses == sorted(losses, reverse=True)
    assert sum(kind["loss"] for kind in bob["kinds"]) == pytest.approx(sum(losses))
    for each in mistakes:
        assert moves[each["move"]] == each["played"] != each["better"]
        assert each["loss"] > each["margin"] and each["seat"] in (1, 3)

    text, worst = here("analyse", file, "m", "--entrant", "Bob", "--top", 1).stdout, mistakes[0]
    assert f"{worst['loss']:.2f} ± {worst['margin']:.2f}  Bob" in text
    assert worst["replay_url"] in text and worst["position"] == f"m:0:{worst['move']}"
    assert f"Position: {worst['position']}" in text
    assert shlex.join(["sedma", "ask", "BOT", worst["position"], "--from", str(file)]) in text
    assert "Its note: why \\x1b[2J" in text and "The judge plays" in text
    (command,) = [line for line in text.splitlines() if "sedma replay" in line]
    assert f"Note at move {worst['move']} " in here(*shlex.split(command)[1:]).stdout


def test_a_tournament_is_analysed_whole_and_wrong_names_are_explained(here, tmp_path):
    with Database(tmp_path / "sedma-data", create=True) as database:
        rules = Rules(players=2, target=1)
        Filler(database, "cup", [Stage("round_robin", 2)], ["a", "b"], rules).play_all()
    report = json.loads(here("analyse", "cup", "--entrant", "a", "--json").stdout)
    assert report["deals"] == 2
    assert {each["match"] for each in report["mistakes"]} <= {"cup.r1-p1.0a", "cup.r1-p1.0b"}
    assert "nowhere" in here("analyse", "nowhere", status=2).stderr
    refusal = here("analyse", "cup.r1-p1.0a", "--entrant", "c", status=2).stderr
    assert "the entrants are a, b" in refusal


def test_a_match_without_moves_and_a_false_record(here, tmp_path):
    empty = write_lines(tmp_path, as_dict(never_begun()))
    assert "No move was judged" in here("analyse", empty).stdout
    false = as_dict(noted(Rules(target=1)))
    false["deals"][0]["moves"] = "stop " + false["deals"][0]["moves"]
    assert "verify" in here("analyse", write_lines(tmp_path, false), status=2).stderr
