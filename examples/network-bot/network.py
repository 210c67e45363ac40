"""A small network that says what a move is worth: the mover's side's lead in game points."""

from itertools import pairwise

import numpy as np

from sedma_referee.training import OBSERVATION_FIELDS as FIELDS

# Suits never matter, so a choice is one of the eight ranks, or to stop. The columns say whether it
# is a seven, a ten or an ace, another rank, or to stop.
KINDS = np.eye(4, dtype=np.float32)[[0, 2, 2, 1, 2, 2, 2, 1, 3]]


def features(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each legal choice, return the row of its observation, its move, and the inputs."""
    cards = observations[:, FIELDS["hand"].start : FIELDS["unseen"].stop]
    # Of each rank: the cards in the hand, in the trick and unseen, and then whether it was led.
    ranks = np.zeros((len(observations), 4, 9), np.float32)
    ranks[:, :3, :8] = sum(cards[:, suit::4] for suit in range(4)).reshape(-1, 3, 8)
    ranks[:, 3, :8] = observations[:, FIELDS["led_rank"]]
    of_kind = (ranks.reshape(-1, 9) @ KINDS[:, :3]).reshape(-1, 12) / ([2] * 6 + [2, 4, 8, 1, 1, 1])
    of_led_rank = np.einsum("nfr,nr->nf", ranks[:, :3], ranks[:, 3]) / 2
    pairs = (ranks[:, 0] > 1) @ KINDS[:, 1:3]
    stock = observations[:, FIELDS["stock"]][:, ::4]
    rest = observations[:, FIELDS["leader"].start : FIELDS["points"].stop]
    position = np.concatenate([of_kind, of_led_rank, pairs, stock, rest], axis=1, dtype=np.float32)

    rows, moves = np.nonzero(observations[:, FIELDS["legal"]])
    _, firsts = np.unique(rows * 9 + moves // 4, return_index=True)
    rows, moves = rows[firsts], moves[firsts]
    choice = [KINDS[moves // 4], ranks[rows, :, moves // 4] / np.float32([2, 2, 2, 1])]
    return rows, moves, np.concatenate([position[rows], *choice], axis=1)


def best(rows: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """For each observation, return the place of its choice with the highest rating."""
    order = np.lexsort((-ratings, rows))
    return order[np.unique(rows, return_index=True)[1]]


def new_weights(inputs: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return a matrix and a bias for each layer."""
    weights = []
    for rows, columns in pairwise([inputs, 96, 32, 1]):
        weights += [rng.normal(0, rows**-0.5, (rows, columns)), np.zeros(columns)]
    return [each.astype(np.float32) for each in weights]


def forward(weights: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    """Return the inputs, and then the outputs of each layer."""
    layers = [inputs]
    for place in range(0, len(weights), 2):
        sums = layers[-1] @ weights[place] + weights[place + 1]
        layers.append(sums if place == len(weights) - 2 else np.maximum(sums, 0))
    return layers


def values(weights: list[np.ndarray], inputs: np.ndarray) -> np.ndarray:
    return forward(weights, inputs)[-1][:, 0]


def gradients(
    weights: list[np.ndarray], inputs: np.ndarray, targets: np.ndarray
) -> list[np.ndarray]:
    """Return the gradient of the squared error, for each of the weights."""
    layers = forward(weights, inputs)
    slope = (layers[-1] - targets[:, None]) / len(inputs)
    found: list[np.ndarray] = []
    for depth in reversed(range(len(weights) // 2)):
        found[:0] = [layers[depth].T @ slope, slope.sum(axis=0)]
        if depth:
            slope = (slope @ weights[2 * depth].T) * (layers[depth] > 0)
    return found
