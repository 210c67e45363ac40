"""The operations on uploads, and who may ask for whose."""

import asyncio
import contextlib
import platform
import re
from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from typing import Self

from sedma.v1 import submissions_pb2 as pb
from sedma.v1.play_pb2 import Clock

from ..arena import Arena
from ..bots.archives import MB
from ..bots.wheel_platforms import wheel_platforms
from ..errors import BusyError, ConflictError, InputError, NotFoundError, RoleError
from ..launch.sandbox import Limits
from ..logs import log
from ..store import Connection, accounts, submissions
from ..store.submissions import EVERYONE, UNDECIDED, SubmissionState, Version
from ..submissions import deadlines
from ..submissions.build_queue import BuildQueue
from ..submissions.check_queue import CheckQueue, CheckTimes
from ..submissions.receiver import Upload, UploadReceiver
from ..submissions.storage import SubmissionStore
from ..text import clean_name, timestamp
from . import bot_logs
from .access import Caller, Role
from .paging import page_size, page_start
from .results import ResultOperations

_VersionRequest = pb.GetSubmissionRequest | pb.DownloadSubmissionRequest | pb.RollBackRequest


class SubmissionOperations:
    """Uploads are checked while this context is open, unless `refusal` says why they cannot be."""

    def __init__(
        self,
        reader: ResultOperations,
        arena: Arena,
        limits: Limits,
        times: CheckTimes,
        refusal: str,
    ) -> None:
        self.refusal = refusal and f"this server takes no uploads, because {refusal}"
        self._reader, self._database = reader, reader.database
        self.limits, self.check_times = limits, times
        self.build_queue = BuildQueue(SubmissionStore(self._database.folder), arena)
        self._receiver = UploadReceiver(self._database, self.build_queue, limits)
        self._checks = CheckQueue(
            self._database, self.build_queue, times, self._receiver.remove_old
        )

    async def __aenter__(self) -> Self:
        if not self.refusal:
            await self._checks.resume()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._checks.close()
        await self.build_queue.close()

    @contextlib.asynccontextmanager
    async def suspended(self, entrant: str) -> AsyncIterator[None]:
        """Store no upload, and check none of this entrant's, until the block ends."""
        async with self._receiver.lock:
            if self._receiver.is_receiving(entrant):
                raise BusyError(f"an upload of {entrant} is arriving; try again in a moment")
            await self._checks.cancel(await self._database.read(submissions.kept, entrant))
            try:
                yield
            finally:
                if not self.refusal:
                    await self._checks.resume()

    async def remove_files(self, digests: set[str]) -> None:
        """Remove these uploads and their builds, unless another entrant has the same files."""
        await self.build_queue.release(digests)
        async with self._receiver.lock:
            await self._receiver.remove_unused()

    def awaiting_check(self, connection: Connection) -> set[str]:
        """List the entrants with an unchecked upload that would be current if it passed."""
        current = submissions.current(connection)
        return {name for name, count in list(self._receiver.unnumbered.items()) if count} | {
            row.entrant
            for row in submissions.undecided(connection)
            if row.version > current.get(row.entrant, (0, ""))[0]
        }

    def get_submission_rules(
        self, caller: Caller, request: pb.GetSubmissionRulesRequest
    ) -> pb.GetSubmissionRulesResponse:
        with self._database.reading() as connection:
            times = submissions.all_deadlines(connection)
        limits = asdict(self.limits)
        is_admin = caller.role is Role.ADMIN
        missed = "" if is_admin else deadlines.missed(times, caller.name, timestamp())
        return pb.GetSubmissionRulesResponse(
            refusal=self._refusal_for(caller) or missed,
            deadlines=_deadlines(caller, times),
            mounts=limits.pop("mounts"),
            limits=limits,
            machine=platform.machine(),
            python_version=platform.python_version(),
            wheel_platforms=wheel_platforms(),
            check_clock=Clock(**asdict(self.check_times.clock)),
            check_startup_ms=self.check_times.startup_ms,
        )

    async def submit(
        self, caller: Caller, requests: AsyncIterator[pb.SubmitRequest] | Upload
    ) -> pb.SubmitResponse:
        if self.refusal:
            raise ConflictError(self._refusal_for(caller))
        upload = await (requests if isinstance(requests, Upload) else Upload(requests)).begin()
        entrant = await self._database.read(_entrant_for, caller, upload.entrant)
        row = await self._receiver.receive(
            entrant, upload, has_deadline=caller.role is Role.ENTRANT
        )
        log.info("an upload was received", entrant=row.entrant, version=row.version)
        self._checks.add(row)
        return pb.SubmitResponse(
            submission=submission_message(row, False, queue=self._checks.queued)
        )

    def get_submission(
        self, caller: Caller, request: pb.GetSubmissionRequest
    ) -> pb.GetSubmissionResponse:
        queue = self._checks.queued
        with self._database.reading() as connection:
            row = self._with_unstored_verdict(_version_for(connection, caller, request))
            has_passed = row.state == SubmissionState.PASSED
            is_current = has_passed and row == submissions.get(connection, row.entrant)
        return pb.GetSubmissionResponse(
            submission=submission_message(row, is_current, row.report, queue)
        )

    def list_submissions(
        self, caller: Caller, request: pb.ListSubmissionsRequest
    ) -> pb.ListSubmissionsResponse:
        size, is_all = page_size(request), caller.role is Role.ADMIN and not request.entrant
        queue = self._checks.queued
        with self._database.reading() as connection:
            entrant = "" if is_all else _entrant_for(connection, caller, request.entrant)
            rows = submissions.latest(connection, entrant, page_start(request.page_token), size + 1)
            current = submissions.current(connection)
        return pb.ListSubmissionsResponse(
            submissions=[
                submission_message(
                    row, current.get(row.entrant) == (row.version, row.digest), queue=queue
                )
                for row in map(self._with_unstored_verdict, rows[:size])
            ],
            next_page_token=str(rows[size - 1].seq) if len(rows) > size else "",
        )

    async def download_submission(
        self, caller: Caller, request: pb.DownloadSubmissionRequest
    ) -> AsyncIterator[pb.DownloadSubmissionResponse]:
        row = _unexpired(await self._database.read(_version_for, caller, request))
        with await asyncio.to_thread(self.build_queue.files.archive(row.digest).open, "rb") as file:
            file.seek(min(request.offset, row.archive_bytes))
            while chunk := await asyncio.to_thread(file.read, MB // 4):
                yield pb.DownloadSubmissionResponse(chunk=chunk)

    async def roll_back(self, caller: Caller, request: pb.RollBackRequest) -> pb.RollBackResponse:
        received_at = timestamp()
        async with self._receiver.lock:
            row = await self._database.write(_roll_back, caller, request, received_at)
        return pb.RollBackResponse(submission=submission_message(row, True, row.report))

    async def set_deadline(
        self, caller: Caller, request: pb.SetDeadlineRequest
    ) -> pb.SetDeadlineResponse:
        time = deadlines.parse_deadline(request.time)

        def change(connection: Connection) -> dict[str, str]:
            entrant = request.entrant and _entrant_for(connection, caller, request.entrant)
            deadlines.set_deadline(connection, entrant, time)
            return submissions.all_deadlines(connection)

        times = await self._database.write(change)
        return pb.SetDeadlineResponse(deadlines=_deadlines(caller, times))

    def read_logs(self, caller: Caller, request: pb.ReadLogsRequest) -> pb.ReadLogsResponse:
        with self._database.reading() as connection:
            entrant = _entrant_for(connection, caller, request.entrant)
            id_ = request.tournament or bot_logs.newest_tournament(connection, entrant)
        tournament = self._reader.tournament(caller, id_)
        page = bot_logs.read_page(self._database, tournament, entrant, request)
        for each in page.logs:
            each.text = self.build_queue.files.without_paths(each.text)
        return page

    def _refusal_for(self, caller: Caller) -> str:
        """Leave the remedy out of the message unless the caller is the organiser."""
        if caller.role is Role.ADMIN or not self.refusal:
            return self.refusal
        return re.split(r"; |\. ", self.refusal)[0] + "; tell the organiser"

    def _with_unstored_verdict(self, row: Version) -> Version:
        unstored = self._checks.unstored.get(row.seq)
        if unstored is None or row.state not in UNDECIDED:
            return row
        return replace(row, state=unstored[0], report=unstored[1])


def _entrant_for(connection: Connection, caller: Caller, asked: str) -> str:
    if caller.role is Role.ADMIN:
        if not asked:
            raise InputError("the admin has no bot of its own; name an entrant")
        return accounts.get(connection, clean_name(asked)).name
    if asked and clean_name(asked).casefold() != caller.name.casefold():
        raise RoleError("an entrant may ask only for its own uploads and logs")
    return caller.name


def _version_for(connection: Connection, caller: Caller, request: _VersionRequest) -> Version:
    entrant = _entrant_for(connection, caller, request.entrant)
    return submissions.get(connection, entrant, request.version)


def _unexpired(row: Version) -> Version:
    if row.expired:
        raise NotFoundError(f"version {row.version} was removed to make room for later ones")
    return row


def _roll_back(
    connection: Connection, caller: Caller, request: pb.RollBackRequest, received_at: str
) -> Version:
    row = _unexpired(_version_for(connection, caller, request))
    if caller.role is not Role.ADMIN:
        deadlines.require_open(connection, row.entrant, received_at)
    if row.state != SubmissionState.PASSED:
        verdict = "has not been checked" if row.state in UNDECIDED else "failed its check"
        raise ConflictError(f"version {row.version} {verdict}, so it cannot play")
    newest = submissions.latest(connection, row.entrant, 0, 1)[0]
    if newest.state == SubmissionState.PASSED and newest.digest == row.digest:
        return newest
    values = asdict(replace(row, received_at=received_at, repeats=row.version))
    del values["seq"], values["version"]
    return submissions.add(connection, values.pop("entrant"), **values)


def _deadlines(caller: Caller, times: dict[str, str]) -> list[pb.Deadline]:
    return [
        pb.Deadline(entrant=entrant, time=time)
        for entrant, time in times.items()
        if EVERYONE in times and caller.may_see(entrant)
    ]


def submission_message(
    row: Version, is_current: bool, report: str = "", queue: tuple[int, ...] = ()
) -> pb.Submission:
    values = asdict(replace(row, report=report))
    del values["seq"], values["built_bytes"]
    if row.state == SubmissionState.QUEUED:
        values["queue_place"] = (*queue, row.seq).index(row.seq) + 1
    return pb.Submission(current=is_current, **values)
