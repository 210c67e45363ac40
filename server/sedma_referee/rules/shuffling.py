"""Decks that nobody can foresee and anybody can recompute once the secret is published."""

import hashlib
import struct

from sedma import Card

DECK = tuple(Card)
"""The 32 cards in order: 7C 7D 7H 7S 8C … AS."""

_FROM_DEAL = " from deal "
_sort_keys = struct.Struct(">32Q").unpack


def secret_from_seed(seed: str) -> bytes:
    """The secret that `--seed` stands for: repeatable, and so guessable."""
    return hashlib.sha256(seed.encode()).digest()


def commitment(secret: bytes) -> str:
    """What is published before play, in hex."""
    return hashlib.sha256(secret).hexdigest()


def shuffle(secret: bytes, label: str, deal: int) -> tuple[Card, ...]:
    """The deck for deal number `deal` of the match labelled `label`, top card first."""
    label, first = split_label(label)
    keys = _sort_keys(hashlib.shake_256(secret + f"{label}/{first + deal}".encode()).digest(256))
    return tuple([DECK[place] for place in sorted(range(32), key=keys.__getitem__)])


def label_from_deal(label: str, deal: int) -> str:
    """Return a label whose first deck is that of deal number `deal` under `label`."""
    label, first = split_label(label)
    return f"{label}{_FROM_DEAL}{first + deal}" if first + deal else label


def split_label(label: str) -> tuple[str, int]:
    """Return the label that `label_from_deal` was given, and the number of the first deal."""
    start, mark, first = label.rpartition(_FROM_DEAL)
    is_number = mark and first.isascii() and first.isdigit() and len(first) < 10
    return (start, int(first)) if is_number else (label, 0)
