"""Moves as text, and the two ways in which one can be refused."""

from sedma import STOP, Card, Move

_BY_TEXT: dict[str, Move] = {str(move): move for move in (*Card, STOP)}


class UnreadableMoveError(ValueError):
    """The text names no move."""


class IllegalMoveError(ValueError):
    """The rules do not allow the move now. The message says why."""


def parse_move(text: str) -> Move:
    """The move that `text` names: a card such as `KH`, or `stop`, in any letter case."""
    word = text.strip()
    move = _BY_TEXT.get(word) or _BY_TEXT.get(word.upper()) or _BY_TEXT.get(word.lower())
    if move is None:
        raise UnreadableMoveError(f"{text!r} is not a card (such as KH or TS) or stop")
    return move
