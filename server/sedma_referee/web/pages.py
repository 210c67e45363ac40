"""The home page, and the pages of a tournament's results."""

import contextlib
from functools import partial

from markupsafe import Markup
from starlette.responses import Response

from sedma.v1 import records_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..errors import NotFoundError, SedmaError
from ..operations import PUBLIC, Caller, ResultOperations
from ..operations.paging import page_of
from ..operations.public_tournament import PublicTournament
from . import charts
from .page_request import PageRequest, needs, shared
from .renderer import link, render, templates

_PAGE = 64
"""A page of standings, of the cross table or of opponents has this many entrants."""
_UNCHANGED = 204


def warm_up(reader: ResultOperations) -> None:
    """Do the slow first loading before play begins, so that no viewer waits for it."""
    for name in ("base.html", "parts.html", "stages.html", "results.html"):
        templates.get_template(name)
    with contextlib.suppress(SedmaError):
        reader.tournament(PUBLIC, "")


@shared
@needs("ListTournaments")
def home(request: PageRequest, caller: Caller) -> Response:
    query = pb.ListTournamentsRequest(page_size=20, page_token=request.text("page"))
    return request.page(caller, "home.html", listed=request.reader.list_tournaments(caller, query))


@shared
@needs("GetStandings")
def tournament_page(request: PageRequest, caller: Caller) -> Response:
    tournament = request.tournament(caller)
    if request.number("seen", -1) == tournament.revision:
        return Response(status_code=_UNCHANGED)
    first, round_ = request.number("page"), request.number("round")
    tournament, html = request.cache.recent(_results_html, tournament, first, round_)
    return request.page(caller, "tournament.html", tournament=tournament, html=html)


def _results_html(tournament: PublicTournament, first: int, round_: int) -> Markup:
    everyone = tournament.standings()
    summary, lines = everyone.tournament, everyone.standings[first : first + _PAGE]
    ranking = [line.name for line in everyone.standings if not line.disqualified]
    html = render(
        "results.html",
        t=summary,
        lines=lines,
        is_provisional=everyone.provisional,
        first=first,
        size=_PAGE,
        scale=charts.rating_scale(lines),
        cross_rows=partial(charts.cross_rows, lines, link(f"/tournaments/{summary.id}/matches")),
        tournament=tournament,
        shown_round=round_,
        history=charts.history_chart(*tournament.rating_history(), ranking),
        named_lines=charts.NAMED_LINES,
    )
    return Markup(html)


@shared
@needs("GetStandings")
def entrant(request: PageRequest, caller: Caller) -> Response:
    tournament, name = request.tournament(caller), request.text("name")
    if request.number("seen", -1) == tournament.revision:
        return Response(status_code=_UNCHANGED)
    tournament, everyone = request.cache.recent(PublicTournament.standings, tournament)
    ranks = {line.name: line.rank for line in everyone.standings}
    if name not in ranks:
        raise NotFoundError(f"{name[:64]!r} is not an entrant of {tournament.name}")
    line = everyone.standings[ranks[name] - 1]
    opponents, more = page_of(
        sorted(line.opponents, key=lambda each: ranks[each.name]),
        pb.ListPairingsRequest(page_size=_PAGE, page_token=request.text("page")),
    )
    wanted = records_pb2.RecordFilter(tournament=tournament.id, entrant=name, forfeits_only=True)
    faults, has_more_faults = request.reader.records(caller, wanted, 0, 10, newest_first=True)
    counts, worst_s = tournament.think_counts(name), line.think_worst_ms / 1000
    return request.page(
        caller,
        "entrant.html",
        t=everyone.tournament,
        line=line,
        is_provisional=everyone.provisional,
        entry=next(each for each in everyone.tournament.entrants if each.name == name),
        ranks=ranks,
        disqualified=tournament.disqualified,
        opponents=opponents,
        more=more,
        think=charts.think_chart(counts, worst_s, tournament.clock) if any(counts) else None,
        history=None
        if line.disqualified
        else charts.history_chart(*tournament.rating_history(name), [name]),
        forfeited=[row.record for row in faults],
        has_more_faults=has_more_faults,
    )


@needs("ListRecords")
def match_list(request: PageRequest, caller: Caller) -> Response:
    summary = request.tournament(caller).summary()
    wanted = records_pb2.RecordFilter(
        tournament=summary.id,
        pairing=request.text("pairing"),
        entrant=request.text("entrant"),
        opponent=request.text("opponent"),
        forfeits_only=bool(request.number("forfeits")),
    )
    query = records_pb2.ListRecordsRequest(
        filter=wanted, page_token=request.text("page"), newest_first=True
    )
    listed = request.reader.list_records(caller, query)
    return request.page(caller, "matches.html", t=summary, wanted=wanted, listed=listed)


@needs("ListPairings")
def pairing_list(request: PageRequest, caller: Caller) -> Response:
    summary = request.tournament(caller).summary()
    query = pb.ListPairingsRequest(tournament=summary.id, page_token=request.text("page"))
    listed = request.reader.list_pairings(caller, query)
    return request.page(caller, "pairings.html", t=summary, listed=listed)
