"""Receiving an upload, and removing the files that no version needs any more."""

import asyncio
import contextlib
import errno
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from sedma.v1.submissions_pb2 import SubmitRequest

from ..bots.archives import MB, ArchiveLimits
from ..bots.upload_formats import standard_archive
from ..errors import BusyError, ConflictError, InputError, SedmaError
from ..launch.sandbox import Limits
from ..logs import log
from ..store import Connection, Database, accounts, submissions
from ..store.submissions import WAITING, SubmissionState, Version
from ..text import timestamp
from . import deadlines, disk, quota
from .build_queue import BuildQueue

MOST_WAITING = 3
"""An entrant may have this many uploads being received, queued or checked."""
LONGEST_SILENCE_S = 60


class Upload:
    """The messages of one Submit call. The first says whose upload it is."""

    def __init__(self, requests: AsyncIterator[SubmitRequest], arrived_at: str = "") -> None:
        self._requests = aiter(requests)
        self._first = b""
        self.entrant = self.file_name = ""
        self.arrived_at = arrived_at
        """When the last of it came. Nothing that the server does afterwards makes it late."""

    async def begin(self) -> Self:
        async with _silence_limit():
            first = await anext(self._requests, SubmitRequest())
        self._first, self.entrant, self.file_name = first.chunk, first.entrant, first.file_name
        return self

    async def save(self, path: Path, most_mb: int) -> None:
        with path.open("wb") as file:
            chunk = self._first
            while True:
                if file.tell() + len(chunk) > most_mb * MB:
                    raise InputError(f"the archive is larger than {most_mb:,} MB")
                await asyncio.to_thread(file.write, chunk)
                if not (chunk := await self._next_chunk()):
                    self.arrived_at = self.arrived_at or timestamp()
                    return

    async def _next_chunk(self) -> bytes:
        async with _silence_limit():
            async for request in self._requests:
                if request.chunk:
                    return request.chunk
        return b""


@contextlib.asynccontextmanager
async def _silence_limit() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(LONGEST_SILENCE_S):
            yield
    except TimeoutError:
        raise InputError(f"nothing of the upload came for {LONGEST_SILENCE_S} s") from None


class UploadReceiver:
    def __init__(self, database: Database, build_queue: BuildQueue, limits: Limits) -> None:
        self._database, self._limits = database, limits
        self._files, self._build_queue = build_queue.files, build_queue
        self._arriving: Counter[str] = Counter()
        self.lock = asyncio.Lock()
        """This numbers versions in the order of receipt, and keeps clean-up off a new one."""
        self.unnumbered: Counter[str] = Counter()
        """How many uploads each entrant has that are received, and not yet in the store."""

    async def receive(self, entrant: str, upload: Upload, *, has_deadline: bool = True) -> Version:
        self._arriving[entrant] += 1
        try:
            if has_deadline:
                time = upload.arrived_at or timestamp()
                await self._database.read(deadlines.require_open, entrant, time)
            await self._database.read(_require_place, entrant, self._arriving[entrant])
            with self._files.scratch() as scratch:
                sent = Path(scratch, "sent")
                await upload.save(sent, self._limits.upload_mb)
                return await self._accept(entrant, upload, sent, has_deadline)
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

    def is_receiving(self, entrant: str) -> bool:
        return self._arriving[entrant] > 0

    async def remove_unused(self) -> None:
        """Hold `lock` while calling this."""
        kept = await self._database.read(submissions.kept_digests)
        builds = {digest for digest, state in kept if state != SubmissionState.FAILED}
        builds |= self._build_queue.in_use()
        archives = {digest for digest, _ in kept}
        await asyncio.to_thread(self._files.remove_unused, archives, builds)

    async def remove_old(self, entrant: str) -> None:
        try:
            async with self.lock:
                await self._make_room(entrant, 0)
        except (SedmaError, OSError) as error:
            log.error(f"cannot remove old uploads: {error}")

    async def _accept(
        self, entrant: str, upload: Upload, sent: Path, has_deadline: bool
    ) -> Version:
        limits = ArchiveLimits(self._limits.upload_unpacked_mb, self._limits.upload_files)
        self.unnumbered[entrant] += 1
        try:
            async with self.lock:
                await self._database.read(accounts.get, entrant)  # It may just have been erased.
                if has_deadline:
                    await self._database.read(deadlines.require_open, entrant, upload.arrived_at)
                archive = await asyncio.to_thread(
                    standard_archive, sent, upload.file_name, sent.parent, limits
                )
                with archive.open("r+b") as file:
                    contents = await asyncio.to_thread(self._files.inspect, file, limits)
                    if not await self._make_room(entrant, archive.stat().st_size):
                        raise ConflictError(
                            "with the versions that play, or have played in a tournament, this "
                            f"one would be over your {self._limits.stored_mb:,} MB; ask the "
                            "organiser"
                        )
                    size = await asyncio.to_thread(self._files.add_archive, file, contents.digest)
                return await self._database.write(
                    submissions.add,
                    entrant,
                    digest=contents.digest,
                    received_at=upload.arrived_at,
                    files=contents.files,
                    archive_bytes=size,
                )
        finally:
            self.unnumbered[entrant] -= 1

    async def _make_room(self, entrant: str, new_bytes: int) -> bool:
        most, in_use = self._limits.stored_mb * MB, self._build_queue.in_use()
        fits = await self._database.write(quota.make_room, entrant, most, new_bytes, in_use)
        await self.remove_unused()
        return fits


def _require_place(connection: Connection, entrant: str, arriving: int) -> None:
    waiting = sum(row.state in WAITING for row in submissions.kept(connection, entrant))
    if waiting + arriving > MOST_WAITING:
        raise BusyError(f"{MOST_WAITING} of your uploads are waiting; let one be checked first")
