"""The organiser's page of invitations."""

from starlette.responses import Response

from sedma.v1 import entrants_pb2 as pb

from ...operations.invitations import USUAL_CAP, USUAL_DAYS
from ...operations.links import invitation_link
from ..forms import Done, Form, posted
from ..page_request import PageRequest

_INVITATIONS = "/admin/invitations"


async def invitation_list(request: PageRequest) -> Response:
    asked = pb.ListInvitationsRequest(page_token=request.text("page"))
    listed = await request.call("ListInvitations", asked)
    for each in listed.invitations:
        each.link = invitation_link(request.origin, each.code)
    return await request.show(
        request.admit("ListInvitations"),
        "admin/invitations.html",
        listed=listed,
        usual_cap=USUAL_CAP,
        usual_days=USUAL_DAYS,
    )


@posted("CreateInvitation", page=invitation_list)
async def create(request: PageRequest, form: Form) -> Done:
    asked = pb.CreateInvitationRequest(
        group=form.text("group"),
        expires_at=form.time("expires"),
        cap=form.number("cap"),
        needs_approval=bool(form.text("approval")),
    )
    made = (await request.call("CreateInvitation", asked)).invitation
    return Done(_INVITATIONS, f"Invitation {made.number} is open. Hand out its link.")


@posted("WithdrawInvitation", page=invitation_list)
async def withdraw(request: PageRequest, form: Form) -> Done:
    number = form.number("number")
    await request.call("WithdrawInvitation", pb.WithdrawInvitationRequest(invitation=number))
    return Done(_INVITATIONS, f"Invitation {number} is withdrawn. Those who have joined stay.")
