"""The routes that give a file to download, or the metrics."""

import io
import zipfile
from collections.abc import AsyncIterator
from itertools import islice

from starlette.responses import Response, StreamingResponse
from starlette.types import Send

from sedma import Turn
from sedma.v1.submissions_pb2 import DownloadHandInsRequest
from sedma.v1.tournaments_pb2 import GetStandingsRequest

from ..bots.starters import proto_folder
from ..errors import NotFoundError, SedmaError
from ..logs import log
from ..operations import Caller
from ..operations.spreadsheets import standings_csv
from ..records import to_json_line, turn_at
from ..text import slug
from .page_request import PageRequest, needs
from .replay_pages import asked_record

_JSON_LINES = "application/jsonl"
_CHUNK = 100


def saved_as(stem: str, suffix: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{slug(stem, "sedma", 120)}{suffix}"'}


class Download(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        """After a failure the reply is left unfinished, so that no client takes it for whole."""
        try:
            await super().stream_response(send)
        except SedmaError as error:
            log.error(f"a download failed: {error}")


async def records(request: PageRequest) -> Response:
    tournament = await request.run("StreamRecords", request.tournament)
    remaining = tournament.records(request.reader.notes_of(request.admit("StreamRecords")))

    def next_chunk(_: Caller) -> str:
        return "".join(to_json_line(record) + "\n" for record in islice(remaining, _CHUNK))

    # Until the reply has begun, a failure can still be shown as a page.
    first = await request.run("StreamRecords", next_chunk)

    async def chunks() -> AsyncIterator[str]:
        yield first
        while chunk := await request.run("StreamRecords", next_chunk):
            yield chunk

    return Download(chunks(), 200, saved_as(tournament.id, ".jsonl"), _JSON_LINES)


async def hand_ins(request: PageRequest) -> Response:
    wanted = DownloadHandInsRequest(group=request.text("group"))
    request.admit("DownloadHandIns")
    replies = request.stream("DownloadHandIns", wanted)
    first = await anext(replies)

    async def chunks() -> AsyncIterator[bytes]:
        yield first.chunk
        async for reply in replies:
            yield reply.chunk

    return Download(chunks(), 200, saved_as(f"uploads {wanted.group}", ".zip"), "application/zip")


@needs("GetStandings")
def standings(request: PageRequest, caller: Caller) -> Response:
    query = GetStandingsRequest(tournament=request.http.path_params["id"])
    response = request.reader.get_standings(caller, query)
    return spreadsheet(f"{response.tournament.id}-standings", standings_csv(response))


def spreadsheet(stem: str, csv: str) -> Response:
    # Without the byte-order mark, Excel garbles every accent.
    return Response(csv.encode("utf-8-sig"), 200, saved_as(stem, ".csv"), "text/csv")


@needs("GetRecord")
def record(request: PageRequest, caller: Caller) -> Response:
    found = asked_record(request, caller)
    return Response(to_json_line(found) + "\n", 200, saved_as(found.id, ".jsonl"), _JSON_LINES)


@needs("GetRecord")
def turn(request: PageRequest, caller: Caller) -> Response:
    found = asked_record(request, caller)
    deal, move = request.number("deal"), request.number("move")
    text = Turn(turn_at(found, deal, move)).to_json()
    headers = saved_as(f"turn-{found.id[:80]}-{deal}-{move}", ".json")
    return Response(text + "\n", 200, headers, "application/json")


@needs("GetTournament")
def contract(request: PageRequest, caller: Caller) -> Response:
    folder, packed = proto_folder(), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*.proto")):
            archive.write(path, path.relative_to(folder))
    return Response(packed.getvalue(), 200, saved_as("sedma-contract", ".zip"), "application/zip")


@needs("GetTournament")
def play_proto(request: PageRequest, caller: Caller) -> Response:
    text = (proto_folder() / "sedma/v1/play.proto").read_bytes()
    return Response(text, 200, saved_as("play", ".proto"), "text/plain")


async def metrics(request: PageRequest) -> Response:
    request.admit("GetStandings")
    if request.site.metrics is None:
        raise NotFoundError("only `sedma serve` has metrics")
    # They are read from the arena, which belongs to the event loop.
    return Response(request.site.metrics(), media_type="text/plain; version=0.0.4")
