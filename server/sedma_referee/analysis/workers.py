"""The processes in which deals are analysed."""

import contextlib
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


@contextlib.contextmanager
def worker_pool(size: int, *, only_when_idle: bool = False) -> Iterator[ProcessPoolExecutor]:
    """Workers start when they are first needed, and end with the block or with this process."""
    # A fork would copy the threads of gRPC and the store in whatever state they were.
    context = multiprocessing.get_context("spawn")
    watched, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(size, context, _start_worker, (watched, only_when_idle))
    # `held` closes first, so that the pool does not wait for work that nobody wants.
    with watched, pool, held:
        yield pool


def _start_worker(watched: multiprocessing.connection.Connection, only_when_idle: bool) -> None:
    def exit_when_closed() -> None:
        multiprocessing.connection.wait([watched])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_closed, daemon=True).start()
    if only_when_idle:
        _take_lowest_priority()


def _take_lowest_priority() -> None:
    if sys.platform == "linux":
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        # A kernel with autogroups shares a core among sessions first, and each bot has its own.
        os.setsid()
        with contextlib.suppress(OSError):
            Path("/proc/self/autogroup").write_text("19", encoding="ascii")
    else:
        import psutil

        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 19)
