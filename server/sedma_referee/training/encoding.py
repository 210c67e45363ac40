"""Turns, views and batches as arrays for a model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sedma import Rules, Turn

from ..rules import DECK, View
from .deal_batch import DealBatch
from .observation import (
    ENCODING_VERSION,
    OBSERVATION_SIZE,
    Observations,
    SeatKnowledge,
    observations,
)

_MASKS = {card: 1 << index for index, card in enumerate(DECK)}
_RANK_MASKS = {card: 15 << index // 4 * 4 for index, card in enumerate(DECK)}
_TYPES = ("u1", "u4", "u4", "?", "u4", "u4", "u1", "u1", "u4", "u4", "i2", "u1")
"""The NumPy type of each field of `SeatKnowledge`."""


def encode(
    turns: Turn | View | Sequence[Turn | View] | DealBatch, *, version: int = ENCODING_VERSION
) -> Observations:
    """What a seat may know, as `OBSERVATION_SIZE` zeros and ones. A list or a batch gives rows."""
    if version != ENCODING_VERSION:
        raise ValueError(f"this release has encoding version {ENCODING_VERSION}, not {version!r}")
    if isinstance(turns, DealBatch):
        return turns.observations
    if isinstance(turns, Turn | View):
        return _encode_all([turns]).reshape(OBSERVATION_SIZE)
    if not (isinstance(turns, Sequence) and all(isinstance(each, Turn | View) for each in turns)):
        raise TypeError(
            f"encode takes a Turn, a View, a list of those or a DealBatch, not this "
            f"{type(turns).__name__}; for a Deal give deal.view(seat), and for an Example its turn"
        )
    return _encode_all(turns)


def _encode_all(turns: Sequence[Turn | View]) -> Observations:
    places: dict[Rules, list[int]] = defaultdict(list)
    for place, turn in enumerate(turns):
        places[turn.rules].append(place)
    encoded = np.empty((len(turns), OBSERVATION_SIZE), np.int8)
    for rules, rows in places.items():
        columns = zip(*(_knowledge(turns[row], rules.players) for row in rows), strict=True)
        encoded[rows] = observations(rules, SeatKnowledge._make(map(np.array, columns, _TYPES)))
    return encoded


def _knowledge(turn: Turn | View, players: int) -> tuple[object, ...]:
    """Return one row of `SeatKnowledge`."""
    trick, mask = turn.trick, _MASKS.__getitem__
    played, won = [0] * players, [0, 0]
    for each in (*turn.earlier_tricks, trick):
        for place, card in enumerate(each.cards, each.leader):
            played[place % players] |= mask(card)
        if each is not trick:
            won[each.holder % 2] |= sum(map(mask, each.cards))
    return (
        turn.seat,
        sum(map(mask, turn.hand)),
        sum(map(mask, turn.playable)),
        turn.may_stop,
        sum(map(mask, trick.cards)),
        _RANK_MASKS[trick.cards[0]] if trick.cards else 0,
        trick.leader,
        trick.holder,
        played,
        won,
        turn.points,
        turn.stock_size,
    )
