"""Files to save, and metrics."""

from __future__ import annotations

import io
import zipfile
from collections.abc import AsyncIterator
from itertools import islice

from starlette.responses import Response, StreamingResponse
from starlette.types import Send

from sedma import Turn
from sedma.v1.tournaments_pb2 import GetStandingsRequest

from ..bots.starters import proto_folder
from ..errors import NotFoundError, SedmaError
from ..logs import log
from ..operations import Caller
from ..operations.exports import export
from ..operations.spreadsheets import standings_csv
from ..records import to_json_line, turn_at
from ..text import slug
from .page_request import PageRequest, needs
from .replay_pages import asked_record

_JSON_LINES = "application/jsonl"
_CHUNK = 100


def _saved_as(stem: str, suffix: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{slug(stem, "sedma", 120)}{suffix}"'}


class _Download(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        """After a failure the reply is left unfinished, so that no client takes it for whole."""
        try:
            await super().stream_response(send)
        except SedmaError as error:
            log.error(f"a download failed: {error}")


async def records(visit: PageRequest) -> Response:
    tournament = await visit.look("StreamRecords", visit.tournament)
    remaining = export(tournament, visit.reader.database)

    def next_chunk(_: Caller) -> str:
        return "".join(to_json_line(record) + "\n" for record in islice(remaining, _CHUNK))

    # Until the reply has begun, a failure can still be shown as a page.
    first = await visit.look("StreamRecords", next_chunk)

    async def chunks() -> AsyncIterator[str]:
        yield first
        while chunk := await visit.look("StreamRecords", next_chunk):
            yield chunk

    return _Download(chunks(), 200, _saved_as(tournament.id, ".jsonl"), _JSON_LINES)


@needs("GetStandings")
def standings(visit: PageRequest, caller: Caller) -> Response:
    request = GetStandingsRequest(tournament=visit.request.path_params["id"])
    response = visit.reader.get_standings(caller, request)
    # Without the byte-order mark, Excel garbles every accent.
    body = standings_csv(response).encode("utf-8-sig")
    return Response(body, 200, _saved_as(f"{response.tournament.id}-standings", ".csv"), "text/csv")


@needs("GetRecord")
def record(visit: PageRequest, caller: Caller) -> Response:
    found = asked_record(visit, caller)
    return Response(to_json_line(found) + "\n", 200, _saved_as(found.id, ".jsonl"), _JSON_LINES)


@needs("GetRecord")
def turn(visit: PageRequest, caller: Caller) -> Response:
    found, deal, move = asked_record(visit, caller), visit.number("deal"), visit.number("move")
    text = Turn(turn_at(found, deal, move)).to_json()
    headers = _saved_as(f"turn-{found.id[:80]}-{deal}-{move}", ".json")
    return Response(text + "\n", 200, headers, "application/json")


@needs("GetTournament")
def contract(visit: PageRequest, caller: Caller) -> Response:
    folder, packed = proto_folder(), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*.proto")):
            archive.write(path, path.relative_to(folder))
    return Response(packed.getvalue(), 200, _saved_as("sedma-contract", ".zip"), "application/zip")


@needs("GetTournament")
def play_proto(visit: PageRequest, caller: Caller) -> Response:
    text = (proto_folder() / "sedma/v1/play.proto").read_bytes()
    return Response(text, 200, _saved_as("play", ".proto"), "text/plain")


async def metrics(visit: PageRequest) -> Response:
    visit.dispatcher.access.admit(visit.token, "GetStandings")
    if visit.site.metrics is None:
        raise NotFoundError("only `sedma serve` has metrics")
    # They are read from the arena, which belongs to the event loop.
    return Response(visit.site.metrics(), media_type="text/plain; version=0.0.4")
