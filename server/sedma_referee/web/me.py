"""An entrant's own pages: its uploads, practice, logs and results."""

from starlette.responses import Response

from sedma.v1 import submissions_pb2 as pb
from sedma.v1.play_pb2 import Rules
from sedma.v1.tournaments_pb2 import CancelTournamentRequest, StartPracticeRequest

from .. import house
from ..errors import NotFoundError, RoleError
from ..operations import Caller
from ..operations.own_results import own_practices, own_tournaments
from ..operations.practice import MAX_HOSTED_MATCHES, USUAL_MATCHES
from ..operations.public_tournament import PublicTournament
from .downloads import saved_as, streamed_file
from .forms import Done, Form, posted
from .page_request import PageRequest

_VERSIONS_A_PAGE = 10
_LOGS_A_PAGE = 10


def _entrant(request: PageRequest) -> Caller:
    caller = request.admit("ListSubmissions")
    if not caller.name:
        raise RoleError("this page is an entrant's own; an organiser's pages are at /admin")
    return caller


async def own_page(request: PageRequest) -> Response:
    _entrant(request)
    rules = await request.call("GetSubmissionRules", pb.GetSubmissionRulesRequest())
    query = pb.ListSubmissionsRequest(page_size=_VERSIONS_A_PAGE, page_token=request.text("page"))
    listed = await request.call("ListSubmissions", query)
    current = next((each for each in listed.submissions if each.current), None)
    if current is None and (query.page_token or listed.next_page_token):
        current = await _version(request, 0)
    asked = request.number("version", digits=9) or next((s.version for s in listed.submissions), 0)
    shown = await _version(request, asked) if asked else None

    def page(caller: Caller) -> Response:
        results = []
        for tournament, name in own_tournaments(request.reader, caller):
            recent, everyone = request.cache.recent(PublicTournament.standings, tournament)
            own = (line for line in everyone.standings if line.name == name)
            results += [(everyone, line, recent.has_passed(name)) for line in own]
        return request.page(
            caller,
            "me.html",
            rules=rules,
            listed=listed,
            current=current,
            shown=shown,
            results=results,
            practices=own_practices(request.reader, caller),
            opponents=house.NAMES,
            usual_matches=USUAL_MATCHES,
            most_matches=MAX_HOSTED_MATCHES,
        )

    return await request.run("GetStandings", page)


async def _version(request: PageRequest, number: int) -> pb.Submission | None:
    """Number 0 asks for the current version, of which there may be none."""
    try:
        found: pb.GetSubmissionResponse = await request.call(
            "GetSubmission", pb.GetSubmissionRequest(version=number)
        )
    except NotFoundError:
        if number:
            raise
        return None
    return found.submission


@posted("Submit", page=own_page, upload=True)
async def upload(request: PageRequest, form: Form) -> Done:
    _entrant(request)
    taken = (await request.call("Submit", form.upload("file"))).submission
    return Done("/me", f"Version {taken.version} was received, and will be checked.")


@posted("RollBack", page=own_page)
async def roll_back(request: PageRequest, form: Form) -> Done:
    _entrant(request)
    query = pb.RollBackRequest(version=form.number("version"))
    made = (await request.call("RollBack", query)).submission
    return Done("/me", f"Version {made.version} plays now, with the files of the one you chose.")


@posted("StartPractice", page=own_page)
async def start_practice(request: PageRequest, form: Form) -> Done:
    query = StartPracticeRequest(
        against=form.text("against"),
        matches=form.number("matches"),
        rules=Rules(players=form.number("players")),
        hosted=True,
    )
    await request.call("StartPractice", query)
    return Done("/me#practice")


@posted("CancelTournament", page=own_page)
async def stop_practice(request: PageRequest, form: Form) -> Done:
    _entrant(request)
    await request.call("CancelTournament", CancelTournamentRequest(id=form.text("id")))
    return Done("/me#practice")


async def download(request: PageRequest) -> Response:
    caller = _entrant(request)
    query = pb.GetSubmissionRequest(version=request.number("version", digits=9))
    version = (await request.call("GetSubmission", query)).submission.version
    wanted = pb.DownloadSubmissionRequest(version=version)
    name = saved_as(f"{caller.name}-v{version}", ".tar.gz")
    return await streamed_file(request, "DownloadSubmission", wanted, name, "application/gzip")


async def logs(request: PageRequest) -> Response:
    caller = _entrant(request)
    query = pb.ReadLogsRequest(
        tournament=request.text("tournament"),
        pairing=request.text("pairing"),
        page_size=_LOGS_A_PAGE,
        page_token=request.text("page"),
    )
    return await request.show(caller, "me_logs.html", listed=await request.call("ReadLogs", query))
