"""Random play-outs from Python: our rules, and OpenSpiel's euchre if it is installed."""

import random
import time

import numpy as np

from sedma_referee.rules import DECK, Deal, Rules
from sedma_referee.training import DealBatch

SECONDS = 1.0


def sedma_moves_a_second():
    """Shuffling and dealing are in the time, and are not counted as moves."""
    rng, rules, deck = random.Random(1), Rules(), list(DECK)
    moves, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < SECONDS:
        rng.shuffle(deck)
        deal = Deal(rules, deck)
        while not deal.is_over:
            deal.play(rng.choice(deal.legal_moves()))
            moves += 1
    return moves / seconds


def batch_moves_a_second(size=8192):
    """Likewise, and a deal that waits for the others to finish makes no moves."""
    rng, rules = np.random.default_rng(1), Rules()
    decks = np.tile(np.arange(32, dtype=np.uint8), (size, 1))
    moves, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < SECONDS:
        batch = DealBatch(rules, rng.permuted(decks, axis=1))
        while playing := size - np.count_nonzero(batch.is_over):
            batch.play(batch.random_moves(rng))
            moves += playing
    return moves / seconds


def euchre_moves_a_second():
    """Likewise: its chance steps, which deal the cards, are in the time and are not counted."""
    import pyspiel

    rng, game = random.Random(1), pyspiel.load_game("euchre")
    moves, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < SECONDS:
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(rng.choice(state.legal_actions()))
        while not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
            moves += 1
    return moves / seconds
