"""A bot uses no processor off its turn, and does not outlive the referee."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.sandbox.sandboxing import bot_folder, inside, is_gone, starter, wait_for_output
from tests.support import wait_until

RESTLESS = """
    import struct
    os.fork() and os.fork()
    attempt(os.setsid), attempt(os.setpgid, 0, 0)
    timer, event = ctypes.c_void_p(), struct.pack("qii48x", 0, signal.SIGCONT, 0)
    if libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0:
        libc.timer_settime(timer, 0, struct.pack("4q", 0, 10**6, 0, 10**6), None)
    os.write(1, b"ready ")
    until = time.monotonic() + 100
    while time.monotonic() < until:
        os.kill(0, signal.SIGCONT)
"""
READY = "ready ready ready"


def all_stopped(processes):
    return all(process.status() == psutil.STATUS_STOPPED for process in processes)


def test_the_pause_holds_against_forks_new_sessions_signals_and_timers(sandbox, tmp_path):
    async def main():
        async with starter(sandbox) as start:
            process = start(bot_folder(tmp_path / "bot", RESTLESS))
            await wait_for_output(process, READY)
            tree = inside(process.popen.pid)
            assert len(tree) == 3
            for _ in range(3):
                process.pause()
                wait_until(lambda: all_stopped(tree))
                spent = [one.cpu_times() for one in tree]
                time.sleep(0.1)
                assert all_stopped(tree)
                assert [one.cpu_times() for one in tree] == spent
                process.resume()
                assert not any(all_stopped([one]) for one in tree)

    asyncio.run(main())


def test_many_busy_processes_lose_priority(sandbox, tmp_path):
    if os.nice(0) == 19:
        pytest.skip("the tests already run at the lowest priority")
    code = """
        os.fork(), os.fork(), os.fork()
        until = time.monotonic() + 100
        while time.monotonic() < until and os.nice(0) == int(sys.argv[1]):
            pass
        print("lowered")
    """
    bot = bot_folder(tmp_path / "bot", code, f'run = "python bot.py {os.nice(0)}"')

    async def main():
        async with starter(sandbox) as start:
            await wait_for_output(start(bot), "lowered")

    asyncio.run(main())


REFEREE = """
import asyncio, sys
from pathlib import Path
from sedma_referee.launch.sandbox import Limits, Sandbox
from tests.sandbox.sandboxing import program, starter, wait_for_output

async def main(sandbox, folder):
    async with starter(sandbox) as start:
        process = start(program(".", folder))
        await wait_for_output(process, "ready ready ready")
        process.pause()
        await asyncio.sleep(100)

sandbox, folder = Sandbox(Limits()), Path(sys.argv[2])
if sys.argv[1] == "building":
    sandbox.run_build([sys.executable, "bot.py"], folder)
else:
    asyncio.run(main(sandbox, folder))
"""


@pytest.mark.parametrize("doing", ["pausing", "building"])
def test_nothing_outlives_a_killed_referee(tmp_path, doing):
    """A build has no warden, so it shows that the kernel alone does this."""
    folder = bot_folder(tmp_path / "bot", RESTLESS).folder
    command = [sys.executable, "-c", REFEREE, doing, folder]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as referee:

        def bots():
            try:
                return [one for one in inside(referee.pid) if "bot.py" in one.cmdline()]
            except psutil.NoSuchProcess:
                return []

        try:
            wait_until(lambda: len(bots()) == 3 and (doing == "building" or all_stopped(bots())))
            everything = psutil.Process(referee.pid).children(recursive=True)
        finally:
            referee.kill()
    wait_until(lambda: all(map(is_gone, everything)))
