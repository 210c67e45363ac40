"""What the sandbox adds to a process and to a frame: python -m tests.benchmarks.sandbox_cost"""

import asyncio
import os
import resource
import statistics
import tempfile
import time
from pathlib import Path

from sedma_referee.launch.output import OutputLog
from sedma_referee.launch.processes import Launcher
from sedma_referee.launch.sandbox import Limits, Sandbox
from tests.launch.sandbox.sandboxing import bot_folder, finish, starter, wait_for_output

STARTS = 100
PAUSES = 2000
IDLE_S = 5
IDLE_BOT = """
    for _ in range(7):
        threading.Thread(target=time.sleep, args=(100,)).start()
    print("ready")
"""


def cpu_s():
    users = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(used.ru_utime + used.ru_stime for used in users)


async def time_starts(name, start, bot):
    elapsed, before = [], cpu_s()
    for _ in range(STARTS):
        began = time.perf_counter()
        await finish(start(bot))
        elapsed.append(time.perf_counter() - began)
    cpu_ms, median_ms = (cpu_s() - before) / STARTS * 1e3, statistics.median(elapsed) * 1e3
    print(f"{name}: {cpu_ms:.1f} ms of CPU, {median_ms:.1f} ms elapsed (median), from start to end")


async def time_watching(process):
    await wait_for_output(process, "ready")
    before = time.process_time()
    await asyncio.sleep(IDLE_S)
    print(f"watching: {(time.process_time() - before) / IDLE_S:.2%} of a core")
    spent = 0.0
    for _ in range(PAUSES):
        for signal in (process.pause, process.resume):
            before = time.thread_time()
            signal()
            spent += time.thread_time() - before
            time.sleep(0.001)
    print(f"a pause and a resume: {spent / PAUSES * 1e6:.0f} µs of the referee's CPU")


async def main(folder):
    nothing = bot_folder(folder / "nothing", "", 'run = "true"')
    launcher, output = Launcher(), OutputLog(Path(os.devnull))
    await time_starts("bare", lambda bot: launcher.start(bot, {}, output), nothing)
    launcher.close()
    async with starter(Sandbox(Limits())) as start:
        await time_starts("sandboxed", start, nothing)
        await time_watching(start(bot_folder(folder / "idle", IDLE_BOT)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
