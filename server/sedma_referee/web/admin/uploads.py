"""The organiser's page of uploads: the deadline, who has handed in, and uploading for someone."""

from starlette.responses import Response

from sedma.v1 import submissions_pb2 as pb

from ...errors import InputError
from ..downloads import saved_as, streamed_file
from ..forms import Done, Form, posted
from ..page_request import PageRequest
from ..renderer import link

_PATH = "/admin/uploads"


async def all_summaries(request: PageRequest) -> list[pb.SubmissionSummary]:
    pages = request.call_all_pages("ListSubmissionSummaries", pb.ListSubmissionSummariesRequest())
    return [each async for page in pages for each in page.summaries]


def common_deadline(rules: pb.GetSubmissionRulesResponse) -> str:
    return next((each.time for each in rules.deadlines if not each.entrant), "")


async def uploads(request: PageRequest) -> Response:
    caller = request.admit("ListSubmissionSummaries")
    everyone = await all_summaries(request)
    rules = await request.call("GetSubmissionRules", pb.GetSubmissionRulesRequest())
    group = request.text("group")
    return await request.show(
        caller,
        "admin/uploads.html",
        rules=rules,
        deadline=common_deadline(rules),
        group=group,
        groups=sorted({each.group for each in everyone} - {""}),
        summaries=[each for each in everyone if group in ("", each.group)],
    )


async def report(request: PageRequest) -> Response:
    caller = request.admit("ListSubmissionSummaries")
    version = request.number("version", digits=9)
    wanted = pb.GetSubmissionRequest(entrant=request.text("entrant"), version=version)
    found = await request.call("GetSubmission", wanted)
    return await request.show(caller, "admin/upload.html", upload=found.submission)


async def download_all(request: PageRequest) -> Response:
    wanted = pb.DownloadAllSubmissionsRequest(group=request.text("group"))
    request.admit("DownloadAllSubmissions")
    name = saved_as(f"uploads {wanted.group}", ".zip")
    return await streamed_file(request, "DownloadAllSubmissions", wanted, name, "application/zip")


@posted("SetDeadline", page=uploads)
async def set_deadline(request: PageRequest, form: Form) -> Done:
    return await _set_time(request, form, "", "The deadline")


@posted("SetDeadline", page=uploads)
async def set_extension(request: PageRequest, form: Form) -> Done:
    entrant = _chosen_entrant(form)
    return await _set_time(request, form, entrant, f"The extension for {entrant}")


@posted("ListSubmissionSummaries", page=uploads, upload=True)
async def upload_for_entrant(request: PageRequest, form: Form) -> Done:
    made = (await request.call("Submit", form.upload("bot", _chosen_entrant(form)))).submission
    notice = f"Received as version {made.version} of {made.entrant}. It plays once it has passed."
    return Done(link(_PATH, group=request.text("group")), notice)


async def _set_time(request: PageRequest, form: Form, entrant: str, what: str) -> Done:
    if not (time := "none" if form.text("remove") else form.time("time")):
        raise InputError("choose a date and a time")
    await request.call("SetDeadline", pb.SetDeadlineRequest(entrant=entrant, time=time))
    outcome = "removed" if form.text("remove") else "set"
    return Done(link(_PATH, group=request.text("group")), f"{what} is {outcome}.")


def _chosen_entrant(form: Form) -> str:
    if not form.text("entrant"):
        raise InputError("choose an entrant")
    return form.text("entrant")
