"""Analysing records: many on all cores for a command, or a deal at a time for the pages."""

import contextlib
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

from cachetools import LRUCache

from sedma.v1.records_pb2 import MatchRecord

from ..analysis.deals import DealAnalysis, JudgedMove, PlayedDeal, analyse_deal, judge_deal
from ..analysis.workers import worker_pool
from ..errors import InputError, SedmaError
from ..launch.cores import machine_cores
from ..logs import log
from ..records import require_verified
from ..text import clean_name
from .access import Caller

MAX_WAITING_DEALS = 8
_KEPT_DEALS = 1024
# Windows cannot wait for more processes than this at once.
_MAX_WORKERS = 60


def with_entrant(records: Sequence[MatchRecord], name: str) -> tuple[str, list[MatchRecord]]:
    """Return the name as the records spell it, and the matches in which that entrant played."""
    names = sorted({seat for record in records for seat in record.seats})
    alike = [each for each in names if each.casefold() == clean_name(name).casefold()]
    if name not in names:
        if len(alike) != 1:
            known = ", ".join(names[:20]) + (", …" if names[20:] else "")
            raise InputError(f"{name!r} did not play there; the entrants are {known}")
        name = alike[0]
    return name, [record for record in records if name in record.seats]


def judge_records(
    records: Sequence[MatchRecord], entrant: str = ""
) -> Generator[tuple[MatchRecord, int, list[JudgedMove]]]:
    """Yield the judged moves of each deal, in order. With `entrant`, only its moves are judged."""
    for record in records:
        require_verified(record)
    size = min(len(machine_cores()), _MAX_WORKERS)
    begun: deque[tuple[MatchRecord, int, Future[list[JudgedMove]]]] = deque()

    def finished(leaving: int) -> Iterator[tuple[MatchRecord, int, list[JudgedMove]]]:
        while len(begun) > leaving:
            record, number, future = begun.popleft()
            yield record, number, future.result()

    try:
        with worker_pool(size) as pool:
            for record in records:
                seats = [seat for seat, name in enumerate(record.seats) if entrant in ("", name)]
                for number in range(len(record.deals)):
                    future = pool.submit(judge_deal, PlayedDeal.of(record, number), seats)
                    begun.append((record, number, future))
                    yield from finished(leaving=4 * size)
            yield from finished(leaving=0)
    except BrokenExecutor:
        raise SedmaError("a process of the analysis was killed; is memory short?") from None


class AnalysisQueue:
    """One worker analyses the deals that viewers ask for, and the latest results are kept.

    This checks no access, so give it only a record that the caller was given.
    """

    def __init__(self, *, only_when_idle: bool = True) -> None:
        self._only_when_idle = only_when_idle
        self._lock = threading.Lock()
        self._open = contextlib.ExitStack()
        self._pool: ProcessPoolExecutor | None = None
        self._deals: LRUCache[PlayedDeal, Future[DealAnalysis]] = LRUCache(_KEPT_DEALS)
        self._waiting: dict[Caller, Future[DealAnalysis]] = {}

    def poll(self, caller: Caller, record: MatchRecord, number: int) -> DealAnalysis | None:
        """Return the deal's analysis if it is ready, and otherwise begin it if there is room.

        A caller has one deal waiting at most, so a crowd without tokens keeps nobody else out.
        """
        deal = PlayedDeal.of(record, number)
        with self._lock:
            future = self._deals.get(deal)
            if future and future.done() and not isinstance(future.exception(), BrokenExecutor):
                return future.result()
            self._waiting = {who: each for who, each in self._waiting.items() if not each.done()}
            has_room = caller not in self._waiting and len(self._waiting) < MAX_WAITING_DEALS
            if has_room and (future is None or future.done()):
                require_verified(record)
                self._deals[deal] = self._waiting[caller] = self._submit(deal)
        return None

    def _submit(self, deal: PlayedDeal) -> Future[DealAnalysis]:
        if self._pool:
            with contextlib.suppress(BrokenExecutor):
                return self._pool.submit(analyse_deal, deal)
            log.warning("the process that analyses replays has died, so another is started")
        self._open.close()
        self._pool = self._open.enter_context(worker_pool(1, only_when_idle=self._only_when_idle))
        return self._pool.submit(analyse_deal, deal)

    def close(self) -> None:
        with self._lock:
            self._open.close()
