"""Playing a batch of deals to the end, with every seat playing much as `greedy` does."""

import numpy as np
from numpy.typing import NDArray

from ..training.card_masks import SEVENS, TENS_AND_ACES, Indices, Masks, first_cards
from ..training.deal_batch import DealBatch

_LOW_CARDS = ~(SEVENS | TENS_AND_ACES)


def play_out(batch: DealBatch, rng: np.random.Generator, groups: int) -> NDArray[np.int16]:
    """Return side 0's lead in game points, as [group, deal].

    The groups break ties by the same random numbers, so that luck cancels between them.
    """
    while not batch.is_over.all():
        luck = np.tile(rng.random(len(batch) // groups, np.float32), groups)
        batch.play(greedy_moves(batch, luck))
    won = batch.game_points
    return (won[:, 0] - won[:, 1]).reshape(groups, -1)


def greedy_moves(batch: DealBatch, luck: NDArray[np.float32]) -> Indices:
    """Choose from the mover's own hand and the trick alone. `luck`, from 0 to 1, breaks ties."""
    hand = batch.playable
    sevens, points, low = hand & SEVENS, hand & TENS_AND_ACES, hand & _LOW_CARDS
    paired, by_rank = _paired(hand), hand & batch.takers & ~SEVENS
    leads = batch.trick_cards == 0
    is_ours = (batch.holder ^ batch.seat) & 1 == 0
    has_points = batch.trick_cards & TENS_AND_ACES != 0

    lead = _first_of(points & paired, points * (sevens != 0), low & paired)
    add = _first_of(points & ~by_rank, by_rank) * ~batch.may_stop
    take = _first_of(by_rank, sevens * has_points)
    wanted = lead * leads | add * (is_ours & ~leads) | take * ~is_ours
    cards = _first_of(wanted, _first_of(low & ~paired, low, points, sevens) * ~batch.may_stop)

    skipped = (luck * np.bitwise_count(cards)).astype(np.uint8)
    for place in range(3):
        cards &= cards - (skipped > place)
    return first_cards(cards)


def _first_of(first: Masks, *others: Masks) -> Masks:
    """Return, for each deal, the first of the sets that is not empty."""
    for other in others:
        first = first | other * (first == 0)
    return first


def _paired(hand: Masks) -> Masks:
    """Return the cards whose rank the hand has more than once."""
    halves = hand - (hand >> 1 & 0x55555555)
    counts = (halves & 0x33333333) + (halves >> 2 & 0x33333333)
    paired: Masks = hand & ((counts >> 1 | counts >> 2) & 0x11111111) * 15
    return paired
