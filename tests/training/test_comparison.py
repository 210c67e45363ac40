import json
import runpy

import pytest

from sedma import STOP, Resign
from sedma_referee.rules import DECK, Deal, IllegalMoveError, Rules
from sedma_referee.training import LocalMatch, compare, strategies
from tests.support import ROOT, sedma

RESIGNING = """
import sedma
from sedma_referee.training import strategies

def choose(turn):
    return sedma.Resign() if turn.seed % 100 == 0 else strategies.greedy(turn)

if __name__ == "__main__":
    sedma.run(choose)
"""


def test_it_gives_the_difference_that_the_command_gives(tmp_path):
    (tmp_path / "bot.py").write_text(RESIGNING)
    flags = ("--seed", "s", "--matches", 20, "--target", 4, "--no-clock", "--json")
    refereed = json.loads(sedma("match", "python bot.py", "random", *flags, cwd=tmp_path).stdout)
    assert sum(line["forfeits"] for line in refereed["standings"]) > 0
    choose = runpy.run_path(str(tmp_path / "bot.py"))["choose"]
    found = compare(choose, strategies.random, 20, rules=Rules(target=4), seed="s")
    assert found._asdict() == pytest.approx(refereed["difference"])


def test_a_bug_is_raised_and_not_scored():
    with pytest.raises(IllegalMoveError):
        compare(lambda turn: STOP, strategies.greedy)
    with pytest.raises(TypeError, match="must return a card"):
        compare(lambda turn: 3, strategies.greedy)
    with pytest.raises(ValueError, match="even number"):
        compare(lambda turn: Resign(), strategies.greedy, 3)


def test_the_starter_makes_the_same_moves_on_a_view_as_on_a_turn():
    choose = runpy.run_path(str(ROOT / "clients/python-starter/bot.py"))["choose"]
    match = LocalMatch(Rules(target=2), seed="1")
    while not match.is_over:
        turn = match.turn()
        view = match.deal().view(turn.seat)
        assert (view.legal_moves, view.side) == (turn.legal_moves, turn.side)
        assert 0 <= view.seed < 2**31
        assert choose(view) == choose(turn)
        match.play(choose(turn))


def test_a_view_drops_a_note_and_refuses_any_other_change():
    view = Deal(Rules(), DECK).view(0)
    view.note = "why"
    assert view.note == ""
    with pytest.raises(AttributeError):
        view.seat = 1
