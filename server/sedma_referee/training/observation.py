"""The layout of an observation: what a seat may know of a deal, as zeros and ones."""

from itertools import accumulate
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sedma import Rules

from .card_masks import Flags, Indices, Masks, unpack

ENCODING_VERSION = 1
"""Trained models depend on the layout, so a change to it needs a new version beside this one."""

_SIZES = {
    "legal": 33,
    "hand": 32,
    "trick": 32,
    "unseen": 32,
    "won": 2 * 32,
    "played": 4 * 32,
    "led_rank": 8,
    "leader": 4,
    "holder": 4,
    "points": 2 * 9,
    "stock": 24,
    "rules": 3,
}
OBSERVATION_SIZE = sum(_SIZES.values())
OBSERVATION_FIELDS = MappingProxyType(
    {
        name: slice(end - size, end)
        for (name, size), end in zip(_SIZES.items(), accumulate(_SIZES.values()), strict=True)
    }
)

Observations = NDArray[np.int8]


class SeatKnowledge(NamedTuple):
    """All that goes into observations, a row for each. The arrays are those of a `DealBatch`."""

    seat: Indices
    hand: Masks
    playable: Masks
    may_stop: Flags
    trick_cards: Masks
    led_rank: Masks
    leader: Indices
    holder: Indices
    played: Masks
    won: Masks
    points: NDArray[np.int16]
    stock_size: Indices


def observations(rules: Rules, known: SeatKnowledge) -> Observations:
    """Lay out each row, counting seats clockwise from its own, and with its own side first."""
    count, players, seat = len(known.seat), rules.players, known.seat[:, None]
    seats, sides = (seat + np.arange(players)) % players, (seat + np.arange(2)) % 2
    played = np.zeros((count, 4), np.uint32)
    played[:, :players] = np.take_along_axis(known.played, seats, 1)
    places = np.arange(4)
    options = players == 4, rules.turning == "when_beaten", rules.sevens == "supreme"
    fields = {
        "legal": np.column_stack([unpack(known.playable), known.may_stop]),
        "hand": unpack(known.hand),
        "trick": unpack(known.trick_cards),
        "unseen": unpack(~(known.hand | np.bitwise_or.reduce(played, axis=1))),
        "won": unpack(np.take_along_axis(known.won, sides, 1)),
        "played": unpack(played),
        "led_rank": unpack(known.led_rank)[:, ::4],
        "leader": (known.leader[:, None] - seat) % players == places,
        "holder": (known.holder[:, None] - seat) % players == places,
        "points": np.take_along_axis(known.points, sides, 1)[..., None] > np.arange(0, 90, 10),
        "stock": known.stock_size[:, None] > np.arange(_SIZES["stock"]),
        "rules": np.tile(options, (count, 1)),
    }
    columns = [fields[name].reshape(count, size) for name, size in _SIZES.items()]
    return np.concatenate(columns, axis=1).view(np.int8)
