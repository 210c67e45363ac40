"""Small bots of our own, and two ways to run them in a sandbox."""

import asyncio
import contextlib
import itertools
import socket
import textwrap

import psutil
import pytest

from sedma import Clock, Rules
from sedma_referee.arena import Arena, Bot, Job
from sedma_referee.bots.arguments import parse_bot
from sedma_referee.events.mode import Mode
from sedma_referee.launch.output import OutputLog
from sedma_referee.launch.processes import Launcher
from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError
from tests.support import PATIENCE_S, wait_until

PRELUDE = """
import ctypes, errno, fcntl, os, signal, socket, subprocess, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)

def attempt(action, *arguments):
    try:
        return "ok" if action(*arguments) != -1 else errno.errorcode[ctypes.get_errno()]
    except OSError as error:
        return errno.errorcode[error.errno]
"""


def require_sandbox():
    try:
        Sandbox(Limits()).self_test()
    except SandboxError as error:
        pytest.skip(str(error))


def refusing_bwrap(folder):
    """A new folder with a bwrap that fails as the real one does without user namespaces."""
    bwrap = folder / "refusing" / "bwrap"
    bwrap.parent.mkdir()
    bwrap.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1")
    bwrap.chmod(0o755)
    return bwrap.parent


def bot_folder(folder, code, manifest='run = "python bot.py"'):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bot.toml").write_text(manifest)
    (folder / "bot.py").write_text(PRELUDE + textwrap.dedent(code))
    return program(str(folder), folder)


def program(text, base):
    return parse_bot(text, base)[1]


def player(folder, on_turn):
    """A bot that runs the one line `on_turn` before each move."""
    code = f"""
        import sedma
        kept = []
        def choose(turn):
            {on_turn}
            return turn.playable[0] if turn.playable else sedma.STOP
        sedma.run(choose)
    """
    return bot_folder(folder, code)


@contextlib.asynccontextmanager
async def starter(sandbox):
    """Gives a function that starts a program, with a silent socket in the place of Play."""
    launcher = Launcher()
    path = launcher.scratch / "play"
    logs = (launcher.scratch / f"{number}.log" for number in itertools.count())
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path))
            listener.listen()
            yield lambda bot: sandbox.start(launcher, bot, path, "token", OutputLog(next(logs)))
    finally:
        launcher.close()


async def finish(process):
    async with asyncio.timeout(PATIENCE_S):
        await process.exited.wait()
        await process.drained.wait()
    return process


def run(sandbox, bot):
    async def main():
        async with starter(sandbox) as start:
            return await finish(start(bot))

    return asyncio.run(main())


def printed(sandbox, bot):
    process = run(sandbox, bot)
    assert process.ending() == "exited with status 0", process.output.last_lines()
    return process.output.last_lines().split()


async def wait_for_output(process, text):
    await asyncio.to_thread(
        wait_until, lambda: text in process.output.last_lines() or process.drained.is_set()
    )
    assert text in process.output.last_lines()


def inside(pid):
    """The Python processes below `pid`."""
    return [one for one in psutil.Process(pid).children(True) if one.name().startswith("python")]


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def play(sandbox, logs, first, second, matches=1, clock=None, concurrency=2):
    """The records of single matches between two hosted bots, ann and bob."""
    job = Job(
        tournament="t",
        pairing="1",
        prefix="1",
        lineup=(Bot("ann", Mode.HOSTED, first), Bot("bob", Mode.HOSTED, second)),
        numbers=range(0, 2 * matches, 2),
        duplicate=False,
        rules=Rules(players=2, target=1),
        clock=clock or Clock(move_time_ms=PATIENCE_S * 1000),
        secret=bytes(32),
        logs=logs,
        startup_ms=PATIENCE_S * 1000,
    )
    records = []

    async def commit(_number, results):
        records.extend(result.record for result in results)

    async def main():
        async with Arena(concurrency, sandbox=sandbox) as arena:
            await arena.play(job, commit, asyncio.Event())

    asyncio.run(main())
    return records
