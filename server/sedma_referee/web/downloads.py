"""The routes that give a file to download, or the metrics."""

import contextlib
from collections.abc import AsyncGenerator
from itertools import islice

from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Send

from sedma import Turn
from sedma.v1.tournaments_pb2 import GetStandingsRequest

from ..bots.starters import proto_folder
from ..errors import BusyError, NotFoundError, SedmaError, TokenError
from ..logs import log
from ..operations import Caller
from ..operations.spreadsheets import standings_csv
from ..operations.zip_writing import zip_folder
from ..records import to_json_line, turn_at
from ..text import slug
from .page_request import PageRequest, needs
from .replay_pages import asked_record

_JSON_LINES = "application/jsonl"
_CHUNK = 20
"""A viewer who stops reading keeps a few chunks of this many records in memory."""


def saved_as(stem: str, suffix: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{slug(stem, "sedma", 120)}{suffix}"'}


class Download(StreamingResponse):
    """A long reply, which ends when its visitor may no longer do `operation`."""

    def __init__(
        self,
        request: PageRequest,
        operation: str,
        chunks: AsyncGenerator[str | bytes],
        headers: dict[str, str],
        media_type: str,
    ) -> None:
        super().__init__(chunks, 200, headers, media_type)
        self._request, self._operation, self._chunks = request, operation, chunks

    async def stream_response(self, send: Send) -> None:
        """After a failure the reply is left unfinished, so that no client takes it for whole."""
        request = self._request

        async def send_if_allowed(message: Message) -> None:
            await request.dispatcher.while_allowed(self._operation, request.token, send(message))

        try:
            async with contextlib.aclosing(self._chunks):
                await super().stream_response(send_if_allowed)
        except (TokenError, BusyError) as error:
            log.info(f"a download was cut off: {error}")
        except SedmaError as error:
            log.error(f"a download failed: {error}")


async def streamed_file(
    request: PageRequest, operation: str, wanted: object, headers: dict[str, str], media_type: str
) -> Download:
    """Answer with the chunks of an operation's replies."""
    replies = request.stream(operation, wanted)
    # Until the reply has begun, a failure can still be shown as a page.
    first = await anext(replies)

    async def chunks() -> AsyncGenerator[bytes]:
        async with contextlib.aclosing(replies):
            yield first.chunk
            async for reply in replies:
                yield reply.chunk

    return Download(request, operation, chunks(), headers, media_type)


async def records(request: PageRequest) -> Response:
    tournament = await request.run("StreamRecords", request.tournament)
    remaining = tournament.records(request.reader.notes_of(request.admit("StreamRecords")))

    def next_chunk(_: Caller) -> str:
        return "".join(to_json_line(record) + "\n" for record in islice(remaining, _CHUNK))

    # Until the reply has begun, a failure can still be shown as a page.
    first = await request.run("StreamRecords", next_chunk)

    async def chunks() -> AsyncGenerator[str]:
        yield first
        while chunk := await request.run("StreamRecords", next_chunk):
            yield chunk

    return Download(
        request, "StreamRecords", chunks(), saved_as(tournament.id, ".jsonl"), _JSON_LINES
    )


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
    packed = zip_folder(proto_folder(), "*.proto")
    return Response(packed, 200, saved_as("sedma-contract", ".zip"), "application/zip")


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
