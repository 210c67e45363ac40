"""Removing the logs, practices and builds that a server has kept for as long as it was told to."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

from ..director.log_folders import remove_logs, tournament_logs
from ..errors import InputError, SedmaError
from ..logs import log
from ..store import Connection, Database, matches, submissions, tournaments
from ..store.tournaments import Kind, TournamentRow
from ..submissions.build_queue import BuildQueue
from ..text import count, timestamp

PRUNE_EVERY_S = 3600


@dataclass(frozen=True)
class Retention:
    """How many days each kind of thing is kept. None stands for ever."""

    logs: int | None = 180
    builds: int | None = 7
    practices: int | None = None
    """They are results, which are removed only if the organiser asks."""


def retention_from(flags: Iterable[str]) -> Retention:
    days = asdict(Retention())
    for flag in flags:
        name, _, value = (part.strip() for part in flag.lower().partition("="))
        found = re.fullmatch(r"([0-9]{1,5}) ?(?:d|days?)?|forever", value)
        if name not in days or not found:
            raise InputError(
                f"--keep must be one of {', '.join(days)}, with a number of days or forever, "
                f"as in logs=30, not {flag!r}"
            )
        days[name] = int(found[1]) if found[1] else None
    return Retention(**days)


class Pruner:
    """What local commands stored in the same data folder is left alone."""

    def __init__(self, database: Database, builds: BuildQueue, retention: Retention) -> None:
        self._database, self._builds, self._retention = database, builds, retention

    async def keep_pruning(self) -> None:
        """The first wait lets an organiser who has upgraded, or mistyped --keep, think again."""
        while True:
            try:
                now = datetime.now(UTC)
                await self._announce(now + timedelta(seconds=PRUNE_EVERY_S))
            except (SedmaError, OSError) as error:
                log.error(f"cannot tell what is past its retention: {error}")
            await asyncio.sleep(PRUNE_EVERY_S)
            try:
                await self.prune(datetime.now(UTC))
            except (SedmaError, OSError) as error:
                log.error(f"cannot remove what is past its retention: {error}")

    async def prune(self, now: datetime) -> None:
        for row in await self._database.read(self._old_practices, now):
            await self._database.write(self._delete_practice, row)
        for row in await self._database.read(self._with_old_logs, now):
            await asyncio.to_thread(remove_logs, self._database.folder, row.id)
            log.info("old logs were removed", tournament=row.id)
        needed = await self._database.read(submissions.needed_builds)
        days = self._retention.builds
        await self._builds.remove_idle(needed, now, None if days is None else timedelta(days))

    async def _announce(self, then: datetime) -> None:
        if logs := await self._database.read(self._with_old_logs, then):
            what = f"the logs of {count(len(logs), 'tournament')}"
            log.info(f"in an hour {what} will be removed; --keep logs=forever keeps them")
        if practices := await self._database.read(self._old_practices, then):
            what = count(len(practices), "practice")
            log.info(f"in an hour {what} will be deleted, as --keep practices asks")

    def _with_old_logs(self, connection: Connection, now: datetime) -> list[TournamentRow]:
        rows = _ended(connection, [Kind.SERVED, Kind.PRACTICE], now, self._retention.logs)
        return [row for row in rows if tournament_logs(self._database.folder, row.id).exists()]

    def _old_practices(self, connection: Connection, now: datetime) -> list[TournamentRow]:
        old = _ended(connection, [Kind.PRACTICE], now, self._retention.practices)
        # Keeping the newest means that no id, and no stream's resume token, is given out twice.
        spared = {id_ for _, _, id_ in tournaments.practices_by_owner(connection, None)}
        last_played = matches.tournament_of_last(connection)
        return [row for row in old if row.id not in spared and row.seq != last_played]

    def _delete_practice(self, connection: Connection, row: TournamentRow) -> None:
        # It may have been deleted, or reopened by a ruling, since it was read.
        if row in tournaments.latest(connection, before=row.seq + 1, limit=1):
            tournaments.delete(connection, row.seq)
            remove_logs(self._database.folder, row.id)


def _ended(
    connection: Connection, kinds: list[Kind], now: datetime, days: int | None
) -> list[TournamentRow]:
    if days is None:
        return []
    rows = tournaments.latest(connection, kinds=kinds, ended_by=timestamp(now - timedelta(days)))
    return [row for row in rows if not row.damage]
