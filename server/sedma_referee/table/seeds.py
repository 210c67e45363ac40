"""The seeds that turns carry."""

import hashlib
import hmac
import sys
from array import array
from collections.abc import Sequence
from functools import lru_cache

from ..rules.shuffling import split_label

MOST_MOVES = 48
"""A deal has 32 cards and fewer than 16 stops."""


@lru_cache(maxsize=64)
def seed_key(secret: bytes) -> bytes:
    """Derive a separate key for the seeds, so that they say nothing about the shuffle."""
    return hmac.digest(secret, b"sedma turn seeds", "sha256")


def deal_seeds(key: bytes, label: str, deal: int, players: int) -> Sequence[int]:
    """32 random bits for each seat and move of a deal, at index `move * 4 + seat`."""
    label, first = split_label(label)
    stream = hashlib.shake_256(key + f"{label}/{first + deal}".encode())
    # Most are never used. As a tuple's objects, they would crowd the tables out of the CPU's cache.
    seeds = array("I", stream.digest(MOST_MOVES * 16))
    if sys.byteorder == "big":
        seeds.byteswap()
    if not first % players:
        return seeds
    # Another seat led this deal when it was first played, and the seeds go with the hands.
    return tuple(seeds[at - at % 4 + (at + first) % players] for at in range(len(seeds)))
