"""A bot uses no processor off its turn, and does not outlive the referee."""

import asyncio
import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from sedma_referee.launch.sandbox import Limits, Sandbox
from tests.launch.sandbox.sandboxing import bot_folder, inside, is_gone, starter, wait_for_output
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


GREEDY = """
    def spin():
        os.sched_setaffinity(0, range(os.cpu_count()))
        while time.monotonic() < until:
            time.sleep(0.02)
    until = time.monotonic() + 100
    for _ in range(20):
        if not os.fork():
            os.fork() and os._exit(0)  # An orphan.
            spin(), os._exit(0)
        os.wait()
    print("ready")
    while time.monotonic() < until:
        if threading.active_count() < 30:
            threading.Timer(0.05, os.sched_setaffinity, (0, range(os.cpu_count()))).start()
        time.sleep(0.001)
"""


def cores_of(process):
    found = set()
    for each in inside(process.popen.pid):
        for thread in each.threads():
            with contextlib.suppress(ProcessLookupError):
                found |= os.sched_getaffinity(thread.id)
    return found


def test_all_of_a_bots_threads_and_children_keep_to_the_cores_of_its_slot(tmp_path):
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        pytest.skip("it takes two cores")
    first, second = {cores[0]}, {cores[1]}
    sandbox = Sandbox(Limits(), groups=[frozenset(first), frozenset(second)])

    async def main():
        async with starter(sandbox) as start:
            greedy = start(bot_folder(tmp_path / "greedy", GREEDY))
            await wait_for_output(greedy, "ready")
            assert len(inside(greedy.popen.pid)) == 21
            assert cores_of(greedy) == first
            greedy.pause()
            rival = start(bot_folder(tmp_path / "rival", "print('ready'); time.sleep(100)"))
            await wait_for_output(rival, "ready")
            greedy.resume()
            assert (cores_of(rival), cores_of(greedy)) == (first, second)
            rival.pause()
            greedy.pause()
            greedy.resume()
            assert cores_of(greedy) == second

    asyncio.run(main())


REFEREE = """
import asyncio, sys
from pathlib import Path
from sedma_referee.launch.sandbox import Limits, Sandbox
from tests.launch.sandbox.sandboxing import program, starter, wait_for_output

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
    with subprocess.Popen(command, cwd=Path(__file__).parents[3]) as referee:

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
