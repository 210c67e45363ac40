"""Trains the network by playing it against itself, and saves weights.npz."""

import argparse
from pathlib import Path

import network
import numpy as np

from sedma import Rules
from sedma_referee.training import DealBatch, encode

DEALS = 512
"""How many are played in each round."""
MINIBATCH = 1024
LEARNING_RATE = 0.002
TRACE = 0.5
"""How far a move is judged by what followed, and not by the value of the seat's next move."""
NOISE = 0.04
"""In game points. It makes the network try moves that it takes for a little worse."""


def play(
    weights: list[np.ndarray], rules: Rules, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the inputs of every move made, and what each turned out to be worth."""
    decks = rng.permuted(np.tile(np.arange(32, dtype=np.uint8), (DEALS, 1)), axis=1)
    batch, steps = DealBatch(rules, decks), []
    while not batch.is_over.all():
        rows, moves, inputs = network.features(encode(batch, version=1))
        values = network.values(weights, inputs)
        chosen = network.best(rows, values + NOISE * rng.standard_t(2, len(values)))
        deals = rows[chosen]
        steps.append((deals, batch.seat[deals], inputs[chosen], values[chosen]))
        made = np.zeros(DEALS, int)
        made[deals] = moves[chosen]
        batch.play(made)

    # Go back through the deals, seat by seat: another seat's values know nothing of this hand.
    lead = batch.game_points[:, 0] - batch.game_points[:, 1]
    worth, targets = np.outer(lead, [1.0, -1.0, 1.0, -1.0]), []
    for deals, seats, _, values in reversed(steps):
        targets.insert(0, worth[deals, seats])
        worth[deals, seats] = TRACE * worth[deals, seats] + (1 - TRACE) * values
    return np.concatenate([step[2] for step in steps]), np.concatenate(targets, dtype=np.float32)


def train(rounds: int, rules: Rules, rng: np.random.Generator) -> list[np.ndarray]:
    *_, inputs = network.features(encode(DealBatch(rules, [range(32)]), version=1))
    weights = network.new_weights(inputs.shape[1], rng)
    means, squares = [0 * each for each in weights], [0 * each + 1e-4 for each in weights]
    for done in range(rounds):
        inputs, targets = play(weights, rules, rng)
        rate = LEARNING_RATE * (1 - done / rounds)
        for rows in np.array_split(rng.permutation(len(inputs)), len(inputs) // MINIBATCH):
            # These are the steps of Adam.
            for place, slope in enumerate(network.gradients(weights, inputs[rows], targets[rows])):
                means[place] += 0.1 * (slope - means[place])
                squares[place] += 0.01 * (slope * slope - squares[place])
                weights[place] -= rate * means[place] / (np.sqrt(squares[place]) + 1e-8)
        print(f"\rround {done + 1} of {rounds}", end="", flush=True)
    print()
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=400)
    parser.add_argument("--players", type=int, default=4, choices=(2, 4))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    trained = train(options.rounds, Rules(options.players), np.random.default_rng(options.seed))
    np.savez(Path(__file__).with_name("weights.npz"), *trained)
