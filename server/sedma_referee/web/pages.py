"""The pages of results."""

from __future__ import annotations

import contextlib
from functools import partial
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from sedma.v1 import records_pb2
from sedma.v1 import tournaments_pb2 as pb
from sedma.v1.submissions_pb2 import GetSubmissionRulesRequest

from ..bots.starters import LANGUAGES
from ..director.tournament import Tournament
from ..errors import NotFoundError, SedmaError
from ..operations import PUBLIC, Caller, ResultOperations, public_tournament
from ..operations.exports import file_origin
from ..operations.paging import page_of
from ..operations.tournament_messages import standings_message, tournament_message
from . import charts
from .page_request import PageRequest, needs
from .renderer import compile_templates, link, render
from .reply_cache import shared

LINES = 64
"""Entrants to a page of standings, of the cross table, or of opponents."""
_UNCHANGED = 204


class _Drawing(NamedTuple):
    revision: int
    has_ended: bool
    html: Markup


def warm_up(reader: ResultOperations) -> None:
    """Do before play begins what would hold up the first visitor to the slowest page."""
    compile_templates("base.html", "parts.html", "stages.html", "results.html")
    with contextlib.suppress(SedmaError):
        reader.tournament(PUBLIC, "")


@shared
@needs("ListTournaments")
def home(visit: PageRequest, caller: Caller) -> Response:
    request = pb.ListTournamentsRequest(page_size=20, page_token=visit.text("page"))
    return visit.page(caller, "home.html", listed=visit.reader.list_tournaments(caller, request))


async def start(visit: PageRequest) -> Response:
    operation, uploads = "GetSubmissionRules", None
    if visit.site.address:
        uploads = await visit.dispatcher.call(operation, visit.token, GetSubmissionRulesRequest())
    facts = {"languages": LANGUAGES, "uploads": uploads}
    return await visit.look(operation, lambda caller: visit.page(caller, "start.html", **facts))


@shared
@needs("GetStandings")
def tournament_page(visit: PageRequest, caller: Caller) -> Response:
    tournament = visit.tournament(caller)
    if visit.number("seen", -1) == tournament.row.revision:
        return Response(status_code=_UNCHANGED)
    drawing = visit.cache.recent(_draw, tournament, visit.number("page"), visit.number("round"))
    return visit.page(caller, "tournament.html", name=tournament.row.name, drawing=drawing)


def _draw(tournament: Tournament, first: int, round_: int) -> _Drawing:
    everyone = standings_message(tournament, {})
    summary, lines = everyone.tournament, everyone.standings[first : first + LINES]
    has_places = tournament.event.format.is_known
    course = public_tournament.course(tournament) if has_places else public_tournament.Course()
    if file := file_origin(tournament):
        summary.commitment, summary.secret = file.commitment, file.secret
        course.replays.clear()  # A file's pairings all have secrets of their own.
    ranking, history = [line.name for line in everyone.standings], course.rating_history
    html = render(
        "results.html",
        t=summary,
        lines=lines,
        first=first,
        size=LINES,
        scale=charts.rating_scale(lines),
        cross_rows=partial(charts.cross_rows, lines, link(f"/tournaments/{summary.id}/matches")),
        course=course,
        has_places=has_places,
        barred=tournament.disqualified,
        shown_round=round_,
        history=charts.history_chart(history, ranking) if len(history) > 1 else None,
        named_lines=charts.NAMED_LINES,
    )
    return _Drawing(summary.revision, tournament.row.has_ended, Markup(html))


def _with_standings(tournament: Tournament) -> tuple[Tournament, pb.GetStandingsResponse]:
    return tournament, standings_message(tournament, {})


@shared
@needs("GetStandings")
def entrant(visit: PageRequest, caller: Caller) -> Response:
    tournament, name = visit.tournament(caller), visit.text("name")
    if visit.number("seen", -1) == tournament.row.revision:
        return Response(status_code=_UNCHANGED)
    tournament, everyone = visit.cache.recent(_with_standings, tournament)
    ranks = {line.name: line.rank for line in everyone.standings}
    if name not in ranks:
        raise NotFoundError(f"{name[:64]!r} is not an entrant of {tournament.row.name}")
    line = everyone.standings[ranks[name] - 1]
    opponents, more = page_of(
        sorted(line.opponents, key=lambda each: ranks[each.name]),
        pb.ListPairingsRequest(page_size=LINES, page_token=visit.text("page")),
    )
    wanted = records_pb2.RecordFilter(tournament=tournament.id, entrant=name, forfeits_only=True)
    faults, has_more_faults = visit.reader.records(caller, wanted, 0, 10, newest_first=True)
    counts, worst_s = public_tournament.think_counts(tournament, name), line.think_worst_ms / 1000
    return visit.page(
        caller,
        "entrant.html",
        t=everyone.tournament,
        line=line,
        entry=next(each for each in everyone.tournament.entrants if each.name == name),
        ranks=ranks,
        barred=tournament.disqualified,
        decided_by=line.decided_by,
        opponents=opponents,
        more=more,
        think=charts.think_chart(counts, worst_s, tournament.event.clock) if any(counts) else None,
        forfeited=[row.record for row in faults],
        has_more_faults=has_more_faults,
    )


@needs("ListRecords")
def match_list(visit: PageRequest, caller: Caller) -> Response:
    summary = tournament_message(visit.tournament(caller))
    wanted = records_pb2.RecordFilter(
        tournament=summary.id,
        pairing=visit.text("pairing"),
        entrant=visit.text("entrant"),
        opponent=visit.text("opponent"),
        forfeits_only=bool(visit.number("forfeits")),
    )
    request = records_pb2.ListRecordsRequest(
        filter=wanted, page_token=visit.text("page"), newest_first=True
    )
    listed = visit.reader.list_records(caller, request)
    return visit.page(caller, "matches.html", t=summary, wanted=wanted, listed=listed)


@needs("ListPairings")
def pairing_list(visit: PageRequest, caller: Caller) -> Response:
    summary = tournament_message(visit.tournament(caller))
    request = pb.ListPairingsRequest(tournament=summary.id, page_token=visit.text("page"))
    listed = visit.reader.list_pairings(caller, request)
    return visit.page(caller, "pairings.html", t=summary, listed=listed)
