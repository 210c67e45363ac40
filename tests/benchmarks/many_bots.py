"""Slow remote bots on a short clock, beside idle ones: python -m tests.benchmarks.many_bots

Each has a connection of its own. One that plays thinks 500 ms over each turn, with 1 s allowed and
no bank, in two matches at once, so that nearly all of them are thinking at any moment. They are
tasks of this process, so a late answer can also be this process's fault: the longest time between
its reading a turn and writing the answer is printed too. The idle ones, as in `--bots 100 --idle
10000`, are in other processes, and only echo pings.
"""

import argparse
import asyncio
import multiprocessing
import time
from collections import Counter

import psutil

from sedma.channel import Endpoint
from sedma.v1 import play_pb2, play_pb2_grpc
from sedma_referee.arena.event_loop import run_loop
from tests.benchmarks.measuring import scratch
from tests.rpc.remote_bots import bearer, event, first_cards
from tests.support import Server

THINK_S = 0.5
CONNECTING_S = 600
CONNECTING_AT_ONCE = 50
IN_A_PROCESS = 2000
"""This is also the most that one roster may have."""


class Crowd:
    def __init__(self, address, ca_file):
        self._endpoint = Endpoint.parse(address, ca_file)
        self._connecting = asyncio.Semaphore(CONNECTING_AT_ONCE)
        self.connected = self.turns = self.lost = 0
        self.slowest_s = 0.0
        self.faults = Counter()

    async def play(self, token):
        """A bot never connects again, so a stream that ends is counted as lost."""
        try:
            async with self._endpoint.aio_channel() as channel:
                await self._answer(channel, token)
        finally:
            self.lost += 1

    async def _answer(self, channel, token):
        async with self._connecting:
            call = play_pb2_grpc.RefereeServiceStub(channel).Play(metadata=bearer(token))
            await call.write(play_pb2.PlayRequest(hello=play_pb2.Hello(max_tables=2)))
            assert (await call.read()).HasField("welcome")
        self.connected += 1
        while frame := await call.read():
            self.faults.update(n.fault.kind for n in frame.notices if n.fault.explanation)
            if frame.ping:
                await call.write(play_pb2.PlayRequest(pong=frame.ping))
            if frame.turns:
                began = time.monotonic()
                await asyncio.sleep(THINK_S)
                await call.write(first_cards(frame.turns))
                self.slowest_s = max(self.slowest_s, time.monotonic() - began)
                self.turns += len(frame.turns)


def idle(address, ca_file, tokens, counts):
    """Keep these bots connected, and keep `counts` at how many have come and how many have gone."""

    async def wait():
        crowd = Crowd(address, ca_file)
        bots = [asyncio.create_task(crowd.play(token)) for token in tokens]
        while bots and multiprocessing.parent_process().is_alive():
            counts[:] = crowd.connected, crowd.lost
            await asyncio.sleep(0.2)

    run_loop(wait())


def enter(server, stem, count):
    """Yield rosters of new entrants."""
    for first in range(0, count, IN_A_PROCESS):
        numbers = range(first, min(count, first + IN_A_PROCESS))
        yield list(server.admin.import_entrants({f"{stem} {number}": {} for number in numbers}))


async def measure(server, field, idle_counts, options):
    crowd, referee = Crowd(server.address, str(server.ca_file)), psutil.Process(server.process.pid)
    bots = [asyncio.create_task(crowd.play(entrant.token)) for entrant in field]
    began, everyone = time.monotonic(), options.bots + options.idle

    def lost():
        return crowd.lost + sum(counts[1] for counts in idle_counts)

    while (come := crowd.connected + sum(counts[0] for counts in idle_counts)) < everyone:
        assert not lost() and time.monotonic() - began < CONNECTING_S, f"only {come} connected"
        await asyncio.sleep(0.5)
    print(f"{everyone:,} bots connected in {time.monotonic() - began:.1f} s")
    text = event(*field, top='format = "swiss"\nrounds = 1', clock='move_time = "1s"\nbank = 0')
    started, cpu_s, peak = time.monotonic(), sum(referee.cpu_times()[:2]), 0
    text = text.replace("matches = 2", "matches = 100", 1)  # It must outlast the measurement.
    tournament = await asyncio.to_thread(server.admin.create_tournament, text, start=True)
    while (seconds := time.monotonic() - started) < options.seconds:
        await asyncio.sleep(0.5)
        peak = max(peak, referee.memory_info().rss)
    cpu_s, gone = sum(referee.cpu_times()[:2]) - cpu_s, lost()
    tournament = await asyncio.to_thread(server.admin.tournament, tournament.id)
    for bot in bots:
        bot.cancel()
    await asyncio.gather(*bots, return_exceptions=True)
    print(f"{crowd.turns:,} turns and {tournament.matches:,} matches in {seconds:.0f} s")
    print(f"the referee used {cpu_s / seconds:.0%} of a core")
    print(f"the slowest answer left this process after {crowd.slowest_s * 1000:.0f} ms")
    print(f"lost connections: {gone} (target: none)")
    print(f"timeouts: {crowd.faults.pop('timeout', 0)} (target: none)")
    print(f"other faults: {crowd.faults.total()}")
    target = " (target: under 500)" if everyone == 1000 else ""
    print(f"the referee's peak memory: {peak / 1e6:.0f} MB{target}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=1000, help="how many play")
    parser.add_argument("--idle", type=int, default=0, help="how many more only stay connected")
    parser.add_argument("--seconds", type=float, default=45, help="how long play is measured")
    parser.add_argument("--no-tls", action="store_true")
    options, spawning = parser.parse_args(), multiprocessing.get_context("spawn")
    with scratch() as folder, Server(folder, tls=not options.no_tls) as server:
        field = [entrant for roster in enter(server, "bot", options.bots) for entrant in roster]
        idle_counts, processes = [], []
        for roster in list(enter(server, "idle", options.idle)):
            idle_counts.append(spawning.Array("i", 2))
            tokens = [entrant.token for entrant in roster]
            arguments = (server.address, str(server.ca_file), tokens, idle_counts[-1])
            processes.append(spawning.Process(target=idle, args=arguments, daemon=True))
            processes[-1].start()
        try:
            run_loop(measure(server, field, idle_counts, options))
        finally:
            for process in processes:
                process.kill()


if __name__ == "__main__":
    main()
