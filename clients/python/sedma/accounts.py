"""The part of the client that manages entrants, invitations and co-organisers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from .uploads import UploadClient
from .v1 import entrants_pb2, entrants_pb2_grpc
from .v1.tournaments_pb2 import Detail


class AccountClient(UploadClient):
    @cached_property
    def _entrants(self) -> entrants_pb2_grpc.EntrantServiceStub:
        return entrants_pb2_grpc.EntrantServiceStub(self._channel)

    @cached_property
    def _organisers(self) -> entrants_pb2_grpc.OrganiserServiceStub:
        return entrants_pb2_grpc.OrganiserServiceStub(self._channel)

    def add_entrant(self, name: str, group: str = "") -> entrants_pb2.Credentials:
        request = entrants_pb2.AddEntrantRequest(name=name, group=group)
        return self._call(self._entrants.AddEntrant, request).credentials

    def import_entrants(
        self, roster: Mapping[str, Mapping[str, str]]
    ) -> list[entrants_pb2.Credentials]:
        """Add entrants from `roster`, which maps each name to its other columns and values."""
        request = entrants_pb2.ImportEntrantsRequest()
        for name, cells in roster.items():
            details = [Detail(column=column, value=value) for column, value in cells.items()]
            request.entrants.add(name=name, details=details)
        return list(self._call(self._entrants.ImportEntrants, request).credentials)

    def entrants(self) -> Iterator[entrants_pb2.Entrant]:
        for page in self._pages(self._entrants.ListEntrants, entrants_pb2.ListEntrantsRequest()):
            yield from page.entrants

    def rotate_token(self, name: str) -> entrants_pb2.Credentials:
        request = entrants_pb2.RotateTokenRequest(name=name)
        return self._call(self._entrants.RotateToken, request).credentials

    def revoke(self, name: str) -> entrants_pb2.Entrant:
        request = entrants_pb2.RevokeEntrantRequest(name=name)
        return self._call(self._entrants.RevokeEntrant, request).entrant

    def set_group(self, group: str, names: Iterable[str]) -> None:
        """Put entrants in a group, or in none if `group` is empty."""
        self._call(self._entrants.SetGroup, entrants_pb2.SetGroupRequest(names=names, group=group))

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
