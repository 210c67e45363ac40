"""The short part, which CI runs."""

import json

from tests.cli.support import SHORT
from tests.windows.support import python, sedma

CLOCK = """
import asyncio, json, time
from sedma_referee.arena.clocks import FairClock, Stopwatch
from sedma_referee.arena.event_loop import run_loop

async def measure():
    clock, steps, sleeps = FairClock(), [], []
    clock.hold()
    for _ in range(50):
        before = time.perf_counter()
        asyncio.get_running_loop().call_soon(int)  # A busy loop would end the sleep at once.
        await asyncio.sleep(0.004)
        sleeps.append(time.perf_counter() - before)
        steps.append(-clock.now() + clock.now())
    return min(filter(None, steps)), min(sleeps)

watch = Stopwatch()
stalls = [watch.beat(tick / 64) for tick in range(64)]
print(json.dumps([time.get_clock_info("monotonic").resolution, sum(stalls), *run_loop(measure())]))
"""
STDIO_BOT = """
import json, os, subprocess, sys
sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
subprocess.Popen(sleep, env={"SYSTEMROOT": os.environ["SYSTEMROOT"]},
                 stdin=subprocess.DEVNULL, creationflags=subprocess.DETACHED_PROCESS)
for line in sys.stdin:
    print((json.loads(line)["playable"] + ["stop"])[0], "# ♠", os.environ["DEPTH"], flush=True)
"""


def test_the_clock_and_its_timers_are_finer_than_the_systems_tick(folder):
    tick_s, stalled_s, step_s, sleep_s = json.loads(python("-c", CLOCK, cwd=folder).stdout)
    assert tick_s > 0.015, "this Python has no coarse clock to test with"
    assert stalled_s == 0
    assert step_s < 0.0009 and sleep_s > 0.0039


def test_a_new_bot_plays_a_stdio_program(folder):
    sedma("new", "python", "mybot", cwd=folder)
    script = folder / "mybot" / "bot.py"
    script.write_text("import os; print('♥', os.environ['DEPTH'])\n" + script.read_text())
    (folder / "mybot" / "bot.toml").write_text(
        'run = "env DEPTH=3 python bot.py"\n'
        "build = '''env A=♦ python -c \"import os; print(os.environ['A'])\" '''\n"
    )
    (folder / "bots").mkdir()
    (folder / "bots" / "eva.py").write_text(STDIO_BOT)

    stdio = r"stdio:env DEPTH=4 python bots\eva.py"
    sedma("match", r".\mybot", stdio, "--matches", 2, "--records", "out", *SHORT, cwd=folder)
    records = list(map(json.loads, (folder / "out").read_text().splitlines()))
    assert [record["faults"] for record in records] == [[], []]
    assert records[0]["notes"]["entries"][0]["text"] == "♠ 4"
    logs = folder.glob("sedma-data/logs/*/*/*mybot/*.log")
    assert {log.read_text().splitlines()[0] for log in logs} == {"♥ 3"}
