"""The bot that makes each legal move equally often."""

from sedma import STOP, Move, Turn

MAX_TABLES = 256


def choose(turn: Turn) -> Move:
    # A seed is 31 fresh random bits for each decision, so it needs no generator behind it.
    playable = turn.playable
    place = turn.seed % (len(playable) + turn.may_stop)
    return playable[place] if place < len(playable) else STOP
