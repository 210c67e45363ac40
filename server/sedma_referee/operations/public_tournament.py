"""What the pages may show of a tournament."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from sedma.v1 import tournaments_pb2 as pb
from sedma.v1.records_pb2 import MatchRecord

from .. import formats
from ..director.schedule import SUPERSEDED
from ..formats.ladder_results import sum_counts
from ..rules import commitment
from ..store import ladders
from ..store.origins import FileOrigin
from ..store.pairings import PairingRow
from ..store.tournaments import State
from .access import Caller
from .exports import export
from .grades import has_passed
from .results import ResultOperations
from .tournament_messages import standings_message, tournament_message

_UPLOADS = 64


class VoidedPairing(NamedTuple):
    pairing: formats.Pairing
    reason: str
    is_awaited: bool
    """Whether it has yet to be played again."""


class PublicTournament:
    """A tournament at one revision. It is the same for every caller who may see it."""

    def __init__(self, reader: ResultOperations, caller: Caller, id_: str) -> None:
        self._database = reader.database
        self._tournament = tournament = reader.tournament(caller, id_)
        self._row, self._event = row, event = tournament.row, tournament.event
        self.id, self.name, self.revision, self.state = row.id, row.name, row.revision, row.state
        self.created_at = row.created_at
        self.has_ended, self.has_places = row.has_ended, event.format.is_known
        self.clock, self.disqualified = event.clock, tournament.disqualified
        self.entrant_count = len(event.entries)
        is_open = event.format.has_open_entry and event.everyone is not None
        self.takes_newcomers = is_open and row.state == State.RUNNING

    def has_only_played_since(self, earlier: PublicTournament) -> bool:
        return self._row.state == State.RUNNING and self._row.rulings == earlier._row.rulings

    def name_of(self, account: str) -> str:
        """Return the name under which an entrant of the server takes part, or else nothing."""
        own = (e for e in self._event.entries if e.source == account and not e.mode.is_trusted)
        return next((entry.name for entry in own), "")

    def summary(self) -> pb.Tournament:
        return self._completed(tournament_message(self._tournament))

    def standings(self) -> pb.GetStandingsResponse:
        response = standings_message(self._tournament, {})
        self._completed(response.tournament)
        return response

    def _completed(self, message: pb.Tournament) -> pb.Tournament:
        if isinstance(file := self._row.origin, FileOrigin):
            message.commitment, message.secret = file.commitment, file.secret
            message.kind = file.kind or message.kind
        return message

    def has_passed(self, name: str) -> bool | None:
        """Whether the entrant has met the pass mark. Show this only to that entrant."""
        return has_passed(self._tournament, name)

    def ranking(self) -> list[str]:
        """Return the entrants who are not disqualified, best first."""
        return [line.name for line in self._tournament.standings if not line.disqualified]

    @property
    def stages(self) -> formats.Stages:
        return self._tournament.stages

    def is_struck(self, key: str, entrants: Iterable[str]) -> bool:
        """Whether a disqualification has taken a pairing's results out of the standings."""
        if self.disqualified.keys().isdisjoint(entrants):
            return False
        row = self._tournament.current.get(key)
        return bool(self._tournament.ladder) or not row or not self._counts(row)

    def voided_pairings(self) -> list[VoidedPairing]:
        """Return those that the organiser set aside, latest first. A ladder's are left out."""
        tournament, found = self._tournament, []
        for row in () if tournament.ladder else tournament.pairings.values():
            if row.void_reason and row.void_reason != SUPERSEDED:
                again = tournament.current.get(row.pairing.key)
                is_due = again and not (again.played.complete or again.is_ruled_out(self._row))
                is_awaited = bool(is_due) and not self.has_ended
                found.append(VoidedPairing(row.pairing, row.void_reason, is_awaited))
        return found[::-1]

    def waiting_pairings(self) -> list[formats.Pairing]:
        """Return those that were played, and whose entrants a ruling has put in doubt again."""
        rows = self._tournament.waiting.values()
        return [row.pairing for row in rows if row.played.tally.matches]

    def _counts(self, row: PairingRow) -> bool:
        return id(row.played.tally) in self._counted_tally_ids

    @cached_property
    def _counted_tally_ids(self) -> set[int]:
        return set(map(id, self._tournament.counted_tallies))

    def rating_history(
        self, entrant: str = ""
    ) -> tuple[list[formats.RatingPoint], list[formats.Upload]]:
        """Return a ladder's ratings as they stood from time to time and now, and its uploads.

        Those are all of one entrant's, or else the latest of anyone's.
        """
        if not (results := self._tournament.ladder):
            return [], []
        with self._database.reading() as connection:
            stored = ladders.rating_history(connection, self._row)
            uploads = ladders.uploads(connection, self._row)
        uploads = [u for u in uploads if u.entrant == entrant] if entrant else uploads[-_UPLOADS:]
        now = results.rating_point()
        earlier = [at for at in stored if at.round < now.round and 0 < at.matches < now.matches]
        return [*earlier, now], uploads

    def replayed_pairings(self) -> list[tuple[str, str, str]]:
        """Return the key, commitment and revealed secret of each that was played after the end."""
        if isinstance(self._row.origin, FileOrigin):
            return []  # All of a file's pairings have secrets of their own.
        return [
            (key, commitment(secret), secret.hex() if self.has_ended else "")
            for key, secret in self._tournament.replays.items()
        ]

    def think_counts(self, entrant: str) -> list[int]:
        """Count the entrant's turns in the standings, by the bit length of their microseconds."""
        if self._tournament.ladder:
            return self._tournament.ladder.think_counts(entrant)
        spreads = [
            row.think[row.pairing.entrants.index(entrant)]
            for row in self._tournament.current.values()
            if entrant in row.pairing.entrants and self._counts(row)
        ]
        return sum_counts(spreads)

    def records(self, notes_of: str | None = "") -> Iterator[MatchRecord]:
        return export(self._tournament, self._database, notes_of)
