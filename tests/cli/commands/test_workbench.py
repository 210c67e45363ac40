"""What an author does with a stored match: read logs and scores, save a turn, play a deal again."""

import json

from sedma import Turn
from tests.cli.support import FIRST, LAST, MATCH, QUICK, note_at, printed_commands
from tests.support import json_lines, sedma


def test_a_clean_match_names_its_logs_and_they_need_no_server(counted, there):
    [command] = printed_commands(counted[1], "logs")
    shown = there(*command).stdout
    assert shown.count("counting") == 4 and "== match-1 r1-p1 last seat1\n" in shown
    own = json.loads(there("logs", "match-1", "--entrant", "LAST", "--json").stdout)["logs"]
    assert [(log["process"], log["text"]) for log in own] == [
        (seat, "counting\n") for seat in ("seat0", "seat1")
    ]
    assert there("logs", "match-1", "--pairing", "r1-p1").stdout == shown
    assert "no pairing 'r2-p1'" in there("logs", "--pairing", "r2-p1", status=2).stderr
    assert "no bot named 'eve'" in there("logs", "--entrant", "eve", status=2).stderr
    assert "name goes after --entrant" in there("logs", "last", status=2).stderr


def test_tournaments_are_listed_with_scores_and_shown_without_a_server(there):
    best, worst = json.loads(there("standings", "match-1", "--json").stdout)["standings"]
    score = f"{best['name']} {best['wins']}, {worst['name']} {worst['wins']}"
    assert there("tournaments").stdout.splitlines()[-1].endswith(score)
    assert "(match-1): finished, 2 matches" in there("tournaments", "get", "match-1").stdout


def test_replay_saves_the_turn_that_the_bot_was_sent(there, record, tmp_path):
    there("replay", MATCH, "--deal", 1, "--move", 0, "-o", tmp_path / "turn.json")
    turn = Turn.load(tmp_path / "turn.json")
    assert (turn.deal, turn.seat) == (1, 1)
    assert f"seed {turn.seed}," in note_at(record, 1, 0)


def test_one_deal_is_played_again_with_its_hands_and_seeds(counted, there, record):
    flags = ("--from", MATCH, "--deal", 1, "--records", "again.jsonl")
    sedma("match", LAST, FIRST, *flags, *QUICK, cwd=counted[0])
    again = json_lines((counted[0] / "again.jsonl").read_text())[0]
    [deal], before = again["deals"], record["deals"][1]
    assert (deal["deck"], deal["moves"]) == (before["deck"], before["moves"])
    for move in (0, 1):
        assert note_at(again, 0, move).split(",")[1] == note_at(record, 1, move).split(",")[1]
    assert "decks of 2 were checked" in there("verify", "again.jsonl").stdout
    assert "has no deal 9" in there("match", FIRST, LAST, *flags[:3], 9, status=2).stderr


def test_a_failed_build_is_reported_in_json(here, tmp_path):
    (tmp_path / "bot.toml").write_text("""run = "./bot"\nbuild = "sh -c 'echo oops; exit 3'" """)
    done = here("check", ".", "--json", status=1)
    report = json.loads(done.stdout)
    build, *rest = report["steps"]
    assert (build["name"], build["outcome"], build["output"]) == ("build", "failed", "oops")
    assert not report["passed"] and {step["outcome"] for step in rest} == {"skipped"}
    assert "status 3" in build["detail"] and "status 3" in done.stderr
