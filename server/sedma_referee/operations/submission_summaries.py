"""The organiser's view of the uploads: who has handed in what, and all of it as one .zip."""

import asyncio
import stat
import zipfile
from collections.abc import AsyncIterator, Iterator, Sequence

from sedma.v1 import submissions_pb2 as pb

from ..bots.archives import MB, tar_members
from ..bots.uploads import NO_LIMITS
from ..errors import InputError, NotFoundError
from ..store import Connection, Database, accounts, submissions
from ..submissions.storage import SubmissionStore
from ..text import did_you_mean, slug, unused_name
from .access import Caller
from .paging import page_of
from .spreadsheets import to_csv
from .submissions import submission_message
from .zip_writing import ZipBuffer

_CHUNK = MB // 4
_HEADINGS = ("name", "group", "folder", "version", "state", "received_at", "digest")


class SummaryOperations:
    def __init__(self, database: Database, files: SubmissionStore) -> None:
        self._database, self._files = database, files

    def list_submission_summaries(
        self, caller: Caller, request: pb.ListSubmissionSummariesRequest
    ) -> pb.ListSubmissionSummariesResponse:
        with self._database.reading() as connection:
            page, token = page_of(_summaries(connection, request.group), request)
        return pb.ListSubmissionSummariesResponse(summaries=page, next_page_token=token)

    async def download_all_submissions(
        self, caller: Caller, request: pb.DownloadAllSubmissionsRequest
    ) -> AsyncIterator[pb.DownloadAllSubmissionsResponse]:
        chunks = self._zipped(await self._database.read(_summaries, request.group))
        while chunk := await asyncio.to_thread(next, chunks, b""):
            yield pb.DownloadAllSubmissionsResponse(chunk=chunk)

    def _zipped(self, summaries: Sequence[pb.SubmissionSummary]) -> Iterator[bytes]:
        """Yield the .zip piece by piece, so that neither the disk nor memory has to hold it."""
        output, folders = ZipBuffer(), set[str]()
        rows: list[Sequence[object]] = [_HEADINGS]
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for each in summaries:
                upload = each.current if each.HasField("current") else each.latest
                if not upload.version or upload.expired:
                    rows.append((each.entrant, each.group, "", "", "nothing", "", ""))
                    continue
                folders.add(folder := unused_name(slug(each.entrant, "entrant"), folders))
                facts = upload.version, upload.state, upload.received_at, upload.digest
                rows.append((each.entrant, each.group, folder, *facts))
                for _ in self._add(archive, folder, upload):
                    if len(output.pending) >= _CHUNK:
                        yield output.take(MB)
            archive.writestr("uploads.csv", to_csv(rows).encode("utf-8-sig"))
        while output.pending:
            yield output.take(MB)

    def _add(self, archive: zipfile.ZipFile, folder: str, upload: pb.Submission) -> Iterator[None]:
        """Copy an upload's files, and yield after each piece."""
        try:
            file = self._files.archive(upload.digest).open("rb")
        except FileNotFoundError:
            raise NotFoundError(
                f"the files of version {upload.version} of {upload.entrant} have gone; try again"
            ) from None
        with file, tar_members(file, NO_LIMITS) as members:
            for member, content in members:
                entry = zipfile.ZipInfo(f"{folder}/{member.name}")
                entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, member.size
                if member.issym():
                    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
                    archive.writestr(entry, member.linkname)
                elif content is not None:
                    entry.external_attr = (stat.S_IFREG | 0o644 | member.mode & 0o100) << 16
                    with archive.open(entry, "w") as target:
                        while target.write(content.read(_CHUNK)):
                            yield
                yield


def _summaries(connection: Connection, group: str) -> list[pb.SubmissionSummary]:
    if group and group.casefold() not in (groups := accounts.groups(connection)):
        advice = did_you_mean(group[:64], groups.values())
        raise InputError(f"there is no group {group[:64]!r}{advice}")
    latest = submissions.newest_of_each(connection)
    current = submissions.newest_of_each(connection, has_passed=True)
    extensions, found = submissions.all_deadlines(connection), []
    for account in accounts.roster(connection, group):
        name, playing = account.name, current.get(account.name)
        newest = latest.get(name)
        found.append(
            pb.SubmissionSummary(
                entrant=name,
                group=account.group,
                current=submission_message(playing, True) if playing else None,
                latest=submission_message(newest, newest == playing) if newest else None,
                extension=extensions.get(name, "") if submissions.EVERYONE in extensions else "",
            )
        )
    return found
