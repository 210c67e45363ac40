"""The forms that rename or erase an entrant, and delete a tournament."""

from starlette.responses import Response

from sedma.v1.entrants_pb2 import EraseEntrantRequest, RenameEntrantRequest
from sedma.v1.tournaments_pb2 import DeleteTournamentRequest

from ...errors import InputError
from ...text import spelling_of_name
from ..forms import Done, Form, posted
from ..page_request import PageRequest

_ENTRANTS = "/admin/entrants"
_EVENTS = "/admin/events"


async def rename_page(request: PageRequest) -> Response:
    return await request.show(request.admit("RenameEntrant"), "admin/rename.html")


@posted("RenameEntrant", page=rename_page)
async def rename(request: PageRequest, form: Form) -> Done:
    wanted = RenameEntrantRequest(name=request.text("name"), new_name=form.text("new_name"))
    renamed = await request.call("RenameEntrant", wanted)
    return Done(_ENTRANTS, f"The entrant is now called {renamed.name}.")


async def erase_page(request: PageRequest) -> Response:
    caller = request.admit("EraseEntrant")
    wanted = EraseEntrantRequest(name=request.text("name"), dry_run=True)
    found = await request.call("EraseEntrant", wanted)
    return await request.show(caller, "admin/erase.html", erasure=found)


@posted("EraseEntrant", page=erase_page)
async def erase(request: PageRequest, form: Form) -> Done:
    name = request.text("name")
    if spelling_of_name(form.text("again")).casefold() != spelling_of_name(name).casefold():
        raise InputError("that is not the entrant's name, so nothing was erased")
    erased = await request.call("EraseEntrant", EraseEntrantRequest(name=name))
    lines = ["The entrant is erased. These were out of reach:", *erased.out_of_reach]
    return Done(_ENTRANTS, "\n".join(lines))


async def delete_page(request: PageRequest) -> Response:
    caller = request.admit("DeleteTournament")
    wanted = DeleteTournamentRequest(id=request.http.path_params["id"], dry_run=True)
    found = await request.call("DeleteTournament", wanted)
    return await request.show(caller, "admin/delete.html", id=wanted.id, name=found.name)


@posted("DeleteTournament", page=delete_page)
async def delete(request: PageRequest, form: Form) -> Done:
    wanted = DeleteTournamentRequest(id=request.http.path_params["id"])
    await request.call("DeleteTournament", wanted)
    return Done(_EVENTS, f"The tournament {wanted.id} is deleted.")
