"""`/join`: where an invitation or a personal link leads."""

from starlette.responses import Response

from sedma.v1 import entrants_pb2 as pb

from ..errors import InputError, NotFoundError, TokenError
from ..operations import Role
from ..operations.links import personal_link, token_in
from .forms import Done, Form, posted
from .page_request import PageRequest


async def join_page(request: PageRequest) -> Response:
    if not request.site.address:
        raise NotFoundError("these pages only show results; join at those of `sedma serve`")
    found = None
    if code := request.text("code"):
        found = await request.call("GetInvitation", pb.GetInvitationRequest(code=code))
    caller = request.admit("GetInvitation")
    reply = await request.show(caller, "join.html", found=found, waiting=request.why_waiting)
    reply.headers["cache-control"] = "no-store"
    return reply


@posted("Join", page=join_page)
async def join(request: PageRequest, form: Form) -> Done:
    asked = pb.JoinRequest(code=request.text("code"), name=form.text("name"))
    joined = (await request.call("Join", asked)).credentials
    secrets = link_and_token(request, joined.token)
    return Done("/join", f"You have joined as {joined.name}.", secrets, sign_in=joined.token)


@posted(None, page=join_page)
async def use_personal_link(request: PageRequest, form: Form) -> Done:
    request.dispatcher.attempts.count(request.client_address)
    token, access = token_in(form.text("link")), request.dispatcher.access
    if access.why_waiting(token):
        return Done("/join", sign_in=token)
    try:
        caller = access.admit(token or "none", "GetStandings")
    except TokenError:
        raise InputError(
            "this link is incomplete, or has been replaced or revoked; "
            "ask the organiser for a new one"
        ) from None
    if caller.role is Role.ADMIN:
        return Done("/admin", sign_in=token)
    return Done("/join", secrets=link_and_token(request, token), sign_in=token)


def link_and_token(request: PageRequest, token: str) -> dict[str, str]:
    return {"Personal link": personal_link(request.origin, token), "Token": token}
