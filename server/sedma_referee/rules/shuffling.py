"""Decks that nobody can foresee and anybody can recompute once the secret is published."""

import hashlib
import struct

from sedma import Card

DECK = tuple(Card)
"""The 32 cards in order: 7C 7D 7H 7S 8C … AS."""

_sort_keys = struct.Struct(">32Q").unpack


def secret_from_seed(seed: str) -> bytes:
    """The secret that `--seed` stands for: repeatable, and so guessable."""
    return hashlib.sha256(seed.encode()).digest()


def commitment(secret: bytes) -> str:
    """What is published before play, in hex."""
    return hashlib.sha256(secret).hexdigest()


def shuffle(secret: bytes, label: str, deal: int) -> tuple[Card, ...]:
    """The deck for deal number `deal` of the match labelled `label`, top card first."""
    keys = _sort_keys(hashlib.shake_256(secret + f"{label}/{deal}".encode()).digest(256))
    return tuple([DECK[place] for place in sorted(range(32), key=keys.__getitem__)])
