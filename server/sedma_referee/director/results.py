"""Getting results onto the disk: many to a transaction, and for an SPRT in scheduled order."""

from __future__ import annotations

import asyncio
import copy
import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from time import monotonic

from sedma.v1.records_pb2 import MatchRecord

from ..arena import Result
from ..arena.launched_player import COULD_NOT_START
from ..bots.changes import FileWatch
from ..errors import SedmaError
from ..ratings import AnySprt
from ..records import outcome
from ..store import Connection, Database, matches, pairings, tournaments
from ..store.matches import NewMatch
from ..store.pairings import PairingRow
from .pace import Forecast
from .tournament import Tournament

_GATHER_S = 0.05
"""The least time between two transactions. Nobody's clock waits for one."""
_FORECAST_EVERY_S = 1.0
_FORECAST_PAIRINGS = 1000
"""How many waiting pairings a forecast looks at. It is made on the event loop."""


def new_matches(results: Sequence[Result]) -> list[NewMatch]:
    return [new_match(each.record, each.leg, each.think_us) for each in results]


def new_match(record: MatchRecord, leg: int, think_us: Sequence[Sequence[int]]) -> NewMatch:
    spreads = [Counter(map(int.bit_length, times)) for times in think_us]
    return NewMatch(record, leg, outcome(record, think_us), spreads)


@dataclass
class _Batch:
    labels: dict[int, dict[int, list[NewMatch]]] = field(default_factory=lambda: defaultdict(dict))
    """The legs of each label, by its pairing and its number."""
    closed: set[int] = field(default_factory=set)
    stored: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def matches(self) -> dict[int, int]:
        return {seq: sum(map(len, labels.values())) for seq, labels in self.labels.items()}

    @property
    def entrants(self) -> set[str]:
        firsts = (next(iter(labels.values()))[0] for labels in self.labels.values())
        return {name for match in firsts for name in match.record.seats}


class ResultWriter:
    """It commits a tournament's results, and none after a failure, so that there are no gaps."""

    def __init__(
        self,
        database: Database,
        tournament: str,
        on_stored: Callable[[], None],
        watch: FileWatch | None = None,
    ) -> None:
        self.failure: Exception | None = None
        self._database = database
        self._tournament = tournament
        self._on_stored = on_stored
        self._watch = watch
        self._batch = _Batch()
        self._writer: asyncio.Task[None] | None = None
        self._counted_to = monotonic()
        self._forecast_at = self._counted_to
        self.forecast = Forecast(self._counted_to)

    async def commit(self, pairing: int, number: int, results: Sequence[Result]) -> None:
        await self.add(pairing, number, new_matches(results)).wait()
        if self.failure is not None:
            raise self.failure

    def add(
        self, pairing: int, number: int, legs: list[NewMatch], *, closes: bool = False
    ) -> asyncio.Event:
        """Return an event that is set when the legs are on disk, or `failure` says why not."""
        self._batch.labels[pairing][number] = legs
        if closes:
            self._batch.closed.add(pairing)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_batches())
        return self._batch.stored

    async def flush(self) -> None:
        """Wait until all that has been added is stored."""
        if self._writer is not None:
            await asyncio.shield(self._writer)

    async def store_pace(
        self, tournament: Tournament, waiting: Iterable[PairingRow], *, is_last: bool = False
    ) -> None:
        """Keep the time left true for all who read the store, also while no result comes."""
        now_s, row = monotonic(), tournament.row
        is_due = is_last or now_s - self._forecast_at >= _FORECAST_EVERY_S
        if (
            not is_due
            or row.has_ended
            or tournament.event.format.is_endless
            or tournament.event.sprt
        ):
            return
        self._forecast_at = now_s
        left = await asyncio.to_thread(lambda: tournament.matches_left)
        played = (each.played for each in islice(waiting, _FORECAST_PAIRINGS))
        pace_s = self.forecast.match_seconds(played, left, now_s) or 0.0
        if not math.isclose(pace_s, row.pace_s, rel_tol=0.02):
            await self._database.write(tournaments.update, row.seq, pace_s=pace_s)

    async def _write_batches(self) -> None:
        while self._batch.labels:
            batch, self._batch = self._batch, _Batch()
            began, self._counted_to = self._counted_to, monotonic()
            self.forecast.count(batch.matches, self._counted_to)
            try:
                if self.failure is None:
                    await self._database.write(self._store, batch, self._counted_to - began)
            except Exception as error:
                self.failure = error
            batch.stored.set()
            self._on_stored()
            await asyncio.sleep(_GATHER_S)

    def _store(self, connection: Connection, batch: _Batch, seconds: float) -> None:
        row = tournaments.get(connection, self._tournament)
        if row.has_ended:
            return  # It was cancelled, and its secret is out.
        if self._watch is not None:
            # These matches are over, so a change that could have reached them is on disk by now.
            self._watch.require_unchanged(batch.entrants)
        for pairing, labels in batch.labels.items():
            # A ruling counts from its own commit, though the director hears of it a moment later.
            if not pairings.get(connection, pairing).is_ruled_out(row):
                matches.add(connection, pairing, labels, closes=pairing in batch.closed)
        tournaments.update(connection, row.seq, seconds=row.seconds + seconds)


class NoVerdictError(SedmaError):
    """A bot of an SPRT could not start, which says nothing of its strength."""


class SequentialTest:
    """Lets results through in scheduled order, up to the very one that gives the verdict.

    Short matches finish first, and lopsided ones are short, so the order of finishing is biased.
    """

    def __init__(
        self, results: ResultWriter, row: PairingRow, sprt: AnySprt, numbers: Iterable[int]
    ) -> None:
        self._results, self._pairing, self._sprt = results, row.seq, sprt
        self._tally = copy.deepcopy(row.played.tally)
        self._due = deque(numbers)
        self._early: dict[int, tuple[list[NewMatch], asyncio.Future[asyncio.Event]]] = {}

    async def commit(self, number: int, results: Sequence[Result]) -> None:
        """After the verdict this never returns: the director gives the pairing up."""
        for record in (result.record for result in results):
            for fault in record.faults:
                name = record.seats[fault.seat]
                if fault.explanation.startswith(f"{name} {COULD_NOT_START}"):
                    cause = fault.explanation.removeprefix(name).partition(": ")[2].rstrip(".")
                    raise NoVerdictError(
                        f"the SPRT has no verdict, because {name} {COULD_NOT_START}: {cause}"
                    )
        passed = asyncio.get_running_loop().create_future()
        self._early[number] = new_matches(results), passed
        while self._due and self._due[0] in self._early:
            self._let_through(self._due.popleft())
        await (await asyncio.shield(passed)).wait()

    def _let_through(self, number: int) -> None:
        legs, passed = self._early.pop(number)
        self._tally.add([match.outcome for match in legs])
        is_decided = self._sprt.decide(self._sprt.fit(self._tally)) != "undecided"
        if is_decided:
            self._due.clear()
        passed.set_result(self._results.add(self._pairing, number, legs, closes=is_decided))
