"""Reading and writing the file of positions."""

import re
from dataclasses import replace

import pytest

from sedma import Clock, Rules
from sedma_referee.check.position_file import SavedPosition, add_positions, read_positions
from sedma_referee.check.recorded_play import RecordedPlay
from sedma_referee.errors import InputError
from tests.records.samples import played
from tests.support import ROOT

MANUAL = (ROOT / "docs/reference/positions.md").read_text("utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]


def read(tmp_path, text):
    (tmp_path / "p.toml").write_bytes(text.encode())
    return read_positions(tmp_path / "p.toml")


def last_turn(play):
    table = replace(play, clock=Clock()).new_table(range(1, play.rules.players + 1))
    for move, _ in play.moves:
        table.play(move, 0)
    return table.turn(1)


@pytest.mark.parametrize("rules", [Rules(2, 7, "when_beaten", "supreme"), Rules(4, 10)])
def test_a_saved_position_gives_the_same_turn_and_is_added_once(tmp_path, rules):
    record, path = played(rules), tmp_path / "p.toml"
    plays = [RecordedPlay.up_to(record, deal, deal * 13) for deal in range(3)]
    saved = [
        SavedPosition(f'"🂡\\{n}', play, play.end.deal.legal_moves()) for n, play in enumerate(plays)
    ]
    path.write_text("# mine")
    assert (add_positions(path, saved[:1]), add_positions(path, saved)) == (1, 2)
    assert path.read_text("utf-8").startswith("# mine\n")
    for one, other in zip(saved, read_positions(path), strict=True):
        assert (one.name, one.accepted) == (other.name, other.accepted)
        assert last_turn(one.play) == last_turn(other.play)


def test_another_position_of_the_same_name_is_added(tmp_path):
    record, path = played(Rules(2, 1)), tmp_path / "p.toml"
    for move in (0, 1):
        play = RecordedPlay.up_to(record, 0, move)
        saved = SavedPosition("match-1.r1-p1.0a:0:0", play, play.end.deal.legal_moves())
        assert add_positions(path, [saved, replace(saved, name="renamed")]) == 1
    assert len(read_positions(path)) == 2


def test_the_spelling_does_not_matter(tmp_path):
    typed = EXAMPLE.replace('"7S"', '["7s"]').replace("AH 8C", "ah, 8c;").replace("moves", "Moves")
    assert read(tmp_path, "\ufeff" + typed.replace("\n", "\r\n")) == read(tmp_path, EXAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('accept = "7S"', "", "line 1, .*legal moves of seat 1, which are 7S KD QD 8D"),
        ('accept = "7S"', 'accept = "AS"', "line 5, .*accept needs"),
        ('accept = "7S"', "accept = 7", "accept must be cards in quotes"),
        ("accept", "acept", "did you mean 'accept'"),
        ("[[positions]]", "[[position]]", "did you mean 'positions'"),
        ('moves = "AH"', 'moves = "AH 8C"', "line 4, .*move 1 is not legal: 8C is not in the hand"),
        ("JC", "", "line 3, .*the 4 cards dealt"),
        ("JC", "KD", "KD is in the hands and the stock more than once"),
        ("JC", "stop", "hands has stop, which is not a card"),
        ("JC", "10C", "'10C' is not a card"),
        ("name =", "players = 4\nname =", "players is 4, but there are 2 hands"),
        ("name =", "score = [10, 0]\nname =", "below the target of 10"),
        ("name =", 'secret = "abc"\nname =', "64 hexadecimal digits"),
        (EXAMPLE, "", "has no \\[\\[positions"),
    ],
)
def test_a_mistake_is_explained(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, EXAMPLE.replace(old, new))
