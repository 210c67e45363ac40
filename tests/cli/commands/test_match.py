import json
import os
import pty
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from sedma_referee.rules import commitment
from tests.cli.support import (
    PATIENT,
    SHORT,
    bot,
    held,
    printed_commands,
    started,
    stored,
    wait_for_matches,
)
from tests.support import SEDMA, environment, json_lines, sedma


def lead_for_each_deal(records, name):
    scores = [each["score"][:: 1 if each["seats"][0] == name else -1] for each in records]
    return sum(won - lost for won, lost in scores) / sum(len(each["deals"]) for each in records)


def interrupt(folder, *match):
    with started(folder, *match, "--max-tables", 1, hold_at=10) as process:
        wait_for_matches(process, folder, 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 1


def test_an_interrupted_test_on_points_is_provisional_and_resumes(tmp_path, here):
    match = ("match", f"new={held('greedy')}", "random", *SHORT, "--seed", 3)
    interrupt(tmp_path, *match, "--sprt-points", 0, 0.03, "--alpha", 0.01)
    assert "Provisional" in here("standings").stdout
    assert json.loads(here("standings", "--json").stdout)["provisional"]
    assert "points1 was 0.03" in here("match", "--resume", "--sprt", 0, 10, status=2).stderr
    rest = sedma("match", "--resume", "--concurrency", 1, cwd=tmp_path).stdout
    assert "SPRT: H1, new's lead is 0.03 game points a deal rather than 0." in rest
    assert "(-2.99, 4.55)" in rest and "new minus random" in rest
    final = here("standings").stdout
    assert "Provisional" not in final and "against the field's mean" in final


def test_a_match_whose_tally_has_no_game_points_resumes_to_a_true_difference(tmp_path, here):
    interrupt(tmp_path, "match", f"new={held('greedy')}", "random", *SHORT, "--matches", 40)
    with closing(sqlite3.connect(tmp_path / "sedma-data" / "sedma.db")) as db, db:
        db.execute("UPDATE pairings SET tally = json_remove(tally, '$[5]')")  # As in 0.1.0.
    done = sedma("match", "--resume", "--concurrency", 1, "--json", cwd=tmp_path)
    lead, records = json.loads(done.stdout)["difference"], json_lines(here("export").stdout)
    assert (lead["pairs"], lead["points"]) == (20, lead_for_each_deal(records, "new"))


def test_json_is_the_only_output_and_the_log_is_json_lines(tmp_path, here):
    flags = ("--matches", 10, "--seed", 1, "--json", "--log-json", "--records", "out.jsonl")
    done = sedma("match", "random", "Žižka=greedy", *SHORT, *flags, cwd=tmp_path)
    result, records = json.loads(done.stdout), json_lines((tmp_path / "out.jsonl").read_text())
    assert list(result) == [
        *("matches", "decisions", "seconds", "standings", "sprt"),
        *("tournament", "difference", "worst_deals"),
    ]
    lead = result["difference"]
    assert " ".join(lead) == "elo elo_low elo_high points points_low points_high los pairs"
    assert (result["tournament"], lead["pairs"]) == ("match-1", 5)
    assert lead["elo"] < 0 and lead["points"] == lead_for_each_deal(records, "random")
    assert list(result["worst_deals"][0]) == ["game_points", "points", "match", "deal"]
    moves = sum(len(deal["moves"].split()) for record in records for deal in record["deals"])
    assert (result["matches"], result["decisions"], result["sprt"]) == (10, moves, None)
    best, worst = result["standings"]
    assert list(best) == ["name", "wins", "losses", "forfeits", "elo", "elo_low", "elo_high"]
    assert best["name"] == "Žižka"
    assert best["wins"] == sum(r["seats"][r["winner"]] == "Žižka" for r in records)
    assert best["elo"] == pytest.approx(-worst["elo"])
    log, secret = json_lines(done.stderr), records[0]["shuffle"]["secret"]
    events = [line["event"] for line in log]
    assert events.index(f"Commitment: {commitment(bytes.fromhex(secret))}") < events.index(
        "a pairing began"
    )
    assert [event for event in events if secret in event] == events[-1:]
    assert log[events.index("a pairing began")]["tournament"] == "match-1"
    assert "decks of 10 were checked" in here("verify", "out.jsonl").stdout

    again = ("match", "greedy", "greedy", "--from", records[5]["id"], "--concurrency", 1)
    sedma(*again, *PATIENT, cwd=tmp_path)
    legs = json_lines(here("export", "match-2").stdout)
    assert [leg["deals"][0]["deck"] for leg in legs] == [records[5]["deals"][0]["deck"]] * 2
    assert (legs[0]["rules"], legs[0]["seats"]) == (records[5]["rules"], ["greedy", "greedy-2"])


def test_an_interrupted_sprt_resumes_to_the_same_verdict_and_shows_its_worst_deals(tmp_path, here):
    match = ("match", f"new={held('random')}", "greedy", "--players", 2, "--target", 1, *PATIENT)
    match += ("--seed", 3, "--sprt", 0, 5, "--alpha", 0.01)
    with started(tmp_path, *match, "--max-tables", 1, "--concurrency", 1, hold_at=10) as process:
        wait_for_matches(process, tmp_path, 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 1
    assert "add --resume" in (tmp_path / "out.log").read_text()
    assert "(match-1): paused, " in here("standings").stdout
    whole = sedma(*match, "--json", "--concurrency", 3, cwd=tmp_path)
    result = json.loads(whole.stdout)
    assert result["sprt"]["verdict"] == "H0"

    changed = here("match", "--resume", "--target", 2, status=2).stderr
    assert "since match-1 began: target was 1 and is 2" in changed
    rest = sedma("match", "--resume", "--concurrency", 1, cwd=tmp_path).stdout
    assert stored(tmp_path, "match-1").matches == result["matches"]
    assert "SPRT: H0" in rest
    assert rest.count("95%") == 1, "one estimate, and none in the table"
    assert f"LLR {result['sprt']['llr']:.2f} (-2.99, 4.55)" in rest
    replays = printed_commands(rest, "replay")
    assert len(replays) == 5
    for words in replays:
        shown = here(*words).stdout
        assert words[1] in shown
        assert words[1][:-1] + "b" in shown


@pytest.mark.parametrize("order", [1, -1])
def test_an_sprt_has_no_verdict_when_either_bot_cannot_start(tmp_path, order):
    bots = ["broken=" + bot("exits_at_start"), bot("punctual")][::order]
    done = sedma("match", *bots, *SHORT, "--sprt", 0, 10, cwd=tmp_path, status=1)
    assert "weights.bin is missing" in done.stderr
    assert "no verdict, because broken could not start: it exited with status" in done.stderr
    assert "SPRT: H" not in done.stdout
    assert stored(tmp_path, "match-1").matches == 0


def test_a_bot_that_always_resigns_loses_its_sprt_at_once(tmp_path):
    bots = ("broken=" + bot("resigns"), "greedy=" + bot("punctual"))
    done = sedma("match", *bots, *SHORT, "--sprt", 0, 10, cwd=tmp_path)
    assert "SPRT: H0" in done.stdout
    (estimate,) = [line for line in done.stdout.splitlines() if "95%" in line]
    assert estimate.startswith("broken against greedy: it lost every match, so -")
    assert stored(tmp_path, "match-1").matches < 300


@pytest.mark.parametrize(
    ("flags", "progress"),
    [(["--matches", 100_000], b" left"), (["--sprt", 0, 0.1], b" matches, LLR ")],
)
def test_a_terminal_shows_how_it_is_going(tmp_path, flags, progress):
    command = [*SEDMA, *map(str, ["match", "greedy", "random", *SHORT, "--max-tables", 1, *flags])]
    screen, terminal = pty.openpty()
    streams = {"stdout": terminal, "stderr": terminal}
    with subprocess.Popen(command, cwd=tmp_path, env=environment(TERM="xterm"), **streams) as run:
        os.close(terminal)
        shown = b""
        try:
            while progress not in shown:
                shown += os.read(screen, 4096)
        finally:
            run.kill()
            os.close(screen)
    assert shown.index(b"Commitment: ") < shown.index(progress)
    assert b"Secret" not in shown
