"""Splitting a pairing, with a made-up cluster that plays only some of each part."""

import asyncio
import random
from dataclasses import replace

import pytest

from sedma_referee.arena import Arena, Bot, Failures
from sedma_referee.bots.arguments import parse_bot
from sedma_referee.cluster.errors import HeldError
from sedma_referee.cluster.losses import Loss
from sedma_referee.cluster.messages import Order
from sedma_referee.cluster.parts import MOST_PART_LABELS, PairingInParts
from sedma_referee.cluster.report_checks import PlayedPart
from sedma_referee.events.mode import Mode
from tests.cluster.clustering import house_job

CRASHES_ON_SOME_TURNS = """
import json, sys
for turn in map(json.loads, sys.stdin):
    if turn["seed"] % 1000 < int(sys.argv[1]):
        sys.exit(3)
    print((turn["playable"] or ["stop"])[0], flush=True)
"""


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
        return PlayedPart({number: [] for number in played}, Failures())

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


def test_a_bots_failures_are_counted_through_all_parts_as_on_one_machine(tmp_path):
    (tmp_path / "bot.py").write_text(CRASHES_ON_SOME_TURNS)
    lineup = tuple(
        Bot(name, Mode.LAUNCHED, parse_bot(f"stdio:python -S bot.py {rate}", tmp_path)[1])
        for name, rate in (("fragile", 50), ("sound", 0))
    )
    # These all have one seating. How far the other would get depends on timing, on any machine.
    job = house_job(tmp_path, 0, lineup=lineup, numbers=range(0, 32, 2), duplicate=False)
    whole, in_parts = {}, {}

    def keep_in(kept):
        async def commit(number, results):
            [record] = (result.record for result in results)
            assert number not in kept
            moves, faults = [d.moves for d in record.deals], [f.explanation for f in record.faults]
            kept[number] = record.winner, moves, faults

        return commit

    async def main():
        async def play_part(order, _on_loss, draining):
            labels = {}

            async def keep(number, results):
                labels[number] = results

            two_labels = replace(order.job, numbers=order.job.numbers[:2])
            return PlayedPart(labels, await arena.play(two_labels, keep, draining))

        async with Arena(1) as arena:
            await arena.play(job, keep_in(whole), draining := asyncio.Event())
            await PairingInParts(
                Order(job, 1), play_part, lambda: 3, keep_in(in_parts), draining
            ).play()

    asyncio.run(main())
    assert in_parts == whole
    stories = [faults for _, _, faults in whole.values()]
    assert [] in stories and "fragile failed 3 times" in stories[-1][0]


def play_with_losses(tmp_path, losses_of):
    """`losses_of` gives each worker that a part loses, and the others on its machine."""
    store = InOrder()

    async def play_part(order, on_loss, _draining):
        for worker, neighbours in losses_of(order.job.numbers[0]):
            on_loss(Loss(worker, worker, frozenset(neighbours)))
        await asyncio.sleep(0.05 * order.job.numbers[0])
        return PlayedPart({number: [] for number in order.job.numbers}, Failures())

    async def main():
        order, draining = Order(house_job(tmp_path, 3), 1), asyncio.Event()
        await PairingInParts(order, play_part, lambda: 3, store.commit, draining).play()

    asyncio.run(main())
    return store.numbers


@pytest.mark.parametrize(
    "losses_of",
    [lambda part: [("abc"[part], "")], lambda _: [("a", "bc"), ("b", "c"), ("c", "")]],
    ids=["each part loses one worker", "a part moves along a machine that shuts down"],
)
def test_the_loss_of_three_workers_does_not_hold_a_pairing(tmp_path, losses_of):
    assert play_with_losses(tmp_path, losses_of) == [0, 1, 2]


def test_a_part_that_kills_the_workers_that_replace_its_first_holds_the_pairing(tmp_path):
    with pytest.raises(HeldError, match="3 times"):
        play_with_losses(tmp_path, lambda _: [("a", "b"), ("b", "c"), ("c", "d"), ("b", "")])
