"""An honest bot that needs 60 ms of processor time for one move in four."""

import time

import sedma


def choose(turn):
    until = time.process_time() + (0.06 if turn.seed % 4 == 0 else 0)
    while time.process_time() < until:
        pass
    return turn.legal_moves[0]


sedma.run(choose)
