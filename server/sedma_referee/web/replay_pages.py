"""The pages of replays and live tables. Viewers poll, so play never waits for one."""

import contextlib

from starlette.responses import Response

from sedma.v1.records_pb2 import GetRecordRequest, MatchRecord, RecordFilter

from ..errors import NotFoundError
from ..operations import Caller
from ..operations.public_tournament import PublicTournament
from ..records.positions import require_deal
from ..table.public import PublicTable
from .page_request import PageRequest, needs, shared
from .table_json import analysis_json, deal_json, live_table_json

_MOST_TABLES = 12


def asked_record(request: PageRequest, caller: Caller, id_: str | None = None) -> MatchRecord:
    query = GetRecordRequest(id=request.text("match") if id_ is None else id_)
    return request.reader.get_record(caller, query).record


@needs("GetRecord")
def replay(request: PageRequest, caller: Caller) -> Response:
    return _replay_page(request, caller, asked_record(request, caller), is_following=False)


@needs("GetRecord")
def deal(request: PageRequest, caller: Caller) -> Response:
    return request.json(deal_json(asked_record(request, caller), request.number("deal")))


@needs("GetRecord")
def analysis(request: PageRequest, caller: Caller) -> Response:
    record, number = asked_record(request, caller), request.number("deal")
    if number >= len(record.deals):  # The other leg may have more.
        return request.json({"moves": [], "leads": []})
    done = request.site.analyses.poll(caller, record, number)
    return request.json(analysis_json(record, number, done) if done else {"is_pending": True})


def _replay_page(
    request: PageRequest, caller: Caller, record: MatchRecord, is_following: bool
) -> Response:
    other = None
    # A records file may hold only one leg of a pair.
    with contextlib.suppress(NotFoundError):
        other = asked_record(request, caller, record.other_leg) if record.other_leg else None
    legs = [record, other] if other and (is_following or request.number("both")) else [record]
    longest = max(legs, key=lambda leg: len(leg.deals))
    if number := request.number("deal"):
        require_deal(longest, number)
    return request.page(
        caller,
        "replay.html",
        t=PublicTournament(request.reader, caller, record.tournament).summary(),
        record=record,
        other=other,
        legs=legs,
        deals=max(len(longest.deals), 1),
        is_following=is_following,
    )


async def live(request: PageRequest) -> Response:
    tables = await _tables(request)

    def draw(caller: Caller) -> Response:
        if not tables and (latest := _latest(request, caller)):
            return _replay_page(request, caller, latest, is_following=True)
        return request.page(caller, "live.html", t=request.tournament(caller).summary())

    return await request.run("ListRecords", draw)


@shared
async def live_tables(request: PageRequest) -> Response:
    tables = await _tables(request)

    def draw(caller: Caller) -> Response:
        latest = None if tables else _latest(request, caller)
        return request.json(
            {
                "tables": list(map(live_table_json, tables)),
                "latest": latest and latest.id,
                "state": request.tournament(caller).state,
            }
        )

    return await request.run("ListRecords", draw)


async def _tables(request: PageRequest) -> list[PublicTable]:
    tournament = await request.run("WatchTournament", request.tournament)
    return request.site.public_tables(tournament.id, _MOST_TABLES)


def _latest(request: PageRequest, caller: Caller) -> MatchRecord | None:
    wanted = RecordFilter(tournament=request.http.path_params["id"])
    rows, _ = request.reader.records(caller, wanted, 0, 1, newest_first=True)
    return rows[0].record if rows else None
