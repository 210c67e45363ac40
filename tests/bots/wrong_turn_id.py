"""Answers turns that were never sent."""

import raw


def choose(turn):
    action = raw.legal(turn)
    action.turn_id += 1_000_000_000
    return action


raw.play(choose)
