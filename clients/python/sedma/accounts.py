"""The part of the client that manages entrants, invitations and co-organisers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from .uploads import UploadClient
from .v1 import entrants_pb2, entrants_pb2_grpc
from .v1.tournaments_pb2 import Detail


def roster_messages(
    roster: Mapping[str, Mapping[str, str]], group: str
) -> list[entrants_pb2.Entrant]:
    return [
        entrants_pb2.Entrant(
            name=name,
            details=[Detail(column=column, value=value) for column, value in cells.items()],
            group=group,
        )
        for name, cells in roster.items()
    ]


class AccountClient(UploadClient):
    @cached_property
    def _entrants(self) -> entrants_pb2_grpc.EntrantServiceStub:
        return entrants_pb2_grpc.EntrantServiceStub(self._channel)

    @cached_property
    def _invitations(self) -> entrants_pb2_grpc.InvitationServiceStub:
        return entrants_pb2_grpc.InvitationServiceStub(self._channel)

    @cached_property
    def _organisers(self) -> entrants_pb2_grpc.OrganiserServiceStub:
        return entrants_pb2_grpc.OrganiserServiceStub(self._channel)

    def add_entrant(self, name: str, group: str = "") -> entrants_pb2.Credentials:
        request = entrants_pb2.AddEntrantRequest(name=name, group=group)
        return self._call(self._entrants.AddEntrant, request).credentials

    def import_entrants(
        self, roster: Mapping[str, Mapping[str, str]], group: str = ""
    ) -> list[entrants_pb2.Credentials]:
        """Add entrants from `roster`, which maps each name to its other columns and values."""
        request = entrants_pb2.ImportEntrantsRequest(entrants=roster_messages(roster, group))
        return list(self._call(self._entrants.ImportEntrants, request).credentials)

    def preview_import(
        self, roster: Mapping[str, Mapping[str, str]], group: str = ""
    ) -> list[entrants_pb2.RosterRow]:
        """Say what `import_entrants` would do with each row."""
        request = entrants_pb2.PreviewImportRequest(entrants=roster_messages(roster, group))
        return list(self._call(self._entrants.PreviewImport, request).rows)

    def entrants(self) -> Iterator[entrants_pb2.Entrant]:
        for page in self._pages(self._entrants.ListEntrants, entrants_pb2.ListEntrantsRequest()):
            yield from page.entrants

    def rotate_token(self, name: str) -> entrants_pb2.Credentials:
        request = entrants_pb2.RotateTokenRequest(name=name)
        return self._call(self._entrants.RotateToken, request).credentials

    def revoke(self, name: str) -> entrants_pb2.Entrant:
        request = entrants_pb2.RevokeEntrantRequest(name=name)
        return self._call(self._entrants.RevokeEntrant, request).entrant

    def rename_entrant(self, name: str, new_name: str) -> str:
        request = entrants_pb2.RenameEntrantRequest(name=name, new_name=new_name)
        return self._call(self._entrants.RenameEntrant, request, timeout=None).name

    def erase_entrant(
        self, name: str, *, dry_run: bool = False
    ) -> entrants_pb2.EraseEntrantResponse:
        """Erase an entrant for good. The reply says what that cannot reach."""
        request = entrants_pb2.EraseEntrantRequest(name=name, dry_run=dry_run)
        return self._call(self._entrants.EraseEntrant, request, timeout=None)

    def set_group(self, group: str, names: Iterable[str]) -> None:
        """Put entrants in a group, or in none if `group` is empty."""
        self._call(self._entrants.SetGroup, entrants_pb2.SetGroupRequest(names=names, group=group))

    def create_invitation(
        self, *, group: str = "", expires_at: str = "", cap: int = 0, needs_approval: bool = False
    ) -> entrants_pb2.Invitation:
        """Make a link to join by. Unless told otherwise, it takes 100 entrants within 14 days."""
        request = entrants_pb2.CreateInvitationRequest(
            group=group, expires_at=expires_at, cap=cap, needs_approval=needs_approval
        )
        return self._call(self._invitations.CreateInvitation, request).invitation

    def invitations(self) -> Iterator[entrants_pb2.Invitation]:
        request = entrants_pb2.ListInvitationsRequest()
        for page in self._pages(self._invitations.ListInvitations, request):
            yield from page.invitations

    def withdraw_invitation(self, number: int) -> entrants_pb2.Invitation:
        request = entrants_pb2.WithdrawInvitationRequest(invitation=number)
        return self._call(self._invitations.WithdrawInvitation, request).invitation

    def invitation(self, code: str) -> entrants_pb2.Invitation:
        """Get the invitation that has this code or link. This needs no token."""
        request = entrants_pb2.GetInvitationRequest(code=code)
        return self._call(self._invitations.GetInvitation, request).invitation

    def join(self, code: str, name: str) -> entrants_pb2.JoinResponse:
        """Become an entrant by an invitation's code or link. This needs no token."""
        return self._call(self._invitations.Join, entrants_pb2.JoinRequest(code=code, name=name))

    def approve(self, names: Iterable[str]) -> None:
        request = entrants_pb2.ApproveEntrantsRequest(names=names)
        self._call(self._invitations.ApproveEntrants, request)

    def decline(self, names: Iterable[str]) -> None:
        """Remove entrants who wait for approval."""
        request = entrants_pb2.DeclineEntrantsRequest(names=names)
        self._call(self._invitations.DeclineEntrants, request)

    def add_organiser(self, name: str) -> entrants_pb2.Credentials:
        request = entrants_pb2.AddOrganiserRequest(organiser=name)
        return self._call(self._organisers.AddOrganiser, request).credentials

    def organisers(self) -> list[entrants_pb2.Organiser]:
        request = entrants_pb2.ListOrganisersRequest()
        return list(self._call(self._organisers.ListOrganisers, request).organisers)

    def remove_organiser(self, name: str) -> None:
        request = entrants_pb2.RemoveOrganiserRequest(organiser=name)
        self._call(self._organisers.RemoveOrganiser, request)

    def audit_log(self) -> Iterator[entrants_pb2.AuditEntry]:
        """Yield every change that was made, newest first."""
        for page in self._pages(self._organisers.ListAuditLog, entrants_pb2.ListAuditLogRequest()):
            yield from page.entries
