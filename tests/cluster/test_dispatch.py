"""Splitting a pairing, with a made-up cluster that plays only some of each part."""

import asyncio
import random

import pytest

from sedma_referee.cluster.dispatch import MOST_PART_LABELS, PairingInParts
from sedma_referee.cluster.messages import Order
from tests.cluster.clustering import house_job


class InOrder:
    """Commits as an SPRT does: each label waits for all before it."""

    def __init__(self):
        self.numbers, self.most_waiting, self._early = [], 0, {}

    async def commit(self, number, _results):
        assert number not in self._early and number >= len(self.numbers)
        self._early[number] = passed = asyncio.Event()
        self.most_waiting = max(self.most_waiting, len(self._early))
        while len(self.numbers) in self._early:
            self._early.pop(len(self.numbers)).set()
            self.numbers.append(len(self.numbers))
        await passed.wait()


def play(tmp_path, labels, parts_at_once, drain_after=None):
    chance, store, sizes, draining = random.Random(1), InOrder(), [], asyncio.Event()

    async def play_part(order, _on_loss, _draining):
        numbers = order.job.numbers
        sizes.append(len(numbers))
        if len(sizes) == drain_after:
            draining.set()
        # Turns of the loop stand for time, so that parts end in the same order in every run.
        for _ in range(10_000 if numbers[0] == 0 else chance.randrange(100)):
            await asyncio.sleep(0)
        played = numbers[: chance.choice([len(numbers), len(numbers), len(numbers) // 2 + 1])]
        return {number: [] for number in played}

    async def main():
        order = Order(house_job(tmp_path, labels), 1)
        await PairingInParts(order, play_part, lambda: parts_at_once, store.commit, draining).play()

    asyncio.run(main())
    return store, sizes


@pytest.mark.parametrize(("labels", "parts_at_once"), [(1, 4), (10, 4), (20_000, 2)])
def test_every_label_is_committed_once_with_bounded_memory(tmp_path, labels, parts_at_once):
    store, sizes = play(tmp_path, labels, parts_at_once)
    assert store.numbers == list(range(labels))
    assert len(sizes) >= min(labels, parts_at_once) and max(sizes) <= MOST_PART_LABELS
    assert store.most_waiting <= 4 * parts_at_once * MOST_PART_LABELS


def test_draining_begins_nothing_and_does_not_wait_on_a_gap(tmp_path):
    store, sizes = play(tmp_path, 20_000, 2, drain_after=5)
    assert len(sizes) == 5 and 0 < len(store.numbers) < 20_000
