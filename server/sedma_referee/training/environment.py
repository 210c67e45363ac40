"""Sedma as a PettingZoo environment."""

import operator
import secrets
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from sedma import Rules

from ..rules import IllegalMoveError, Match, secret_from_seed, shuffle
from .encoding import encode
from .moves import MOVES
from .observation import OBSERVATION_FIELDS, OBSERVATION_SIZE, Observations

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"training.env needs {error.name}: install the referee with its extra, as in "
        "pip install '.[training]', or else run: pip install pettingzoo"
    ) from None

Observation = dict[str, Observations]
Episode = Literal["deal", "match"]

_RULES = Rules()


def env(
    rules: Rules = _RULES, *, episode: Episode = "deal", render_mode: str | None = None
) -> AECEnv[str, Observation, Any]:
    """An AEC environment with an agent for each seat. An episode is one deal, or a whole match."""
    return OrderEnforcingWrapper(Environment(rules, episode, render_mode))


class Environment(AECEnv[str, Observation, Any]):
    """The only reward comes at the end: a deal's lead in game points, or 1 or -1 for a match."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": "sedma_v1",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }

    def __init__(self, rules: Rules, episode: Episode, render_mode: str | None) -> None:
        if episode not in ("deal", "match"):
            raise ValueError(f'episode must be "deal" or "match", not {episode!r}')
        if render_mode not in (None, "ansi"):
            raise ValueError(f'render_mode must be "ansi" or None, not {render_mode!r}')
        self.render_mode = render_mode
        self.possible_agents = agents = [f"seat_{seat}" for seat in range(rules.players)]
        self.observation_spaces = {agent: _observation_space() for agent in agents}
        self.action_spaces = {agent: spaces.Discrete(len(MOVES)) for agent in agents}
        self._is_one_deal = episode == "deal"
        self._rules = replace(rules, target=1) if self._is_one_deal else rules
        self._secret, self._episodes = secrets.token_bytes(32), 0

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal new cards. A seed fixes those of this episode and of the later ones."""
        if seed is not None:
            self._secret, self._episodes = secret_from_seed(str(seed)), 0
        self._match = Match(self._rules, partial(shuffle, self._secret, str(self._episodes)))
        self._episodes += 1
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._follow_match()

    def observe(self, agent: str) -> Observation:
        observation = encode(self._match.deal.view(self.possible_agents.index(agent)))
        mask = observation[OBSERVATION_FIELDS["legal"]].copy()
        return {"observation": observation, "action_mask": mask}

    def step(self, action: Any) -> None:
        """Make the move of this index. An illegal one raises an error and changes nothing."""
        match = self._match
        if match.is_over:
            self._was_dead_step(action)
            return
        if not 0 <= (index := operator.index(action)) < len(MOVES):
            raise IllegalMoveError(f"an action is from 0 to {len(MOVES) - 1}, not {index}")
        match.play(MOVES[index])
        self._follow_match()
        if match.winner is not None:
            lead = match.score[0] - match.score[1]
            reward = float(lead if self._is_one_deal else np.sign(lead))
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = -reward if seat % 2 else reward
                self.terminations[agent] = True
            self._accumulate_rewards()

    def render(self) -> str | None:
        """Describe the table, with every hand."""
        if self.render_mode is None:
            return None
        deal = self._match.deal
        hands = [f"seat {seat}: {hand}" for seat, hand in enumerate(deal.hands)]
        return "\n".join([*hands, f"trick: {deal.trick_cards}", f"points: {deal.points}"])

    def close(self) -> None:
        """There is nothing to release."""

    def _follow_match(self) -> None:
        match = self._match
        self.agent_selection = self.possible_agents[match.deal.seat]
        self.infos = {
            agent: {"score": match.score[:: -1 if seat % 2 else 1]}
            for seat, agent in enumerate(self.agents)
        }


def _observation_space() -> spaces.Space[Any]:
    sizes = {"observation": OBSERVATION_SIZE, "action_mask": len(MOVES)}
    return spaces.Dict({name: spaces.Box(0, 1, (size,), np.int8) for name, size in sizes.items()})
