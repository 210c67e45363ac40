"""`sedma ask` and `sedma diff`, with real bots."""

import json

from tests.cli.support import FIRST, LAST, MATCH, PATIENT, counter, note_at
from tests.support import sedma

TWO_POSITIONS = """
[[positions]]
name = "takes an ace"
hands = ["AH 8C 9C JC", "7S KD QD 7D"]
moves = "AH"
accept = "7D"

[[positions]]
hands = ["AH 8C 9C JC", "7S KD QD 8D"]
accept = "8C, 9C"
"""


def answered(*arguments, cwd, status=0):
    return json.loads(sedma(*arguments, *PATIENT, "--json", cwd=cwd, status=status).stdout)


def test_a_bot_that_counts_answers_as_it_did_and_a_saved_position_keeps_its_turn(
    counted, record, tmp_path
):
    assert record["seats"] == ["first", "last"]
    move = max(n["move"] for n in record["notes"]["entries"] if (n["deal"], n["seat"]) == (1, 1))
    saved, position = tmp_path / "saved.toml", f"{MATCH}:1:{move}"
    [reply] = answered("ask", LAST, position, "--save", saved, cwd=counted[0])["positions"]
    assert reply["move"] == record["deals"][1]["moves"].split()[move]
    assert reply["note"] == note_at(record, 1, move) and reply["think_ms"] > 0

    [again] = answered("ask", LAST, saved, cwd=tmp_path)["positions"]
    assert (again["position"], again["accept"]) == (position, [reply["move"]])
    assert again["note"].partition(",")[2] == reply["note"].partition(",")[2]


def test_a_file_is_a_test_that_fails_on_a_wrong_illegal_or_missing_answer(tmp_path):
    (tmp_path / "p.toml").write_text(TWO_POSITIONS)

    def failed(bot):
        return sedma("ask", bot, "p.toml", *PATIENT, cwd=tmp_path, status=1).stdout

    shown = failed(FIRST)
    assert "right takes an ace: Seat 1 holds 7S KD QD 7D, and the trick is AH.\n  7S in " in shown
    assert "WRONG position 2" in shown and "Accepted: 8C 9C" in shown
    assert shown.endswith("first was right at 1 of 2 positions.\n")
    assert "It played QS, but QS is not in the hand of seat 1." in failed(counter("odd", "QS"))
    shown = failed(counter("quitter", "exit"))
    assert "at deal 0, move 1, quitter exited with status 1" in shown and "| no idea" in shown


def test_diff_sides_with_the_stronger_bot_and_saves_what_the_weaker_got_wrong(tmp_path):
    flags = ("--players", 2, "--target", 1, "--seed", 1, "--save", "p.toml", "--top", 2)
    found = answered("diff", "greedy", LAST, *flags, cwd=tmp_path)
    differences = found["disagreements"]
    assert 32 <= found["asked"] > len(differences)
    verdicts = [each["better_bot"] for each in differences]
    assert verdicts.count("greedy") > verdicts.count("last")
    for each in differences:
        ours, theirs = each["answers"]
        assert ours["move"][0] != theirs["move"][0] and theirs["note"].startswith("saw")
        assert each["better_bot"] in (None, "greedy" if each["lead"] > 0 else "last")

    tested = answered("ask", LAST, "p.toml", cwd=tmp_path, status=1)["positions"]
    assert [(each["position"], each["move"]) for each in tested] == [
        (each["position"], each["answers"][1]["move"]) for each in differences[:2]
    ]


def test_diff_takes_stored_positions_and_a_bot_agrees_with_itself(counted, record):
    shown = sedma("diff", FIRST, FIRST, "--from", MATCH, *PATIENT, cwd=counted[0]).stdout
    moves = sum(len(deal["moves"].split()) for deal in record["deals"])
    assert f"first and first-2 choose differently at 0 of {moves} positions" in shown


def test_mistakes_in_naming_a_position_are_explained(there):
    for words, cause in [
        (MATCH, "POSITION is MATCH:DEAL:MOVE"),
        (f"{MATCH}:9:0", "has no deal 9"),
        (f"{MATCH}:0:99", "has no move 99"),
        (f"{MATCH}:0:0 --accept stop", "the legal moves of seat 0, which are"),
        (f"{MATCH}:0:0 --accept 10H", "'10H' is not a card"),
        ("other:0:0 --from out.jsonl", "out.jsonl has no match other"),
        ("out.jsonl", "goes after --from"),
        ("missing.toml", "cannot read missing.toml"),
    ]:
        assert cause in there("ask", "greedy", *words.split(), status=2).stderr
