"""Sets of cards as 32-bit masks: bit `i` is `DECK[i]`, so a rank has four adjacent bits."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sedma import Card, Rank

from ..rules import DECK
from .moves import MOVE_INDEX

Masks = NDArray[np.uint32]
Indices = NDArray[np.uint8]
Flags = NDArray[np.bool_]


def mask_of(cards: Iterable[Card]) -> np.uint32:
    return np.uint32(sum(1 << MOVE_INDEX[card] for card in cards))


ALL_CARDS = mask_of(DECK)
SEVENS = mask_of(card for card in DECK if card.rank is Rank.SEVEN)
TENS_AND_ACES = mask_of(card for card in DECK if card.points)


def card_masks(indices: Indices) -> Masks:
    """The mask of each card. That of `STOP` is empty."""
    return np.uint32(1) << indices.astype(np.uint32)


def rank_masks(indices: Indices) -> Masks:
    """The mask of the four cards of each card's rank. That of `STOP` is empty."""
    return np.uint32(15) << (indices & np.uint8(0xFC)).astype(np.uint32)


def first_cards(masks: Masks) -> Indices:
    """The index of each mask's lowest card. An empty mask gives the index of `STOP`."""
    return np.bitwise_count(~masks & (masks - np.uint32(1)))


def unpack(masks: Masks) -> Flags:
    """The masks with a new last axis of 32 booleans, one for each card."""
    octets = np.ascontiguousarray(masks, "<u4")[..., None].view(np.uint8)
    return np.unpackbits(octets, axis=-1, bitorder="little").view(np.bool_)
