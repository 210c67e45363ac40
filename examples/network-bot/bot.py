"""Plays the network that train.py saved."""

import sys
from pathlib import Path

import network
import numpy as np

import sedma
from sedma_referee.training import MOVES, encode

FILE = Path(__file__).with_name("weights.npz")
if not FILE.exists():
    sys.exit(f"There is no {FILE.name} yet. Run: python train.py")
WEIGHTS = list(np.load(FILE).values())


def choose_all(turns: list[sedma.Turn]) -> list[sedma.Move]:
    rows, moves, inputs = network.features(encode(turns, version=1))
    values = network.values(WEIGHTS, inputs)
    chosen = network.best(rows, values)
    for turn, value in zip(turns, values[chosen], strict=True):
        turn.note = f"expects {value:+.2f} game points"
    return [MOVES[index] for index in moves[chosen]]


if __name__ == "__main__":
    sedma.run_batch(choose_all, max_tables=256)
