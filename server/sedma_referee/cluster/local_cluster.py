"""`local:N`: a process that keeps a scheduler and its workers on loopback, until its input ends.

Its input ends however the coordinator exits, so nothing outlives the coordinator.
"""

import asyncio
import contextlib
import logging
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from ..errors import SedmaError
from ..launch.cores import children_on, machine_cores
from ..text import describe_status, last_line

_LOOPBACK: dict[str, Any] = {"host": "127.0.0.1", "protocol": "tcp"}
_ANY_PORT = "127.0.0.1:0"
_EXIT_S = 5
# Dask always listens for HTTP, and would serve its logs and a proxy there.
_DEFAULTS = {
    "scheduler": {"worker-ttl": "20s", "http": {"routes": []}},
    "worker": {"http": {"routes": []}, "profile": {"enabled": False}},
}


class LocalCluster:
    """The process removes `scratch` if the coordinator dies."""

    def __init__(self, workers: int, scratch: Path) -> None:
        self._errors = scratch / "dask.log"
        with self._errors.open("wb") as errors, children_on(machine_cores()):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(workers), scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
        self._address, self._reading = "", threading.Lock()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def address(self) -> str:
        """Wait until the workers have started, and return the scheduler's address."""
        assert self._process.stdout is not None
        with self._reading:
            self._address = self._address or self._process.stdout.readline().decode().strip()
        if not self._address:
            ending = describe_status(self._process.wait())
            raise SedmaError(f"the local cluster {ending}: {last_line(self._errors.read_bytes())}")
        return self._address

    def close(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(4 * _EXIT_S)
        self._process.kill()
        self._process.wait()


async def _run_cluster(workers: int, scratch: Path) -> None:
    import dask.config
    from distributed import Nanny, Scheduler

    dask.config.update_defaults({"distributed": _DEFAULTS, "temporary-directory": str(scratch)})
    logging.getLogger("distributed").setLevel(logging.WARNING)
    scheduler = await Scheduler(port=0, dashboard=False, dashboard_address=_ANY_PORT, **_LOOPBACK)

    def new_nanny(number: int) -> Nanny:
        return Nanny(
            scheduler.address,
            nthreads=1,
            memory_limit=0,
            local_directory=str(scratch / f"worker-{number}"),
            dashboard_address=_ANY_PORT,
            silence_logs=logging.WARNING,
            **_LOOPBACK,
        )

    async def keep_worker(number: int, nanny: Any) -> None:
        # A nanny replaces a worker that dies, but ends with one that the scheduler has given up.
        while True:
            await nanny.finished()
            nanny = await new_nanny(number)

    nannies = await asyncio.gather(*map(new_nanny, range(1, workers + 1)))
    print(scheduler.address, flush=True)
    await asyncio.gather(*(keep_worker(number, each) for number, each in enumerate(nannies, 1)))


def _end_descendants() -> None:
    """Kill the workers, and give their referees time to exit and have their bots ended."""
    import psutil

    below = psutil.Process().children(recursive=True)
    for process in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            # It removes the nannies' semaphores from the system, once they have all gone.
            if "resource_tracker" in " ".join(process.cmdline()):
                below.remove(process)
            else:
                process.kill()
    for process in psutil.wait_procs(below, _EXIT_S)[1]:
        with contextlib.suppress(psutil.Error):
            process.kill()


async def _main(workers: int, scratch: Path) -> None:
    cluster = asyncio.create_task(_run_cluster(workers, scratch))
    orphaned = asyncio.create_task(asyncio.to_thread(os.read, sys.stdin.fileno(), 1))
    await asyncio.wait([cluster, orphaned], return_when=asyncio.FIRST_COMPLETED)
    # The loop never runs again, so no nanny replaces its worker.
    _end_descendants()
    if orphaned.done():
        shutil.rmtree(scratch, ignore_errors=True)
    else:
        print(repr(cluster.exception()), file=sys.stderr, flush=True)
    os._exit(0 if orphaned.done() else 1)


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1]), Path(sys.argv[2])))
