"""The home page, and the pages of a tournament's results."""

import contextlib
from collections.abc import Callable, Sized
from functools import partial

from markupsafe import Markup
from starlette.responses import Response

from sedma.v1 import records_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..errors import NotFoundError, SedmaError
from ..operations import PUBLIC, Caller, ResultOperations
from ..operations.paging import USUAL_PAGE, page_of, page_start
from ..operations.public_tournament import PublicTournament
from . import charts
from .league_chart import league_chart
from .page_request import PageRequest, needs, shared
from .renderer import link, render, templates

_PAGE = 64
"""A page of standings, of the cross table or of opponents has this many entrants."""
_UNCHANGED = 204
_CHART_PLACE = "<!-- chart -->"
"""All viewers share the results on either side of this, and each gets a chart of its own."""


def warm_up(reader: ResultOperations) -> None:
    """Do the slow first loading before play begins, so that no viewer waits for it."""
    for name in ("base.html", "parts.html", "stages.html", "results.html"):
        templates.get_template(name)
    with contextlib.suppress(SedmaError):
        reader.tournament(PUBLIC, "")


def _require_page(request: PageRequest, items: Sized) -> None:
    """Only a list's first page may be empty."""
    if request.text("page") and not items:
        raise NotFoundError("there is no such page of this list")


def _while_changing(
    page: Callable[[PageRequest, Caller, PublicTournament], Response],
) -> Callable[[PageRequest, Caller], Response]:
    """Give `page` the tournament, unless a poll says that it has seen this revision."""

    def answer(request: PageRequest, caller: Caller) -> Response:
        tournament = request.tournament(caller)
        if request.number("seen", -1) == tournament.revision:
            return Response(status_code=_UNCHANGED)
        return page(request, caller, tournament)

    return answer


@shared
@needs("ListTournaments")
def home(request: PageRequest, caller: Caller) -> Response:
    query = pb.ListTournamentsRequest(page_size=20, page_token=request.text("page"))
    reader, owner = request.reader, request.text("practices")
    listed = (
        reader.list_practices(caller, query, owner) if owner else reader.list_events(caller, query)
    )
    _require_page(request, listed.tournaments)
    practices = [] if owner else reader.practices_by_owner(caller)
    return request.page(caller, "home.html", listed=listed, owner=owner, practices=practices)


@shared
@needs("GetStandings")
@_while_changing
def tournament_page(request: PageRequest, caller: Caller, tournament: PublicTournament) -> Response:
    last = max(tournament.entrant_count - 1, 0)
    first, round_ = min(request.number("page"), last) // _PAGE * _PAGE, request.number("round")
    shown, (above, below) = request.cache.recent(
        _results_html, tournament, first, round_, request.site.is_static
    )
    charted, history = request.cache.recent(_history, tournament)
    return request.page(
        caller,
        "tournament.html",
        tournament=shown,
        revision=min(shown.revision, charted.revision),
        above=above,
        history=history,
        below=below,
    )


def _history(tournament: PublicTournament, name: str = "") -> charts.History | None:
    """Chart a ladder's entrants, or only the best and the one that is named."""
    points, uploads = tournament.rating_history(name)
    if not points:
        return None
    ranking = tournament.ranking()
    drawn = [*ranking[: charts.NAMED_LINES], name] if name else ranking
    return charts.history_chart(points, uploads, drawn)


def _results_html(
    tournament: PublicTournament, first: int, round_: int, is_static: bool
) -> list[Markup]:
    everyone = tournament.standings()
    summary, lines = everyone.tournament, everyone.standings[first : first + _PAGE]
    if is_static:
        del summary.warnings[:]  # They name those on the roster who did not play.
        if not tournament.has_ended:
            summary.warnings.append("This site was made before the end, and does not follow play.")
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
        league=league_chart(everyone),
        chart_place=Markup(_CHART_PLACE),
    )
    return list(map(Markup, html.split(_CHART_PLACE)))


@shared
@needs("GetStandings")
@_while_changing
def entrant(request: PageRequest, caller: Caller, tournament: PublicTournament) -> Response:
    name = request.text("name")
    tournament, everyone = request.cache.recent(PublicTournament.standings, tournament)
    ranks = {line.name: line.rank for line in everyone.standings}
    if name not in ranks:
        raise NotFoundError(f"{name[:64]!r} is not an entrant of {tournament.name}")
    line = everyone.standings[ranks[name] - 1]
    opponents, more = page_of(
        sorted(line.opponents, key=lambda each: ranks[each.name]),
        pb.ListPairingsRequest(page_size=_PAGE, page_token=request.text("page")),
    )
    _require_page(request, opponents)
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
        tournament=tournament,
        opponents=opponents,
        more=more,
        think=charts.think_chart(counts, worst_s, tournament.clock) if any(counts) else None,
        history=None if line.disqualified else _history(tournament, name),
        forfeited=[row.record for row in faults],
        has_more_faults=has_more_faults,
    )


@shared
@needs("ListRecords")
@_while_changing
def match_list(request: PageRequest, caller: Caller, tournament: PublicTournament) -> Response:
    wanted = records_pb2.RecordFilter(
        tournament=tournament.id,
        pairing=request.text("pairing"),
        entrant=request.text("entrant"),
        opponent=request.text("opponent"),
        forfeits_only=bool(request.number("forfeits")),
    )
    beyond, is_own = page_start(request.text("page")), bool(request.number("own"))
    rows, has_more = request.reader.records(
        caller, wanted, beyond, USUAL_PAGE, newest_first=True, any_offender=not is_own
    )
    _require_page(request, rows)
    return request.page(
        caller,
        "matches.html",
        t=tournament.summary(),
        tournament=tournament,
        wanted=wanted,
        is_own=is_own,
        records=[row.record for row in rows],
        more=str(rows[-1].seq) if has_more else "",
    )


@shared
@needs("ListPairings")
@_while_changing
def pairing_list(request: PageRequest, caller: Caller, tournament: PublicTournament) -> Response:
    query = pb.ListPairingsRequest(tournament=tournament.id, page_token=request.text("page"))
    listed = request.reader.list_pairings(caller, query)
    _require_page(request, listed.pairings)
    return request.page(
        caller, "pairings.html", t=tournament.summary(), tournament=tournament, listed=listed
    )
