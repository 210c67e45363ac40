"""What runs inside a Dask worker: fetching the bots, and watching their referee's process."""

from __future__ import annotations  # Or the pickled task would name PartReport.

import asyncio
import contextlib
import functools
import pickle
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Reschedule, get_worker
from distributed.core import Status

from .. import __version__
from ..arena import Bot
from ..bots.program import Program
from ..errors import SedmaError
from ..launch.sandbox import Limits, Sandbox
from .bot_cache import BotCache
from .messages import Order, PartReport
from .referee import DRAIN, GO_ON, referee
from .transfer import PortableBot

_caches: dict[Path, BotCache] = {}
_draining: dict[str, bool] = {}
"""Whether each running task, by its key, has been told to drain."""


def task_for(order: Order, key: str, topic: str) -> Callable[[], tuple[str, PartReport | str]]:
    """Make a task that gives the worker's address, and its report or else why it has none.

    It is pickled by value and names nothing of the referee's, so that the scheduler need not
    have the referee, and a worker with none, or with another version, can say so. The order is
    not an argument because Dask shows arguments in logs and on its dashboard.
    """
    pickled, version, module = pickle.dumps(order), __version__, __name__

    def play_pairing() -> tuple[str, PartReport | str]:
        from importlib import import_module

        address = import_module("distributed").get_worker().address
        try:
            found = import_module("sedma_referee").__version__
            if found != version:
                return address, f"it has version {found} of the referee, not {version}"
            play = import_module(module).play
        except ImportError as error:
            return address, f"the referee is not installed there ({error})"
        return address, play(pickled, key, topic)

    return play_pairing


def play(pickled: bytes, key: str, topic: str) -> PartReport:
    """Refuse for a lasting cause, such as a full disk. Raise anything else, for Dask to retry."""
    _draining[key] = False
    try:
        with contextlib.ExitStack() as in_use:
            return _Task(key, topic, in_use).play(pickle.loads(pickled))
    except Reschedule:
        raise
    except OSError as error:
        _cache(get_worker()).clear()  # That may make room for the next part.
        return PartReport(refusal=str(error))
    except Exception as error:
        cause = str(error) if isinstance(error, SedmaError) else repr(error)
    finally:
        _draining.pop(key, None)
    # A plain one: the coordinator never hears of an exception that Dask fails to pickle.
    raise RuntimeError(f"on {get_worker().address}, {cause}")


def drain(key: str) -> None:
    if key in _draining:
        _draining[key] = True


async def clear(dask_worker: Any) -> None:
    await asyncio.to_thread(_cache(dask_worker).clear)


def receive(name: str, chunk: bytes | None, dask_worker: Any) -> None:
    """Take the next piece of an archive that a task has asked for. None comes after the last."""
    path = _folder(dask_worker) / name
    if chunk is None:
        path.rename(path.with_suffix(".whole"))
        return
    with path.open("r+b") as file:  # It is gone if the task has been given up.
        file.seek(0, 2)
        file.write(chunk)


@functools.cache
def _test_sandbox(limits: Limits) -> None:
    """The cache keeps no failure, so the test is repeated until it has passed once."""
    Sandbox(limits).self_test()


def _folder(worker: Any) -> Path:
    return Path(worker.local_directory).resolve() / "sedma"


def _cache(worker: Any) -> BotCache:
    new = BotCache(_folder(worker))
    if (cache := _caches.setdefault(_folder(worker), new)) is new:
        threading.Thread(target=cache.keep_removing_expired, daemon=True).start()
    return cache


def _without_paths(report: PartReport, lineup: Iterable[Bot]) -> PartReport:
    """Replace the worker's path of each hosted bot with `.`, as its entrant knows the folder."""
    folders = [bytes(bot.program.folder) for bot in lineup if bot.program and bot.mode.is_hosted]
    files = report.files
    for folder in folders:
        files = {name: text.replace(folder, b".") for name, text in files.items()}
    return replace(report, files=files)


class _Task:
    def __init__(self, key: str, topic: str, in_use: contextlib.ExitStack) -> None:
        self._key, self._topic, self._in_use = key, topic, in_use
        self._worker: Any = get_worker()
        self._folder = _folder(self._worker)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def play(self, order: Order) -> PartReport:
        self._tell("began")
        try:
            if order.limits is not None:
                _test_sandbox(order.limits)
            programs = {
                name: self._program(portable) for name, portable in order.portable_bots.items()
            }
        except SedmaError as error:
            return PartReport(refusal=str(error))
        lineup = tuple(replace(bot, program=programs[bot.name]) for bot in order.job.lineup)
        order = replace(order, job=replace(order.job, lineup=lineup), portable_bots={})
        return _without_paths(referee(order, self._folder, self._heartbeat), lineup)

    def _tell(self, action: str, **details: str) -> None:
        who = {"key": self._key, "worker": self._worker.address, "worker_id": self._worker.id}
        self._worker.log_event(self._topic, {"action": action, **who, **details})

    def _heartbeat(self) -> bytes:
        """Dask cannot interrupt a thread, so the thread looks whether it is still wanted."""
        state = self._worker.state.tasks.get(self._key)
        is_closing = self._worker.status in (Status.closing, Status.closed, Status.failed)
        if is_closing or state is None or state.state == "cancelled":
            raise Reschedule
        return DRAIN if _draining.get(self._key) else GO_ON

    def _program(self, portable: PortableBot) -> Program:
        if not portable.hash:
            return portable.program_at(self._folder / "built-in")
        files = _cache(self._worker).use(portable.hash, functools.partial(self._fetch, portable))
        return portable.program_at(self._in_use.enter_context(files))

    def _fetch(self, portable: PortableBot, root: Path) -> None:
        arriving = self._folder / f"{self._key}-{portable.hash}.arriving"
        whole = arriving.with_suffix(".whole")
        try:
            arriving.write_bytes(b"")
            self._tell("wants", hash=portable.hash, name=arriving.name)
            while not whole.exists():
                self._heartbeat()
                time.sleep(0.02)
            portable.unpack(whole, root)
        finally:
            for path in (arriving, whole):
                with contextlib.suppress(OSError):
                    path.unlink()
