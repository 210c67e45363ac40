"""A typed client for a server's API. Replies are the messages of `sedma.v1`."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property

from .accounts import AccountClient
from .base_client import ApiError
from .game import Clock, Rules
from .v1 import play_pb2, records_pb2, records_pb2_grpc
from .v1 import tournaments_pb2 as pb
from .v1 import tournaments_pb2_grpc as pb_grpc

__all__ = ["ApiError", "Client"]


class Client(AccountClient):
    """A client for a server's API.

    `address`, `token` and `ca_file` default to SEDMA_ADDRESS, SEDMA_TOKEN and SEDMA_CA_FILE.
    """

    @cached_property
    def _tournaments(self) -> pb_grpc.TournamentServiceStub:
        return pb_grpc.TournamentServiceStub(self._channel)

    @cached_property
    def _records(self) -> records_pb2_grpc.RecordServiceStub:
        return records_pb2_grpc.RecordServiceStub(self._channel)

    def create_tournament(
        self,
        event: str,
        *,
        file_name: str = "",
        start: bool = False,
        request_id: str = "",
        respect_extensions: bool = False,
    ) -> pb.Tournament:
        """`event` is the text of an event file. Repeating a `request_id` creates nothing new."""
        request = pb.CreateTournamentRequest(
            event=event,
            file_name=file_name,
            start=start,
            request_id=request_id or uuid.uuid4().hex,
            respect_extensions=respect_extensions,
        )
        return self._call(self._tournaments.CreateTournament, request, tries=3).tournament

    def dry_run(self, event: str, *, file_name: str = "") -> pb.DryRunResponse:
        request = pb.DryRunRequest(event=event, file_name=file_name)
        return self._call(self._tournaments.DryRun, request, timeout=None)

    def start(self, tournament: str, *, respect_extensions: bool = False) -> pb.Tournament:
        """With `respect_extensions`, it is refused while an entrant's extension is open."""
        request = pb.StartTournamentRequest(id=tournament, respect_extensions=respect_extensions)
        return self._call(self._tournaments.StartTournament, request).tournament

    def pause(self, tournament: str) -> pb.Tournament:
        request = pb.PauseTournamentRequest(id=tournament)
        return self._call(self._tournaments.PauseTournament, request).tournament

    def resume(self, tournament: str) -> pb.Tournament:
        request = pb.ResumeTournamentRequest(id=tournament)
        return self._call(self._tournaments.ResumeTournament, request).tournament

    def cancel(self, tournament: str) -> pb.Tournament:
        request = pb.CancelTournamentRequest(id=tournament)
        return self._call(self._tournaments.CancelTournament, request).tournament

    def delete_tournament(self, id_: str, /, *, dry_run: bool = False) -> None:
        request = pb.DeleteTournamentRequest(id=id_, dry_run=dry_run)
        self._call(self._tournaments.DeleteTournament, request, timeout=None)

    def disqualify(
        self, tournament: str, entrant: str, reason: str, *, note: str = ""
    ) -> pb.Tournament:
        """Everyone can read the `reason` for a ruling, and only organisers its `note`."""
        request = pb.DisqualifyRequest(
            tournament=tournament, entrant=entrant, reason=reason, note=note
        )
        return self._call(self._tournaments.Disqualify, request).tournament

    def reinstate(
        self, tournament: str, entrant: str, reason: str, *, note: str = ""
    ) -> pb.Tournament:
        """Undo a disqualification."""
        request = pb.ReinstateRequest(
            tournament=tournament, entrant=entrant, reason=reason, note=note
        )
        return self._call(self._tournaments.Reinstate, request).tournament

    def void(self, tournament: str, pairing: str, reason: str, *, note: str = "") -> pb.Tournament:
        request = pb.VoidPairingRequest(
            tournament=tournament, pairing=pairing, reason=reason, note=note
        )
        return self._call(self._tournaments.VoidPairing, request).tournament

    def preview_ruling(self, tournament: str, kind: str, subject: str) -> pb.PreviewRulingResponse:
        """Say what a ruling would change. `kind` is `disqualify`, `reinstate` or `void`."""
        request = pb.PreviewRulingRequest(tournament=tournament, kind=kind, subject=subject)
        return self._call(self._tournaments.PreviewRuling, request)

    def rulings(self, tournament: str = "") -> Iterator[pb.Ruling]:
        """Yield a tournament's rulings with their private notes, oldest first."""
        request = pb.ListRulingsRequest(tournament=tournament)
        for page in self._pages(self._tournaments.ListRulings, request):
            yield from page.rulings

    def practice(
        self,
        against: str = "greedy",
        matches: int = 10,
        *,
        rules: Rules | None = None,
        clock: Clock | None = None,
        hosted: bool = False,
    ) -> pb.Tournament:
        """Play this entrant's bots that connect with SEDMA_TOURNAMENT=practice.

        With `hosted`, the server plays its current upload instead.
        """
        request = pb.StartPracticeRequest(
            against=against,
            matches=matches,
            rules=play_pb2.Rules(**asdict(rules or Rules())),
            clock=play_pb2.Clock(**asdict(clock)) if clock else None,
            request_id=uuid.uuid4().hex,
            hosted=hosted,
        )
        return self._call(self._tournaments.StartPractice, request, tries=3).tournament

    def tournament(self, tournament: str = "") -> pb.Tournament:
        """Get a tournament. An empty id means the newest, as in `standings` and `pairings`."""
        request = pb.GetTournamentRequest(id=tournament)
        return self._call(self._tournaments.GetTournament, request).tournament

    def tournaments(self, state: str = "") -> Iterator[pb.Tournament]:
        request = pb.ListTournamentsRequest(state=state)
        for page in self._pages(self._tournaments.ListTournaments, request):
            yield from page.tournaments

    def watch(self, tournament: str, after_revision: int = 0) -> Iterator[pb.Tournament]:
        """Yield the tournament after each change, until it has ended."""
        request = pb.WatchTournamentRequest(id=tournament, after_revision=after_revision)
        for reply in self._stream(self._tournaments.WatchTournament, request):
            request.id, request.after_revision = reply.tournament.id, reply.tournament.revision
            yield reply.tournament

    def pairings(self, tournament: str = "", entrant: str = "") -> Iterator[pb.Pairing]:
        request = pb.ListPairingsRequest(tournament=tournament, entrant=entrant)
        for page in self._pages(self._tournaments.ListPairings, request):
            yield from page.pairings

    def standings(self, tournament: str = "") -> pb.GetStandingsResponse:
        request = pb.GetStandingsRequest(tournament=tournament)
        return self._call(self._tournaments.GetStandings, request)

    def grades(self, tournament: str = "") -> pb.GetGradesResponse:
        """Return a row for everyone on the roster, whether or not it played."""
        return self._call(self._tournaments.GetGrades, pb.GetGradesRequest(tournament=tournament))

    def record(self, match: str) -> records_pb2.MatchRecord:
        return self._call(self._records.GetRecord, records_pb2.GetRecordRequest(id=match)).record

    def records(
        self,
        tournament: str = "",
        *,
        pairing: str = "",
        entrant: str = "",
        opponent: str = "",
        forfeits_only: bool = False,
        follow: bool = False,
    ) -> Iterator[records_pb2.MatchRecord]:
        """Yield match records in the order of storing. With `follow`, wait for new ones too."""
        wanted = records_pb2.RecordFilter(
            tournament=tournament,
            pairing=pairing,
            entrant=entrant,
            opponent=opponent,
            forfeits_only=forfeits_only,
        )
        request = records_pb2.StreamRecordsRequest(filter=wanted, follow=follow)
        for reply in self._stream(self._records.StreamRecords, request):
            request.resume_token = reply.resume_token
            if tournament:
                # A name may come to mean a later tournament.
                request.filter.tournament = reply.records[0].tournament
            yield from reply.records
