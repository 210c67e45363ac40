"""A stored tournament at one revision, and all that follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

from sedma.v1.records_pb2 import MatchRecord

from .. import formats
from ..errors import DamagedStoreError, WithheldError
from ..events.event import Event
from ..formats import LadderResults, Played
from ..ratings import Standing, Tally
from ..records import keep_notes
from ..store import Connection, Database, ladders, matches, pairings, tournaments
from ..store.damage import parsing
from ..store.matches import MatchRow
from ..store.origins import RequestOrigin
from ..store.pairings import PairingRow
from ..store.tournaments import State, TournamentRow
from ..text import count

_PAGE = 200
_PROVISIONAL_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Tournament:
    row: TournamentRow
    event: Event
    pairings: dict[int, PairingRow] = field(repr=False)
    """Its pairings, void ones too, by their numbers in the store. A ladder has the open ones."""
    settled: LadderResults | None = field(default=None, repr=False)
    """The sums of a ladder's other pairings."""

    @staticmethod
    def load(connection: Connection, id_: str, earlier: Tournament | None = None) -> Tournament:
        """Only what has changed since `earlier` is read."""
        row = tournaments.get(connection, id_)
        if earlier is None or not earlier._leads_to(row):
            earlier = Tournament(replace(row, revision=0), stored_event(row), {})
        elif earlier.row.revision == row.revision:
            return earlier
        event = earlier.event if earlier.row.event == row.event else stored_event(row)
        since, known, settled = earlier.row.revision, earlier.pairings, None
        if event.stages and event.format.is_endless:
            known, changed = {}, ladders.open_pairings(connection, row)
            settled = ladders.load(connection, row, earlier.settled, since)
            names = {e.name for e in settled.activity} | {e.name for e in settled.archive.frozen}
            if not names <= set(event.names):
                raise DamagedStoreError(f"a sum of {row.id} is damaged")
        else:
            changed = pairings.changed_since(connection, row.seq, since)
        _require_consistent(row, event, [each.undamaged() for each in changed])
        return Tournament(row, event, known | {each.seq: each for each in changed}, settled)

    @staticmethod
    def load_for_records(connection: Connection, id_: str) -> Tournament:
        """Damaged tallies are let through, so only `published` and `records` may be used."""
        row = tournaments.get(connection, id_)
        event, rows = stored_event(row), pairings.changed_since(connection, row.seq, 0)
        _require_consistent(row, event, rows)
        return Tournament(row, event, {each.seq: each for each in rows})

    def _leads_to(self, row: TournamentRow) -> bool:
        """A new tournament can take a deleted one's number, and a renaming changes the past."""
        own = self.row
        if (own.seq, own.created_at) != (row.seq, row.created_at) or own.revision > row.revision:
            return False
        names = self.event.names
        return own.event == row.event or stored_event(row).names[: len(names)] == names

    @property
    def id(self) -> str:
        return self.row.id

    @cached_property
    def ladder(self) -> LadderResults | None:
        """All the results of a ladder."""
        if self.settled is None:
            return None
        return self.settled.adding(map(ladders.meeting_of, self.pairings.values()))

    @cached_property
    def current(self) -> dict[str, PairingRow]:
        """The pairings that are not void, by key."""
        return {row.pairing.key: row for row in self.pairings.values() if not row.void_reason}

    @cached_property
    def scheduled(self) -> list[PairingRow]:
        """The values of `pairings`, in the order of the schedule."""
        return sorted(self.pairings.values(), key=lambda row: row.schedule_order)

    @cached_property
    def history(self) -> list[Played]:
        return [row.played for row in self.current.values()]

    @cached_property
    def disqualified(self) -> dict[str, int]:
        """For each disqualified entrant, the index of the stage at which it happened."""
        return {name: ruling.stage for name, ruling in self.row.disqualified.items()}

    @property
    def stages(self) -> formats.Stages:
        return formats.Stages(self.event.stages, self.event.names, self.history, self.disqualified)

    @cached_property
    def plan(self) -> formats.Plan:
        return self.stages.plan()

    @cached_property
    def waiting(self) -> dict[str, PairingRow]:
        """The stored pairings whose entrants a ruling has left open until a replay ends, by key."""
        if not self.row.ruling_log or self.ladder or self.plan.finished:
            return {}
        planned = {pairing.key for pairing in self.plan.pairings}
        left_out = ((key, row) for key, row in self.current.items() if key not in planned)
        return {
            key: row
            for key, row in left_out
            if not row.is_ruled_out(self.row) or row.played.complete
        }

    @cached_property
    def standings(self) -> list[Standing]:
        if self.ladder:
            return formats.ladder_standings(self.event.stages[0], self.event.names, self.ladder)
        return self.stages.standings()

    @property
    def is_provisional(self) -> bool:
        """Whether the standings may lean one way, because short matches are stored first.

        A ladder never finishes, so there it takes a real share of someone's matches to be of a
        pairing that is not over.
        """
        if not self.ladder:
            return bool(self.matches) and self.row.state != State.FINISHED
        matches = {line.name: line.matches for line in self.standings if line.matches}
        return any(
            played.tally.matches > _PROVISIONAL_SHARE * matches.get(name, inf)
            for played in self.history
            for name in played.pairing.entrants
            if not played.complete
        )

    @cached_property
    def counted_tallies(self) -> list[Tally]:
        """The tallies of the cross table, which on a ladder is of the current versions."""
        if self.ladder:
            names = set(self.event.names)
            return [tally for tally in self.ladder.tallies if names.issuperset(tally.entrants)]
        return self.stages.counted_tallies()

    @cached_property
    def matches(self) -> int:
        """The number of matches that have been played and are not void."""
        if self.ladder:
            return self.ladder.matches
        return sum(played.tally.matches for played in self.history)

    @cached_property
    def decisions(self) -> int:
        return sum(totals.turns for played in self.history for totals in played.tally.totals)

    @cached_property
    def expected_matches(self) -> int | None:
        """The number of matches there will be in all, as far as is known. A ladder has none."""
        if self.row.state == State.FINISHED:
            return self.matches
        expected = formats.expected_matches(self.event.stages, len(self.event.entries))
        if expected is None:
            return None
        for row in self.current.values():
            pairing = row.pairing
            if pairing.matches:
                # A disqualification cuts a pairing short, and extra pairs make it longer.
                is_cut = self.disqualified and row.is_ruled_out(self.row)
                length = row.played.tally.matches if is_cut else pairing.matches
                expected += length - self.event.stages[pairing.stage].matches
        return max(expected, self.matches)

    @property
    def matches_left(self) -> int:
        return max((self.expected_matches or 0) - self.matches, 0)

    @property
    def seconds_left(self) -> float | None:
        """The director's latest forecast. There is none for an SPRT, whose end is unknown."""
        if self.row.has_ended or self.event.sprt or not (self.expected_matches and self.row.pace_s):
            return None
        return self.row.pace_s * self.matches_left

    @property
    def head_to_head(self) -> Tally | None:
        """The results of a tournament that is one pairing of two entrants."""
        is_duel = len(self.event.entries) == 2 and len(self.history) == 1
        return self.history[0].tally if is_duel else None

    @property
    def revealed_secret(self) -> str:
        """The secret in hex, or an empty string while it could still help a bot."""
        return self.row.secret.hex() if self.row.revealed else ""

    @property
    def replays(self) -> dict[str, bytes]:
        """The secret of each pairing that was dealt after the tournament's had come out, by key."""
        rows = () if self.event.format.has_pairing_secrets else self.current.items()
        return {key: row.secret for key, row in rows if row.secret and self._is_ever_played(row)}

    def _is_ever_played(self, row: PairingRow) -> bool:
        is_due = row.pairing.matches and not (self.row.has_ended or row.is_ruled_out(self.row))
        return bool(row.played.tally.matches or is_due)

    def all_pairings(self, database: Database) -> Iterator[PairingRow]:
        """Yield all its pairings in the order of the schedule, with void and damaged ones."""
        if not self.ladder:
            yield from self.scheduled
            return
        after = 0
        while True:
            with database.reading() as connection:
                page = pairings.page(connection, self.row.seq, after=after)
            if not page:
                return
            # A later one may have an entrant who had not joined at this revision.
            yield from (row for row in page if row.pairing.round <= self.ladder.last_round)
            after = page[-1].seq

    def refuse_if_withheld(self) -> None:
        if self.row.withholds_records:
            raise WithheldError(self.id)

    def published(
        self, connection: Connection, stored: MatchRow, notes_of: str | None = ""
    ) -> MatchRecord:
        """The record as anyone may see it now: with the rulings, and the secret if it is out.

        It has only the notes of the account `notes_of`, or everyone's if that is None.
        """
        self.refuse_if_withheld()
        pairing = self.pairings.get(stored.pairing)
        pairing = pairing or pairings.get(connection, stored.pairing, may_be_damaged=True)
        return self._published(stored.record, pairing, notes_of)

    def _published(
        self, record: MatchRecord, pairing: PairingRow, notes_of: str | None
    ) -> MatchRecord:
        if notes_of is not None and record.HasField("notes"):
            keep_notes(record, names_of_account(self.event, notes_of))
        if pairing.secret is None:
            record.shuffle.secret = self.revealed_secret
        elif self.row.has_ended or (
            self.event.format.has_pairing_secrets and pairing.played.complete
        ):
            record.shuffle.secret = pairing.secret.hex()
        record.voided, record.void_reason = bool(pairing.void_reason), pairing.void_reason
        if self.disqualified:
            seated = dict.fromkeys(record.seats)
            record.disqualified.extend(name for name in seated if name in self.disqualified)
        return record

    def records(self, database: Database, notes_of: str | None = "") -> Iterator[MatchRecord]:
        """Yield the records in the order of the schedule, using constant memory.

        Damage is raised at the end, after every record that is still good.
        """
        self.refuse_if_withheld()
        return self._records(database, notes_of)

    def check_records(self, database: Database) -> None:
        """Read every record, withheld ones too, and raise any damage."""
        for _ in self._records(database, None):
            pass

    def _records(self, database: Database, notes_of: str | None) -> Iterator[MatchRecord]:
        damage = []
        for pairing in self.all_pairings(database):
            if pairing.damage:
                damage.append(pairing.damage)
            missing, after = pairing.played.tally.matches, (-1, 0)
            while pairing.played.tally.matches or pairing.damage:
                with database.reading() as connection:
                    page = matches.of_pairing(connection, pairing.seq, after, _PAGE)
                for packed in page:
                    try:
                        yield self._published(packed.unpack().record, pairing, notes_of)
                    except DamagedStoreError as error:
                        damage.append(error.damage)
                missing -= len(page)
                if len(page) < _PAGE:
                    break
                after = page[-1].number, page[-1].leg
            if missing > 0:
                key = pairing.pairing.key
                damage.append(f"pairing {key} of {self.id} has lost {missing:,} of its records")
        if damage:
            more = f", with damage in {count(len(damage) - 1, 'more place')}" * (len(damage) > 1)
            raise DamagedStoreError(damage[0] + more, str(database.path))


def names_of_account(event: Event, account: str) -> set[str]:
    """Return the names under which an account's bots play. A launched bot is the organiser's."""
    own = (entry for entry in event.entries if account and entry.source == account)
    return {entry.name for entry in own if not entry.mode.is_trusted}


def stored_event(row: TournamentRow) -> Event:
    with parsing(f"the event of {row.id}"):
        return Event.from_json(row.event)


def asked_event(row: TournamentRow) -> Event:
    """Return a server's event as it was asked for, before its entrants were known."""
    with parsing(f"the column origin of {row.id}"):
        return Event.from_json(row.origin_as(RequestOrigin).asked)


def _require_consistent(row: TournamentRow, event: Event, changed: list[PairingRow]) -> None:
    """Find the damage that leaves each stored form readable, but at odds with the others."""
    names, stages = set(event.names), range(len(event.stages))
    if not stages or row.state not in list(State):
        raise DamagedStoreError(f"the {'state' if stages else 'event'} of {row.id} is damaged")
    with parsing(f"the schedule of {row.id}"):
        for pairing in (each.pairing for each in changed):
            if pairing.stage not in stages or not names.issuperset(pairing.entrants):
                raise ValueError
