"""The organiser's first page."""

from functools import partial

from starlette.responses import Response

from sedma.v1 import submissions_pb2, tournaments_pb2

from ..page_request import PageRequest
from .entrants import all_entrants
from .uploads import all_summaries, common_deadline

_LATEST_EVENTS = 5


async def overview(request: PageRequest) -> Response:
    caller = request.admit("ListEntrants")
    rules = await request.call("GetSubmissionRules", submissions_pb2.GetSubmissionRulesRequest())
    query = tournaments_pb2.ListTournamentsRequest(page_size=_LATEST_EVENTS)
    listed = await request.run(
        "ListTournaments", partial(request.reader.list_events, request=query)
    )
    return await request.show(
        caller,
        "admin/overview.html",
        waiting=sum(each.waiting for each in await all_entrants(request)),
        summaries=await all_summaries(request),
        refusal=rules.refusal,
        deadline=common_deadline(rules),
        events=listed.tournaments,
    )
