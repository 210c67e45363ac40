"""The organiser's pages that list events, make one, and steer or delete it."""

from functools import partial

from starlette.responses import Response

from sedma.v1 import tournaments_pb2 as pb

from ... import house
from ...errors import ConflictError, InputError, OpenExtensionError
from ..forms import Done, Form, posted
from ..page_request import PageRequest
from ..renderer import link
from . import event_form
from .entrants import all_entrants


def event_url(id_: str, page: str = "") -> str:
    return link(f"/admin/events/{id_}{page}")


async def asked_tournament(request: PageRequest) -> pb.Tournament:
    query = pb.GetTournamentRequest(id=request.http.path_params["id"])
    reply: pb.GetTournamentResponse = await request.call("GetTournament", query)
    return reply.tournament


async def event_list(request: PageRequest) -> Response:
    caller = request.admit("CreateTournament")
    query = pb.ListTournamentsRequest(page_token=request.text("page"))
    listed = await request.run(
        "ListTournaments", partial(request.reader.list_events, request=query)
    )
    groups = sorted({entrant.group for entrant in await all_entrants(request) if entrant.group})
    context = {"listed": listed, "groups": groups, "built_ins": house.NAMES}
    return await request.show(caller, "admin/events.html", **context)


@posted("CreateTournament", page=event_list)
async def create(request: PageRequest, form: Form) -> Done | Response:
    if request.text("from") != "file":
        try:
            return await _create(request, form, event_form.event_text(form), event_form.FILE_NAME)
        except InputError as error:
            raise InputError(event_form.without_place(str(error))) from None
    name = form.required_file("file").filename or ""
    try:
        text = (await form.data("file")).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text; save the event file as UTF-8") from None
    return await _create(request, form, text, name)


async def _create(request: PageRequest, form: Form, text: str, file_name: str) -> Done | Response:
    if form.is_confirmed:
        asked = pb.CreateTournamentRequest(event=text, file_name=file_name)
        made = (await request.call("CreateTournament", asked)).tournament
        return Done(event_url(made.id), f"{made.name} is prepared. Start it when all are ready.")
    report, obstacle = None, ""
    try:
        report = await request.call("DryRun", pb.DryRunRequest(event=text, file_name=file_name))
    except ConflictError as error:
        obstacle = str(error)  # An event may be prepared before anyone has handed in.
    return await form.preview(
        "admin/event_preview.html", text=text, report=report, obstacle=obstacle
    )


async def event_page(request: PageRequest) -> Response:
    caller = request.admit("StartTournament")
    return await request.show(caller, "admin/event.html", t=await asked_tournament(request))


@posted("StartTournament", page=event_page)
async def start(request: PageRequest, form: Form) -> Done | Response:
    t = await asked_tournament(request)
    asked = pb.StartTournamentRequest(id=t.id, respect_extensions=not form.is_confirmed)
    try:
        await request.call("StartTournament", asked)
    except OpenExtensionError as error:
        return await form.preview(
            "admin/confirm.html",
            question=f"Start {t.name} now?",
            effect=str(error),
            verb="Start anyway",
            back=event_url(t.id),
        )
    return Done(event_url(t.id), "It has started.")


@posted("PauseTournament", page=event_page)
async def pause(request: PageRequest, form: Form) -> Done:
    asked = pb.PauseTournamentRequest(id=request.http.path_params["id"])
    after = (await request.call("PauseTournament", asked)).tournament
    return Done(event_url(after.id), "It is paused. The matches in progress are played out.")


@posted("ResumeTournament", page=event_page)
async def resume(request: PageRequest, form: Form) -> Done:
    asked = pb.ResumeTournamentRequest(id=request.http.path_params["id"])
    after = (await request.call("ResumeTournament", asked)).tournament
    return Done(event_url(after.id), "Play goes on.")


# An entrant may call CancelTournament for its practice, but this form is the organiser's.
@posted("PauseTournament", page=event_page)
async def cancel(request: PageRequest, form: Form) -> Done | Response:
    t = await asked_tournament(request)
    if not form.is_confirmed:
        return await form.preview(
            "admin/confirm.html",
            question=f"End {t.name} for good?",
            effect="It cannot be resumed, and its decks are revealed. Its results stay, "
            "but matches in progress get none.",
            verb="End it",
            back=event_url(t.id),
        )
    await request.call("CancelTournament", pb.CancelTournamentRequest(id=t.id))
    return Done(event_url(t.id), "It is cancelled. Its results stay.")


async def delete_page(request: PageRequest) -> Response:
    caller = request.admit("DeleteTournament")
    wanted = pb.DeleteTournamentRequest(id=request.http.path_params["id"], dry_run=True)
    found = await request.call("DeleteTournament", wanted)
    return await request.show(caller, "admin/delete.html", id=wanted.id, name=found.name)


@posted("DeleteTournament", page=delete_page)
async def delete(request: PageRequest, form: Form) -> Done:
    wanted = pb.DeleteTournamentRequest(id=request.http.path_params["id"])
    await request.call("DeleteTournament", wanted)
    return Done("/admin/events", f"The tournament {wanted.id} is deleted.")
