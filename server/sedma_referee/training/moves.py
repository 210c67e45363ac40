"""The index that stands for each move in an array."""

from sedma import STOP, Move

from ..rules import DECK

MOVES: tuple[Move, ...] = (*DECK, STOP)
"""The move of each index: the 32 cards in the order of `DECK`, and then `STOP`."""

MOVE_INDEX: dict[Move, int] = {move: index for index, move in enumerate(MOVES)}
STOP_INDEX = MOVE_INDEX[STOP]
