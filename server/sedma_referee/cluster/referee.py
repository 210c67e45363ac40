"""The process that referees one order, so that nothing of Dask's shares a GIL with the clocks.

Its standard input brings the order and then heartbeats. When they stop, because the worker has
died or is frozen, this process exits, and its warden ends the bots.
"""

import asyncio
import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..arena import Arena, Result
from ..arena.event_loop import run_loop
from ..errors import SedmaError
from ..launch.cores import claim, core_groups
from ..launch.sandbox import Sandbox
from ..logs import configure_logs
from ..text import describe_status, last_line
from .messages import Order, PartReport, PlayedMatch

GO_ON, DRAIN = b".", b"d"
HEARTBEAT_S = 0.2
_MISSED_HEARTBEATS = 100
_MOST_SAVED_TURNS = 64


def referee(order: Order, parent: Path, heartbeat: Callable[[], bytes]) -> PartReport:
    """Play `order`, and block. `heartbeat` is called again and again, and raises to give up."""
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as scratch:
        logs, report, errors = (Path(scratch, name) for name in ("logs", "report", "errors"))
        order = replace(order, job=replace(order.job, logs=logs), hidden=(*order.hidden, parent))
        status = _run(order, report, errors, heartbeat)
        if status:
            cause = last_line(errors.read_bytes())
            raise SedmaError(f"the referee's process {describe_status(status)}. {cause}")
        played: PartReport = pickle.loads(report.read_bytes())
        return replace(played, files=_files(logs))


def _run(order: Order, report: Path, errors: Path, heartbeat: Callable[[], bytes]) -> int:
    with errors.open("wb") as file:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, report],
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=file,
            env={**os.environ, "GRPC_ENABLE_FORK_SUPPORT": "0", "GRPC_VERBOSITY": "NONE"},
            start_new_session=True,
        )
    assert process.stdin is not None
    try:
        message = pickle.dumps(order)
        with contextlib.suppress(BrokenPipeError), process.stdin as pipe:
            while process.returncode is None:
                pipe.write(message)
                pipe.flush()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(HEARTBEAT_S)
                message = heartbeat()
        return process.wait()
    finally:
        process.kill()
        process.wait()


def _files(logs: Path) -> dict[str, bytes]:
    paths = [*logs.glob("*/seat?.log"), *sorted(logs.glob("*/*.json"))[:_MOST_SAVED_TURNS]]
    return {path.relative_to(logs).as_posix(): path.read_bytes() for path in paths}


@contextlib.asynccontextmanager
async def _own_sandbox(order: Order) -> AsyncIterator[Sandbox | None]:
    """Wait for cores that no other referee on this machine has, if the order needs a sandbox."""
    if order.limits is None:
        yield None
        return
    while True:
        for cores in core_groups(order.limits.cores):
            if claimed := claim(cores):
                with claimed:
                    yield Sandbox(order.limits, order.hidden, [cores])
                return
        await asyncio.sleep(HEARTBEAT_S)


async def _play(order: Order) -> PartReport:
    labels: dict[int, list[PlayedMatch]] = {}
    draining, loop = asyncio.Event(), asyncio.get_running_loop()

    async def keep(number: int, results: Sequence[Result]) -> None:
        labels[number] = [
            (each.record.SerializeToString(), list(map(list, each.think_us))) for each in results
        ]
        # Judged only here, so that every order gets something done.
        if loop.time() > deadline:
            draining.set()

    _follow_heartbeats(lambda: loop.call_soon_threadsafe(draining.set))
    try:
        async with _own_sandbox(order) as sandbox, Arena(1, sandbox=sandbox) as arena:
            deadline = loop.time() + order.seconds
            failures = await arena.play(order.job, keep, draining)
    except SedmaError as error:
        return PartReport(refusal=str(error))
    return PartReport(labels, failures=failures)


def _follow_heartbeats(drain: Callable[[], object]) -> None:
    missed = 0

    def listen() -> None:
        nonlocal missed
        while beats := os.read(sys.stdin.fileno(), 4096):
            missed = 0
            if DRAIN in beats:
                with contextlib.suppress(RuntimeError):  # The loop has closed.
                    drain()
        os._exit(1)

    def count() -> None:
        # Counted, not timed: a pause of the whole machine is not the worker's silence.
        nonlocal missed
        while missed < _MISSED_HEARTBEATS:
            time.sleep(HEARTBEAT_S)
            missed += 1
        print("Its worker had stopped answering", file=sys.stderr, flush=True)
        os._exit(1)

    for work in (listen, count):
        threading.Thread(target=work, daemon=True).start()


def _main(report: Path) -> None:
    order = pickle.load(sys.stdin.buffer)
    configure_logs("error")
    report.write_bytes(pickle.dumps(run_loop(_play(order))))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
