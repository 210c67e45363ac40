"""The operations on invitations: making them, joining by them, and approving those who joined."""

from datetime import UTC, datetime, timedelta

from sedma.v1 import entrants_pb2 as pb

from ..errors import ConflictError, ExistsError, InputError
from ..store import Connection, Database, accounts, invitations, submissions
from ..store.invitations import Invitation
from ..submissions.deadlines import parse_deadline
from ..text import clean_name, timestamp
from .access import Caller
from .entrants import MAX_IMPORT, EntrantOperations, group_named, named
from .links import code_in, invitation_link
from .paging import page_of

USUAL_CAP = 100
USUAL_DAYS = 14
_REFUSALS = {
    "full": "this invitation is full; ask the organiser for another",
    "expired": "this invitation has expired; ask the organiser for another",
    "withdrawn": "the organiser has withdrawn this invitation",
}


class InvitationOperations:
    def __init__(self, database: Database, entrants: EntrantOperations) -> None:
        self._database = database
        self._entrants = entrants

    async def create_invitation(
        self, caller: Caller, request: pb.CreateInvitationRequest
    ) -> pb.CreateInvitationResponse:
        expires_at = _expiry(request.expires_at)
        if request.cap > MAX_IMPORT:
            raise InputError(f"an invitation takes at most {MAX_IMPORT:,} entrants")

        def add(connection: Connection) -> Invitation:
            return invitations.add(
                connection,
                group=group_named(connection, request.group),
                expires_at=expires_at,
                cap=request.cap or USUAL_CAP,
                needs_approval=request.needs_approval,
            )

        made = await self._database.write(add)
        return pb.CreateInvitationResponse(invitation=self._message(made))

    async def list_invitations(
        self, caller: Caller, request: pb.ListInvitationsRequest
    ) -> pb.ListInvitationsResponse:
        page, token = page_of(await self._database.read(invitations.newest_first), request)
        listed = map(self._message, page)
        return pb.ListInvitationsResponse(invitations=listed, next_page_token=token)

    async def withdraw_invitation(
        self, caller: Caller, request: pb.WithdrawInvitationRequest
    ) -> pb.WithdrawInvitationResponse:
        withdrawn = await self._database.write(invitations.withdraw, request.invitation)
        return pb.WithdrawInvitationResponse(invitation=self._message(withdrawn))

    def get_invitation(
        self, caller: Caller, request: pb.GetInvitationRequest
    ) -> pb.GetInvitationResponse:
        with self._database.reading() as connection:
            found = self._message(invitations.with_code(connection, code_in(request.code)))
        return pb.GetInvitationResponse(invitation=found, refusal=_REFUSALS.get(found.state, ""))

    async def join(self, caller: Caller, request: pb.JoinRequest) -> pb.JoinResponse:
        name = clean_name(request.name)

        def check(connection: Connection) -> Invitation:
            invitation = invitations.with_code(connection, code_in(request.code))
            if refusal := _REFUSALS.get(invitation.state(timestamp())):
                raise ConflictError(refusal)
            if name.casefold() in accounts.by_folded_name(connection):
                raise ExistsError(
                    f"the name {name!r} is taken; choose another. If it is yours, "
                    "use your personal link, or ask the organiser for a new one"
                )
            return invitation

        def add(connection: Connection) -> tuple[str, bool]:
            invitation = check(connection)
            waiting, group = invitation.needs_approval, invitation.group
            columns = {"group": group, "waiting": waiting, "invitation": invitation.seq}
            return accounts.add(connection, name, {}, **columns), waiting

        # Anyone may call this, and a refused call must not delay the writing of results.
        await self._database.read(check)
        token, waiting = await self._entrants.change(add)
        return pb.JoinResponse(credentials=self._entrants.credentials(name, token), waiting=waiting)

    async def approve_entrants(
        self, caller: Caller, request: pb.ApproveEntrantsRequest
    ) -> pb.ApproveEntrantsResponse:
        def approve(connection: Connection) -> None:
            for account in named(connection, request.names):
                accounts.update(connection, account, waiting=False)

        await self._entrants.change(approve)
        return pb.ApproveEntrantsResponse()

    async def decline_entrants(
        self, caller: Caller, request: pb.DeclineEntrantsRequest
    ) -> pb.DeclineEntrantsResponse:
        def decline(connection: Connection) -> None:
            for account in named(connection, request.names):
                if not account.waiting or submissions.kept(connection, account.name):
                    reason = "has an upload" if account.waiting else "does not wait for approval"
                    raise ConflictError(f"{account.name!r} {reason}; revoke or erase it instead")
                submissions.set_deadline(connection, account.name, None)
                accounts.remove(connection, account)

        await self._entrants.change(decline)
        return pb.DeclineEntrantsResponse()

    def _message(self, invitation: Invitation) -> pb.Invitation:
        return pb.Invitation(
            number=invitation.seq,
            code=invitation.code,
            link=invitation_link(self._entrants.pages_url, invitation.code),
            group=invitation.group,
            expires_at=invitation.expires_at,
            cap=invitation.cap,
            joined=invitation.joined,
            needs_approval=invitation.needs_approval,
            state=invitation.state(timestamp()),
        )


def _expiry(text: str) -> str:
    if not text.strip():
        return timestamp(datetime.now(UTC) + timedelta(days=USUAL_DAYS))
    time = parse_deadline(text)
    if time is not None and time <= timestamp():
        raise InputError(f"the invitation would have expired at {time}; give a later time")
    return time or ""
