import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from sedma import Rules, Turn
from sedma_referee import house
from sedma_referee.house import expert, greedy, random
from sedma_referee.training import LocalMatch, compare
from tests.rules.positions import EVERY_RULES

BOTS = {"random": random, "greedy": greedy, "expert": expert}


def share_won(first, second, rules, pairs):
    elo = compare(first.choose, second.choose, 2 * pairs, rules=rules, seed="strength").elo
    return 1 / (1 + 10 ** (-elo / 400))


def start(*arguments, **environment):
    command = [sys.executable, "-P", "-m", "sedma_referee.house", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", house.NAMES)
@pytest.mark.parametrize("rules", EVERY_RULES, ids=str)
def test_moves_are_legal_and_depend_on_nothing_but_the_turn(name, rules):
    choose, match, made = BOTS[name].choose, LocalMatch(replace(rules, target=1), seed=name), []
    while not match.is_over:
        turn = match.turn()
        made.append((turn, choose(turn)))
        assert made[-1][1] in turn.legal_moves
        match.play(made[-1][1])
    for turn, move in made[::-3]:
        turn.message.id, turn.message.table, turn.message.time_left_ms = 999, 999, 1
        assert choose(Turn(turn.message)) is move


@pytest.mark.parametrize("name", house.NAMES)
def test_a_bot_makes_the_same_move_in_a_process_of_its_own(name, tmp_path):
    turn = LocalMatch(seed="process").turn()
    (tmp_path / "turn.json").write_text(turn.to_json())
    done = start(name, SEDMA_TURN=str(tmp_path / "turn.json"))
    assert (done.returncode, done.stdout.split()[-1]) == (0, str(BOTS[name].choose(turn)))


@pytest.mark.parametrize("arguments", [(), ("nobody",)])
def test_a_wrong_name_gets_the_right_ones(arguments):
    done = start(*arguments)
    assert done.returncode == 2
    assert "random|greedy|expert" in done.stderr


def test_random_is_uniform_over_the_legal_moves():
    match, picks = LocalMatch(Rules(target=400), seed="uniform"), Counter()
    while not match.is_over:
        turn = match.turn()
        move = random.choose(turn)
        picks[len(turn.legal_moves), turn.may_stop, turn.legal_moves.index(move)] += 1
        match.play(move)
    for size, may_stop in ((4, False), (3, False), (2, True)):
        counts = [picks[size, may_stop, place] for place in range(size)]
        assert 0.8 * max(counts) < min(counts)


@pytest.mark.parametrize("players", [2, 4])
def test_greedy_wins_85_percent_of_deals_against_random(players):
    assert share_won(greedy, random, Rules(players, target=1), pairs=750) >= 0.85


def test_expert_wins_most_deals_against_greedy():
    """Two players, where few deals show it. A benchmark measures whole matches."""
    assert share_won(expert, greedy, Rules(players=2, target=1), pairs=30) >= 0.6
