"""Replays and live tables. Viewers ask for what they want, so play never waits for one."""

from __future__ import annotations

import contextlib

from starlette.responses import Response

from sedma.v1.records_pb2 import GetRecordRequest, MatchRecord, RecordFilter

from ..errors import NotFoundError
from ..operations import Caller
from ..operations.tournament_messages import tournament_message
from ..records.positions import require_deal
from ..table.public import PublicTable
from .page_request import PageRequest, needs
from .reply_cache import shared
from .table_json import deal_frames, live_frame

_MOST_TABLES = 12


def asked_record(visit: PageRequest, caller: Caller, id_: str | None = None) -> MatchRecord:
    request = GetRecordRequest(id=visit.text("match") if id_ is None else id_)
    return visit.reader.get_record(caller, request).record


@needs("GetRecord")
def replay(visit: PageRequest, caller: Caller) -> Response:
    return _replay_page(visit, caller, asked_record(visit, caller), is_following=False)


@needs("GetRecord")
def deal(visit: PageRequest, caller: Caller) -> Response:
    return visit.json(deal_frames(asked_record(visit, caller), visit.number("deal")))


def _replay_page(
    visit: PageRequest, caller: Caller, record: MatchRecord, is_following: bool
) -> Response:
    other = None
    # A records file may hold only one leg of a pair.
    with contextlib.suppress(NotFoundError):
        other = asked_record(visit, caller, record.other_leg) if record.other_leg else None
    legs = [record, other] if other and (is_following or visit.number("both")) else [record]
    longest = max(legs, key=lambda leg: len(leg.deals))
    if number := visit.number("deal"):
        require_deal(longest, number)
    return visit.page(
        caller,
        "replay.html",
        t=tournament_message(visit.reader.tournament(caller, record.tournament)),
        record=record,
        other=other,
        legs=legs,
        deals=max(len(longest.deals), 1),
        is_following=is_following,
    )


async def live(visit: PageRequest) -> Response:
    tables = await _tables(visit)

    def draw(caller: Caller) -> Response:
        if not tables and (latest := _latest(visit, caller)):
            return _replay_page(visit, caller, latest, is_following=True)
        return visit.page(caller, "live.html", t=tournament_message(visit.tournament(caller)))

    return await visit.look("ListRecords", draw)


@shared
async def live_tables(visit: PageRequest) -> Response:
    tables = await _tables(visit)

    def draw(caller: Caller) -> Response:
        latest = None if tables else _latest(visit, caller)
        frames = [live_frame(table) for table in tables]
        return visit.json({"tables": frames, "latest": latest and latest.id})

    return await visit.look("ListRecords", draw)


async def _tables(visit: PageRequest) -> list[PublicTable]:
    tournament = await visit.look("WatchTournament", visit.tournament)
    return visit.site.public_tables(tournament.id, _MOST_TABLES)


def _latest(visit: PageRequest, caller: Caller) -> MatchRecord | None:
    wanted = RecordFilter(tournament=visit.request.path_params["id"])
    rows, _ = visit.reader.records(caller, wanted, 0, 1, newest_first=True)
    return rows[0].record if rows else None
