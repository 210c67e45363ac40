"""The organiser's pages of co-organisers and of the audit log."""

from starlette.responses import Response

from sedma.v1 import entrants_pb2 as pb

from ...operations.audit import action_text, actor_text
from ..forms import Done, Form, posted
from ..join import link_and_token
from ..page_request import PageRequest

_ORGANISERS = "/admin/organisers"


async def organiser_list(request: PageRequest) -> Response:
    listed = await request.call("ListOrganisers", pb.ListOrganisersRequest())
    caller = request.admit("ListOrganisers")
    return await request.show(caller, "admin/organisers.html", organisers=listed.organisers)


@posted("AddOrganiser", page=organiser_list)
async def add(request: PageRequest, form: Form) -> Done:
    asked = pb.AddOrganiserRequest(organiser=form.text("name"))
    added = (await request.call("AddOrganiser", asked)).credentials
    notice = f"{added.name} is now a co-organiser."
    return Done(_ORGANISERS, notice, link_and_token(request, added.token))


@posted("RemoveOrganiser", page=organiser_list)
async def remove(request: PageRequest, form: Form) -> Done | Response:
    name = form.text("name")
    if not form.is_confirmed:
        return await form.preview(
            "admin/confirm.html",
            question=f"Remove the co-organiser {name}?",
            effect="The link and token stop working at once. The audit log keeps the name.",
            verb="Remove",
            back=_ORGANISERS,
        )
    await request.call("RemoveOrganiser", pb.RemoveOrganiserRequest(organiser=name))
    return Done(_ORGANISERS, f"{name} is no longer a co-organiser.")


async def audit_log(request: PageRequest) -> Response:
    log = await request.call(
        "ListAuditLog", pb.ListAuditLogRequest(page_token=request.text("page"))
    )
    return await request.show(
        request.admit("ListAuditLog"),
        "admin/audit.html",
        log=log,
        actor_text=actor_text,
        action_text=action_text,
    )
