"""Receiving an upload, and removing the files that no version needs any more."""

import asyncio
import errno
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO

from sedma.v1.submissions_pb2 import SubmitRequest

from ..bots.archives import MB, ArchiveLimits
from ..errors import BusyError, ConflictError, InputError, SedmaError
from ..launch.sandbox import Limits
from ..logs import log
from ..store import Connection, Database, submissions
from ..store.submissions import WAITING, SubmissionState, Version
from ..text import timestamp
from . import deadlines, disk, quota
from .build_queue import BuildQueue

MOST_WAITING = 3
"""An entrant may have this many uploads being received, queued or checked."""
LONGEST_SILENCE_S = 60


class UploadReceiver:
    def __init__(self, database: Database, build_queue: BuildQueue, limits: Limits) -> None:
        self._database, self._limits = database, limits
        self._files, self._build_queue = build_queue.files, build_queue
        self._arriving: Counter[str] = Counter()
        self.lock = asyncio.Lock()
        """This numbers versions in the order of receipt, and keeps clean-up off a new one."""
        self.unnumbered: Counter[str] = Counter()
        """How many uploads each entrant has that are received, and not yet in the store."""

    async def receive(self, entrant: str, requests: AsyncIterator[SubmitRequest]) -> Version:
        self._arriving[entrant] += 1
        try:
            await self._database.read(_admit, entrant, self._arriving[entrant])
            with self._files.scratch() as scratch, Path(scratch, "archive").open("w+b") as file:
                await self._read(requests, file)
                return await self._accept(entrant, file, timestamp())
        except (InputError, BusyError):
            raise
        except (OSError, SedmaError) as error:
            is_no_space = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
            if not (is_no_space or disk.is_full(self._database.folder)):
                raise
            log.error(f"an upload was refused: {disk.DiskFullError()}", entrant=entrant)
            raise BusyError(
                "the server's disk is full, so it could not keep the upload. Tell the organiser, "
                "who can extend your deadline, and submit again when there is room"
            ) from None
        finally:
            self._arriving[entrant] -= 1

    async def remove_old(self, entrant: str) -> None:
        try:
            async with self.lock:
                await self._make_room(entrant, 0)
        except (SedmaError, OSError) as error:
            log.error(f"cannot remove old uploads: {error}")

    async def _read(self, requests: AsyncIterator[SubmitRequest], file: IO[bytes]) -> None:
        loop, most = asyncio.get_running_loop(), self._limits.upload_mb
        try:
            async with asyncio.timeout(LONGEST_SILENCE_S) as timeout:
                async for request in requests:
                    if not request.chunk:
                        continue
                    if file.tell() + len(request.chunk) > most * MB:
                        raise InputError(f"the archive is larger than {most:,} MB")
                    await asyncio.to_thread(file.write, request.chunk)
                    timeout.reschedule(loop.time() + LONGEST_SILENCE_S)
        except TimeoutError:
            raise InputError(f"nothing of the upload came for {LONGEST_SILENCE_S} s") from None

    async def _accept(self, entrant: str, file: IO[bytes], received_at: str) -> Version:
        limits = ArchiveLimits(self._limits.upload_unpacked_mb, self._limits.upload_files)
        size = file.tell()
        self.unnumbered[entrant] += 1
        try:
            async with self.lock:
                await self._database.read(deadlines.require_open, entrant, received_at)
                contents = await asyncio.to_thread(self._files.inspect, file, limits)
                if not await self._make_room(entrant, size):
                    raise ConflictError(
                        "with the versions that play, or have played in a tournament, this one "
                        f"would be over your {self._limits.stored_mb:,} MB; ask the organiser"
                    )
                size = await asyncio.to_thread(self._files.add_archive, file, contents.digest)
                return await self._database.write(
                    submissions.add,
                    entrant,
                    digest=contents.digest,
                    received_at=received_at,
                    files=contents.files,
                    archive_bytes=size,
                )
        finally:
            self.unnumbered[entrant] -= 1

    async def _make_room(self, entrant: str, new_bytes: int) -> bool:
        most, in_use = self._limits.stored_mb * MB, self._build_queue.in_use()
        fits = await self._database.write(quota.make_room, entrant, most, new_bytes, in_use)
        kept = await self._database.read(submissions.kept_digests)
        builds = {digest for digest, state in kept if state != SubmissionState.FAILED}
        builds |= self._build_queue.in_use()
        archives = {digest for digest, _ in kept}
        await asyncio.to_thread(self._files.remove_unused, archives, builds)
        return fits


def _admit(connection: Connection, entrant: str, arriving: int) -> None:
    deadlines.require_open(connection, entrant, timestamp())
    waiting = sum(row.state in WAITING for row in submissions.kept(connection, entrant))
    if waiting + arriving > MOST_WAITING:
        raise BusyError(f"{MOST_WAITING} of your uploads are waiting; let one be checked first")
