"""Your strategy, which looks ahead. Edit `choose`.

The rules come with the referee, so a virtual environment in this folder needs the referee too.
"""

import random

import sedma
from sedma import Turn
from sedma_referee.rules import sample_deal
from sedma_referee.training import strategies

SAMPLES = 40


def choose(turn: Turn) -> sedma.Move:
    """Try each move in deals that this seat could be playing, and take the best on average."""
    if len(turn.legal_moves) == 1:
        return turn.legal_moves[0]
    rng = random.Random(turn.seed)
    points = dict.fromkeys(turn.legal_moves, 0)
    for _ in range(SAMPLES):
        # Every move meets the same samples, so that luck cancels.
        sample = sample_deal(turn, rng)
        for move in points:
            deal = sample.copy()
            deal.play(move)
            while not deal.is_over:
                deal.play(strategies.greedy(deal.view(deal.seat)))
            points[move] += deal.points[turn.side]
    turn.note = ", ".join(f"{move} {total / SAMPLES:.0f}" for move, total in points.items())
    return max(points, key=points.__getitem__)


if __name__ == "__main__":
    # All 8 tables may want a move within one time limit. Lower this if you raise SAMPLES.
    sedma.run(choose, max_tables=8)
