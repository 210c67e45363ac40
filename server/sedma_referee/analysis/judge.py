"""What each move of one position is worth, from what the seat to move can know."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sedma import STOP, Card, Move, Turn

from ..ratings.elo import Z_95
from ..rules import View
from ..training.card_masks import mask_of
from ..training.deal_batch import DealBatch
from ..training.moves import MOVE_INDEX
from .playouts import play_out

SAMPLES = 2048
"""The loss is measured on this many deals, after the best move is chosen on half as many others."""
LEAST_MISTAKE = 0.05
# A match has hundreds of moves, so the edge of a 95% interval would accuse several good ones.
_Z_MISTAKE = 3.0


@dataclass(frozen=True, slots=True)
class MoveValue:
    """`expected` is the game points of the mover's side in this deal, less those of the other.

    `loss` is how far that is below the best move's, and noise can make it negative. A margin is
    half of a 95% interval.
    """

    expected: float
    margin: float
    loss: float
    loss_margin: float

    @property
    def is_mistake(self) -> bool:
        return self.loss >= max(LEAST_MISTAKE, self.loss_margin * _Z_MISTAKE / Z_95)


@dataclass(frozen=True, slots=True)
class Judgement:
    best: Move
    values: dict[Move, MoveValue]


def judge(
    position: Turn | View, only: Iterable[Move] | None = None, samples: int = SAMPLES
) -> Judgement:
    """Value every legal move, or to save time `only` these and the best, with the same result.

    The random numbers are seeded by the position, so it always gets the same judgement.
    """
    choices = distinct_moves(position)
    if not choices:
        raise ValueError(f"seat {position.seat} is not to move")
    tricks = (*position.earlier_tricks, position.trick)
    seen = [MOVE_INDEX[card] for trick in tricks for card in trick.cards]
    rng = np.random.default_rng([int(mask_of(position.hand)), *seen])
    best = choices[0]
    if len(choices) > 1:
        best = choices[_outcomes(position, choices, samples // 2, rng).sum(axis=1).argmax()]

    # The best of several noisy means is too high, so the losses come from fresh deals.
    asked = [best, *(_legal_moves(position) if only is None else only)]
    ranks = {_rank(move) for move in asked}
    tried = [move for move in choices if _rank(move) in ranks]
    outcomes = _outcomes(position, tried, samples, rng)
    of_best = outcomes[tried.index(best)]
    by_rank = {
        _rank(move): MoveValue(*_mean_and_margin(own), *_mean_and_margin(of_best - own))
        for move, own in zip(tried, outcomes, strict=True)
    }
    moves = [move for move in _legal_moves(position) if move in asked]
    return Judgement(best, {move: by_rank[_rank(move)] for move in moves})


def distinct_moves(position: Turn | View) -> list[Move]:
    """Return one legal move of each rank, since suits never matter."""
    return list({_rank(move): move for move in _legal_moves(position)}.values())


def _legal_moves(position: Turn | View) -> list[Move]:
    cards = sorted(position.playable, key=MOVE_INDEX.__getitem__)
    return [*cards, STOP] if position.may_stop else [*cards]


def _rank(move: Move) -> object:
    return move.rank if isinstance(move, Card) else move


def _outcomes(
    position: Turn | View, moves: Sequence[Move], samples: int, rng: np.random.Generator
) -> NDArray[np.int16]:
    """Play each move out on the same deals. Return the mover's lead, as [move, deal]."""
    batch = DealBatch.sample(position, samples, rng).take(np.tile(np.arange(samples), len(moves)))
    batch.play(np.repeat([MOVE_INDEX[move] for move in moves], samples))
    leads = play_out(batch, rng, len(moves))
    return -leads if position.seat % 2 else leads


def _mean_and_margin(values: NDArray[np.int16]) -> tuple[float, float]:
    return float(values.mean()), float(Z_95 * values.std(ddof=1) / len(values) ** 0.5)
