import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from sedma_referee.rules import IllegalMoveError, Rules
from sedma_referee.training import MOVES, LocalMatch, env

each_episode = pytest.mark.parametrize("episode", ["deal", "match"])


@each_episode
@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.filterwarnings("ignore:Observation space for each agent")
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
def test_it_passes_pettingzoos_own_tests(players, episode, capsys):
    api_test(env(Rules(players, target=4), episode=episode))
    seed_test(lambda: env(Rules(players, target=4), episode=episode))
    assert "Passed API test" in capsys.readouterr().out


@each_episode
def test_partners_share_the_reward_of_the_referees_result(episode):
    environment, rewards = env(Rules(target=4), episode=episode), {}
    environment.reset(seed=3)
    match = LocalMatch(Rules(target=4 if episode == "match" else 1), seed="3", label="0")
    for agent in environment.agent_iter():
        observation, rewards[agent], is_over, _, info = environment.last()
        assert is_over == match.is_over
        assert info["score"] == match.score[:: 1 if agent in ("seat_0", "seat_2") else -1]
        action = None if is_over else observation["action_mask"].argmax()
        environment.step(action)
        if not is_over:
            match.play(MOVES[action])
    lead = match.score[0] - match.score[1]
    reward = lead if episode == "deal" else np.sign(lead)
    assert rewards == {"seat_0": reward, "seat_1": -reward, "seat_2": reward, "seat_3": -reward}


def test_an_illegal_action_changes_nothing_and_each_episode_has_new_cards():
    environment = env(render_mode="ansi")
    environment.reset(seed=1)
    table = environment.render()
    for action in (32, -1, 33, environment.last()[0]["action_mask"].argmin()):
        with pytest.raises(IllegalMoveError):
            environment.step(action)
    assert environment.render() == table
    environment.reset()
    assert environment.render() != table


def test_without_the_extra_only_the_environment_is_missing():
    code = """if True:
        import sys
        sys.modules["gymnasium"] = None
        from sedma_referee.training import *
        from sedma_referee.training import env
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "line 5" in done.stderr
    assert "pip install '.[training]'" in done.stderr
