"""Running a command while measuring it, and taking medians of interleaved runs."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support import SEDMA, environment


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: str
    cpu_s: float
    """The processor time of the command, and of all the processes that it waited for."""


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="sedma-bench-") as folder:
        yield Path(folder)


def sedma_of(python):
    return [str(python), *SEDMA[1:]]


def children_cpu_s():
    times = os.times()
    return times.children_user + times.children_system


def measure(*arguments, cwd, python=sys.executable):
    """A whole `sedma` command. The memory is that of the referee's own process."""
    cpu_before_s = children_cpu_s()
    began, peak, over = time.perf_counter(), [0], threading.Event()
    process = subprocess.Popen(
        [*sedma_of(python), *map(str, arguments)],
        cwd=cwd,
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )

    def watch():
        with contextlib.suppress(psutil.Error):
            watched = psutil.Process(process.pid)
            while not over.wait(0.05):
                peak[0] = max(peak[0], watched.memory_info().rss)

    threading.Thread(target=watch).start()
    output, errors = process.communicate()
    seconds = time.perf_counter() - began
    over.set()
    assert process.returncode == 0, errors
    return Run(seconds, peak[0] / 1e6, output, children_cpu_s() - cpu_before_s)


def medians(rounds, *measurements):
    """Takes each in turn, `rounds` times over, so that a noisy spell falls on all alike."""
    results = [[measurement() for measurement in measurements] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]
