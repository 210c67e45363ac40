"""Filling a store from a records file, so that it can be read like any other."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from sedma.v1.records_pb2 import MatchRecord, TournamentSummary

from ..director.results import new_match
from ..errors import InputError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..formats import Pairing, Stage, Upload
from ..records import read_records, require_verified
from ..records.conversions import clock_of, rules_of
from ..records.outcomes import think_us_by_seat
from ..store import Connection, Database, ladders, matches, pairings, tournaments
from ..store.ladder_rebuild import rebuild
from ..store.matches import NewMatch
from ..store.origins import FileOrigin
from ..store.tournaments import Disqualification, Kind, State, TournamentRow
from ..text import slug
from .exports import CheckedSummary, UnusableSummaryError, read_summary

_BATCH = 500
_NO_MEDALS = "The order is that of the ratings, and there are no medals. Export it again, whole."
_STAGES = (Stage("unknown", 0),)
# In a pair's second leg, and in an odd-numbered single match, everyone has moved one seat on.
_SECOND_SEATING = re.compile(r"\.\d*(\db|[13579])$")


def store_records(database: Database, path: Path) -> None:
    """Every record must be true. Matches under other rules or clocks are another tournament."""
    with database.writing() as connection:
        found: dict[object, _FileTournament] = {}
        ids: set[str] = set()
        for record in read_records(path):
            try:
                require_verified(record)
            except InputError as error:
                raise InputError(f"{path}: {error}; `sedma verify` lists all that do not") from None
            record.id, record.other_leg = record.id.lower(), record.other_leg.lower()
            if record.id in ids:
                raise InputError(f"{path} has two matches with the id {record.id[:100]!r}")
            ids.add(record.id)
            key = (record.tournament, rules_of(record), clock_of(record))
            if key not in found:
                found[key] = _FileTournament(connection, _create(connection, record, path), record)
            found[key].add(record)
        if not found:
            raise InputError(f"{path} has no records")
        for each in found.values():
            each.finish()


def _create(connection: Connection, record: MatchRecord, path: Path) -> TournamentRow:
    name = record.tournament or path.stem
    origin = FileOrigin(commitment=record.shuffle.commitment, secret=record.shuffle.secret)
    stem = slug(name, "records", 64)
    return tournaments.create(
        connection, stem, name=name, kind=Kind.FILE, event="", secret=b"", origin=origin
    )


@dataclass
class _FileTournament:
    """One tournament of the file, as far as it has been read."""

    connection: Connection
    row: TournamentRow
    first: MatchRecord
    names: dict[str, None] = field(default_factory=dict)
    disqualified: set[str] = field(default_factory=set)
    commitments: set[str] = field(default_factory=set)
    has_pairs: bool = False
    pairings: dict[object, int] = field(default_factory=dict)
    keys: Counter[str] = field(default_factory=Counter)
    first_legs: dict[tuple[int, str], MatchRecord] = field(default_factory=dict)
    batch: dict[int, dict[int, list[NewMatch]]] = field(default_factory=lambda: defaultdict(dict))
    labels: int = 0
    records: int = 0
    summary: TournamentSummary | None = None

    def add(self, record: MatchRecord) -> None:
        self.records += 1
        if record.HasField("tournament_summary"):
            self.summary = TournamentSummary()
            self.summary.CopyFrom(record.tournament_summary)
            record.ClearField("tournament_summary")
        self.names |= dict.fromkeys(record.seats)
        self.disqualified.update(record.disqualified)
        self.commitments.add(record.shuffle.commitment)
        pairing = self._pairing(record)
        record.tournament = self.row.id
        record.ClearField("disqualified")
        if other := self.first_legs.pop((pairing, record.other_leg), None):
            self.has_pairs = True
            self._add_label(pairing, [other, record])
        elif record.other_leg:
            self.first_legs[pairing, record.id] = record
        else:
            self._add_label(pairing, [record])

    def finish(self) -> None:
        for (pairing, _), record in self.first_legs.items():
            self._add_label(pairing, [record])
        self._flush()
        entries = tuple(Entry(name, Mode.LAUNCHED, "") for name in self.names)
        rules, clock = rules_of(self.first), clock_of(self.first)
        event = Event(self.row.name, _STAGES, entries, rules, clock, duplicate=self.has_pairs)
        origin = self.row.origin if len(self.commitments) == 1 else FileOrigin()
        rows = pairings.changed_since(self.connection, self.row.seq, 0)
        try:
            summary = read_summary(self.summary, event, self.records, rows)
        except UnusableSummaryError as error:
            disqualified = dict.fromkeys(self.disqualified, Disqualification(0, ""))
            summary = CheckedSummary(event, State.FINISHED, disqualified, {}, [])
            warning = f"These may not be the tournament's places: {error}. {_NO_MEDALS}"
        else:
            is_whole = summary.state == State.FINISHED or summary.event.format.is_endless
            warning = f"The tournament was {summary.state} when this file was written."
            warning = "" if is_whole else warning
        for row in rows:
            if place := summary.places.get(row.seq):
                values = {"stage": place.stage, "round": place.round, "title": place.title}
                pairings.update(self.connection, row, matches=place.matches, **values)
        if summary.unplayed:
            pairings.add(self.connection, self.row, summary.unplayed)
        tournaments.update(
            self.connection,
            self.row.seq,
            name=summary.event.name,
            state=summary.state,
            event=summary.event.to_json(),
            disqualified=summary.disqualified,
            origin=replace(origin, warnings=(warning,) if warning else ()),
            created_at=self.first.started_at,
        )
        if self.summary and summary.event.format.is_endless:
            self._finish_ladder(self.summary, max(p.round for p in summary.places.values()))

    def _finish_ladder(self, summary: TournamentSummary, last_round: int) -> None:
        connection, row = self.connection, tournaments.get(self.connection, self.row.id)
        hosted = {each.name: each.digest for each in summary.entrants if each.mode == Mode.HOSTED}
        rebuild(connection, row, hosted)
        played = {each.entrant: each.digest for each in ladders.uploads(connection, row)}
        later = [(name, d) for name, d in hosted.items() if d and d != played.get(name)]
        ladders.add_uploads(connection, row, [Upload(last_round + 1, *each) for each in later])
        ladders.refit(connection, row)

    def _pairing(self, record: MatchRecord) -> int:
        seats, secret = tuple(record.seats), record.shuffle.secret
        sides = frozenset(seats[::2]), frozenset(seats[1::2])
        void_reason = (record.void_reason or "No reason is given.") if record.voided else ""
        identity = (record.pairing, frozenset(sides), secret, void_reason)
        if identity not in self.pairings:
            key = slug(record.pairing, "pairing")
            if not void_reason:
                self.keys[key] += 1
                key += f".{self.keys[key]}" if self.keys[key] > 1 else ""
            if _SECOND_SEATING.search(record.id):
                seats = (*seats[1:], seats[0])
            entrants = seats[:2] if all(len(side) == 1 for side in sides) else seats
            new = Pairing(key, 0, len(self.pairings) + 1, entrants, 0)
            revision = pairings.add(self.connection, self.row, [new])
            (row,) = pairings.changed_since(self.connection, self.row.seq, revision - 1)
            own = bytes.fromhex(secret)
            pairings.update(self.connection, row, secret=own, void_reason=void_reason)
            self.pairings[identity] = row.seq
        return self.pairings[identity]

    def _add_label(self, pairing: int, legs: list[MatchRecord]) -> None:
        self.batch[pairing][self.labels] = [
            new_match(each, leg, think_us_by_seat(each)) for leg, each in enumerate(legs)
        ]
        self.labels += 1
        if self.labels % _BATCH == 0:
            self._flush()

    def _flush(self) -> None:
        for pairing, labels in self.batch.items():
            matches.add(self.connection, pairing, labels, closes=True)
        self.batch.clear()
