"""The API client's calls for uploads and their logs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import IO

from .base_client import BaseClient
from .v1 import submissions_pb2 as pb
from .v1 import submissions_pb2_grpc as pb_grpc

_CHUNK_BYTES = 1 << 18
_LOOK_S = 0.5


class UploadClient(BaseClient):
    """The calls for uploads.

    Only the admin names an `entrant`; left empty, it is the token's own. A `version` of 0 means the
    current one.
    """

    @cached_property
    def _submissions(self) -> pb_grpc.SubmissionServiceStub:
        return pb_grpc.SubmissionServiceStub(self._channel)

    def submission_rules(self) -> pb.GetSubmissionRulesResponse:
        return self._call(self._submissions.GetSubmissionRules, pb.GetSubmissionRulesRequest())

    def submit(
        self, archive: IO[bytes], entrant: str = "", *, file_name: str = ""
    ) -> pb.Submission:
        """Upload a .zip or .tar.gz of a bot folder, or a .py file. It returns before the check."""
        chunks = iter(partial(archive.read, _CHUNK_BYTES), b"")
        requests = (
            pb.SubmitRequest(chunk=chunk, entrant=entrant, file_name=file_name) for chunk in chunks
        )
        return self._call(self._submissions.Submit, requests, timeout=None).submission

    def submission(self, version: int = 0, entrant: str = "") -> pb.Submission:
        request = pb.GetSubmissionRequest(entrant=entrant, version=version)
        return self._call(self._submissions.GetSubmission, request).submission

    def wait_for_check(
        self,
        version: int,
        entrant: str = "",
        *,
        on_change: Callable[[pb.Submission], object] | None = None,
    ) -> pb.Submission:
        """Wait until the version has passed, failed or is held, even through a server's restart.

        Until then, `on_change` is given the version whenever its state or queue position changes.
        """
        request = pb.GetSubmissionRequest(entrant=entrant, version=version)
        tries = 1 + int(self._patience_s / _LOOK_S)
        before = None
        while True:
            now = self._call(self._submissions.GetSubmission, request, tries=tries).submission
            if now.state not in ("queued", "checking"):
                return now
            if on_change is not None and now != before:
                on_change(before := now)
            time.sleep(_LOOK_S)

    def submissions(self, entrant: str = "") -> Iterator[pb.Submission]:
        """Yield uploads, newest first. The admin gets everyone's unless it names an entrant."""
        request = pb.ListSubmissionsRequest(entrant=entrant)
        for page in self._pages(self._submissions.ListSubmissions, request):
            yield from page.submissions

    def download(self, archive: IO[bytes], version: int = 0, entrant: str = "") -> None:
        version = version or self.submission(0, entrant).version
        request = pb.DownloadSubmissionRequest(entrant=entrant, version=version)
        for reply in self._stream(self._submissions.DownloadSubmission, request):
            request.offset += archive.write(reply.chunk)

    def submission_summaries(self, group: str = "") -> Iterator[pb.SubmissionSummary]:
        """Yield what each entrant has handed in, if anything."""
        for page in self._pages(
            self._submissions.ListSubmissionSummaries,
            pb.ListSubmissionSummariesRequest(group=group),
        ):
            yield from page.summaries

    def download_all(self, file: IO[bytes], group: str = "") -> None:
        """Write a .zip with a folder for each entrant that has uploaded anything."""
        request = pb.DownloadAllSubmissionsRequest(group=group)
        for reply in self._stream(
            self._submissions.DownloadAllSubmissions, request, can_resume=False
        ):
            file.write(reply.chunk)

    def roll_back(self, version: int, entrant: str = "") -> pb.Submission:
        request = pb.RollBackRequest(entrant=entrant, version=version)
        return self._call(self._submissions.RollBack, request).submission

    def set_deadline(self, time: str, entrant: str = "") -> list[pb.Deadline]:
        """Set the deadline for uploads, or with `entrant`, that entrant's extension.

        `time` is a date and time with a zone, `now`, or `none` for no deadline.
        """
        request = pb.SetDeadlineRequest(entrant=entrant, time=time)
        return list(self._call(self._submissions.SetDeadline, request).deadlines)

    def logs(
        self, tournament: str = "", pairing: str = "", entrant: str = ""
    ) -> Iterator[pb.BotLog]:
        request = pb.ReadLogsRequest(entrant=entrant, tournament=tournament, pairing=pairing)
        for page in self._pages(self._submissions.ReadLogs, request):
            yield from page.logs
