"""1,000 slow remote bots on a short clock: python -m tests.benchmarks.thousand_bots

Each has a connection of its own and thinks 500 ms over each turn, with 1 s allowed and no bank.
It plays two matches at once, so that nearly all of them are thinking at any moment. They are tasks
of this process, so a late answer can also be this process's fault: the longest time between its
reading a turn and writing the answer is printed too.
"""

import argparse
import asyncio
import resource
import time
from collections import Counter

import psutil
import uvloop

from sedma.channel import Endpoint
from sedma.v1 import play_pb2, play_pb2_grpc
from tests.benchmarks.measuring import scratch
from tests.rpc.remote_bots import bearer, event, first_cards
from tests.support import Server

THINK_S = 0.5
LONGEST_S = 55
EVENT = event(
    name="Thousand",
    top='format = "swiss"\nrounds = 1\nentrants = "all"',
    clock='move_time = "1s"\nbank = 0',
)


class Crowd:
    def __init__(self, server):
        self._endpoint = Endpoint.parse(server.address, str(server.ca_file))
        self.connected = self.turns = 0
        self.slowest_s = 0.0
        self.faults = Counter()

    async def play(self, token):
        async with self._endpoint.aio_channel() as channel:
            call = play_pb2_grpc.RefereeServiceStub(channel).Play(metadata=bearer(token))
            await call.write(play_pb2.PlayRequest(hello=play_pb2.Hello(max_tables=2)))
            async for frame in call:
                self.connected += frame.HasField("welcome")
                self.faults.update(n.fault.kind for n in frame.notices if n.fault.explanation)
                if frame.turns:
                    began = time.monotonic()
                    await asyncio.sleep(THINK_S)
                    await call.write(first_cards(frame.turns))
                    self.slowest_s = max(self.slowest_s, time.monotonic() - began)
                    self.turns += len(frame.turns)


async def measure(server, count):
    crowd, referee, peak = Crowd(server), psutil.Process(server.process.pid), 0
    field = server.admin.import_entrants({f"bot {number}": {} for number in range(count)})
    bots = [asyncio.create_task(crowd.play(entrant.token)) for entrant in field]
    began, tournament = time.monotonic(), None
    while time.monotonic() - began < LONGEST_S and not (tournament and tournament.ended_at):
        await asyncio.sleep(0.5)
        peak = max(peak, referee.memory_info().rss)
        assert not any(bot.done() for bot in bots), "a bot lost its connection"
        if tournament:
            tournament = await asyncio.to_thread(server.admin.tournament)
        elif crowd.connected == count:
            print(f"{count:,} bots connected in {time.monotonic() - began:.1f} s")
            started, cpu_s = time.monotonic(), sum(referee.cpu_times()[:2])
            tournament = await asyncio.to_thread(server.admin.create_tournament, EVENT, start=True)
    assert tournament, f"only {crowd.connected} bots connected"
    seconds, cpu_s = time.monotonic() - started, sum(referee.cpu_times()[:2]) - cpu_s
    for bot in bots:
        bot.cancel()
    await asyncio.gather(*bots, return_exceptions=True)
    print(f"{crowd.turns:,} turns and {tournament.matches:,} matches in {seconds:.0f} s")
    print(f"the referee used {cpu_s / seconds:.0%} of a core")
    print(f"the slowest answer left this process after {crowd.slowest_s * 1000:.0f} ms")
    print(f"timeouts: {crowd.faults.pop('timeout', 0)} (target: none)")
    print(f"other faults: {crowd.faults.total()}")
    print(f"the referee's peak memory: {peak / 1e6:.0f} MB (target: under 500)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=1000)
    parser.add_argument("--no-tls", action="store_true")
    options = parser.parse_args()
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 10_240), hard))
    with scratch() as folder, Server(folder, tls=not options.no_tls) as server:
        uvloop.run(measure(server, options.bots))


if __name__ == "__main__":
    main()
