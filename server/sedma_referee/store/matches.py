"""Stored matches: compressed records, which hold no secret and no ruling."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from google.protobuf.message import DecodeError
from sqlalchemy import ColumnElement, Connection, func, literal, select, tuple_

from sedma.v1.records_pb2 import MatchRecord

from ..errors import DamagedStoreError, NotFoundError
from ..ratings import MatchOutcome
from . import pairings as stored_pairings
from .schema import matches, pairings, tournaments
from .tournaments import visible_to


class NewMatch(NamedTuple):
    record: MatchRecord
    leg: int
    outcome: MatchOutcome
    think: Sequence[Mapping[int, int]]
    """For each seat, its turns counted by the bit length of their time in microseconds."""


class MatchRow(NamedTuple):
    seq: int
    pairing: int
    number: int
    leg: int
    record: MatchRecord


class PackedMatch(NamedTuple):
    seq: int
    pairing: int
    number: int
    leg: int
    id: str
    record: bytes

    def unpack(self) -> MatchRow:
        try:
            record = MatchRecord.FromString(zlib.decompress(self.record))
        except (zlib.error, DecodeError, TypeError):
            raise DamagedStoreError(f"the record of {self.id} is damaged") from None
        return MatchRow(self.seq, self.pairing, self.number, self.leg, record)


@dataclass(frozen=True)
class Filter:
    """Which matches are wanted. A field that is left out does not narrow them."""

    tournament: int = 0
    pairing_key: str = ""
    entrant: str = ""
    opponent: str = ""
    forfeits_only: bool = False
    offender: str = ""
    """With `forfeits_only`, only this entrant's own forfeits are wanted."""
    seen_by: str | None = None
    without_withheld: bool = False


def add(
    connection: Connection,
    pairing: int,
    labels: Mapping[int, Sequence[NewMatch]],
    *,
    closes: bool = False,
) -> None:
    """Store the matches of these labels, and count them. `closes` makes them the pairing's last."""
    row = stored_pairings.get(connection, pairing)
    tally, think, values = row.played.tally, row.think, []
    digests = dict(zip(row.pairing.entrants, row.digests, strict=False))
    for number, legs in labels.items():
        tally.add([match.outcome for match in legs])
        for record, leg, outcome, spreads in legs:
            for name, spread in zip(outcome.seats, spreads, strict=True):
                place = tally.entrants.index(name)
                counts = [spread.get(bits, 0) for bits in range(max(spread, default=-1) + 1)]
                think[place] = [a + b for a, b in zip_longest(think[place], counts, fillvalue=0)]
            for name, bot in zip(record.seats, record.bots, strict=False) if digests else ():
                # A match that was never dealt must name the version that it counts for too.
                bot.digest = bot.digest or digests[name]
            offender = None if outcome.offender is None else outcome.seats[outcome.offender]
            values.append(
                {
                    "id": record.id,
                    "tournament": row.tournament,
                    "pairing": pairing,
                    "number": number,
                    "leg": leg,
                    "offender": offender,
                    "record": _packed(record),
                }
            )
    connection.execute(matches.insert(), values)
    wanted = tally.matches if closes else row.pairing.matches
    stored_pairings.update(connection, row, tally=tally.to_json(), think=think, matches=wanted)


def rewrite(connection: Connection, row: MatchRow) -> None:
    """Store a changed record in place of the old one. Its result must be the same."""
    record = row.record
    offender = record.seats[record.faults[0].seat] if record.forfeit else None
    values = {"record": _packed(record), "offender": offender}
    connection.execute(matches.update().where(matches.c.seq == row.seq), values)


def _packed(record: MatchRecord) -> bytes:
    return zlib.compress(record.SerializeToString(), 1)


def numbers(connection: Connection, pairing: int) -> set[int]:
    """Return the numbers of a pairing's labels whose results are stored."""
    return set(connection.scalars(select(matches.c.number).where(matches.c.pairing == pairing)))


def get(connection: Connection, id_: str) -> MatchRow:
    for row in _select(connection, [matches.c.id == id_.lower()], [], 1):
        return row.unpack()
    raise no_such_match(id_)


def no_such_match(id_: str) -> NotFoundError:
    advice = "an id looks like match-1.r1-p1.0a"
    if "." not in id_:
        advice = f"if that is a tournament, name one of its matches: {advice}"
    return NotFoundError(f"no match {id_[:120]!r} is stored; {advice}")


def of_pairing(
    connection: Connection, pairing: int, after: tuple[int, int], limit: int
) -> list[PackedMatch]:
    """Return a pairing's matches in schedule order, after the given number and leg."""
    place = (matches.c.number, matches.c.leg)
    conditions = [matches.c.pairing == pairing, tuple_(*place) > after]
    return _select(connection, conditions, place, limit)


def find(
    connection: Connection, wanted: Filter, *, beyond: int, limit: int, newest_first: bool = False
) -> list[MatchRow]:
    """Return matches in stored order, or its reverse, beyond the one whose `seq` is `beyond`."""
    conditions = _conditions(wanted)
    if beyond:
        conditions.append(matches.c.seq < beyond if newest_first else matches.c.seq > beyond)
    order = matches.c.seq.desc() if newest_first else matches.c.seq.asc()
    # Only numbers are sorted, and only the records of one page are read.
    page = select(matches.c.seq).where(*conditions).order_by(order).limit(limit)
    found = _select(connection, [matches.c.seq.in_(page.scalar_subquery())], [order], limit)
    return [each.unpack() for each in found]


def _conditions(wanted: Filter) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    of_pairings: list[ColumnElement[bool]] = []
    if wanted.pairing_key:
        of_pairings.append(pairings.c.key == wanted.pairing_key)
    # An offender is always an entrant of its pairing, and has an index.
    for name in {wanted.entrant, wanted.opponent} - {"", wanted.offender}:
        of_pairings.append(stored_pairings.has_entrant(name))
    if wanted.tournament and (wanted.forfeits_only or not of_pairings):
        conditions.append(matches.c.tournament == wanted.tournament)
    if of_pairings:
        if wanted.tournament:
            of_pairings.append(pairings.c.tournament == wanted.tournament)
        conditions.append(matches.c.pairing.in_(select(pairings.c.seq).where(*of_pairings)))
    if wanted.forfeits_only:
        offender = matches.c.offender
        # With IS NOT NULL, SQLite would pass over the index of offenders and read every match.
        conditions.append(offender == wanted.offender if wanted.offender else offender > "")
    if wanted.seen_by is not None and not wanted.tournament:
        visible = select(tournaments.c.seq).where(visible_to(wanted.seen_by))
        conditions.append(matches.c.tournament.in_(visible))
    if wanted.without_withheld:
        withheld = select(tournaments.c.seq).where(
            tournaments.c.same_decks, ~tournaments.c.revealed
        )
        # A tournament that is named is looked up once, and not for each of its matches.
        tournament = literal(wanted.tournament) if wanted.tournament else matches.c.tournament
        conditions.append(tournament.not_in(withheld))
    return conditions


def _select(
    connection: Connection,
    conditions: Sequence[ColumnElement[bool]],
    order: Sequence[ColumnElement[int]],
    limit: int,
) -> list[PackedMatch]:
    query = select(*matches.c[PackedMatch._fields]).where(*conditions).order_by(*order).limit(limit)
    return [PackedMatch(*row) for row in connection.execute(query)]


def tournament_of_last(connection: Connection) -> int | None:
    """Return the `seq` of the tournament whose match was stored last."""
    query = select(matches.c.tournament).order_by(matches.c.seq.desc()).limit(1)
    seq: int | None = connection.scalar(query)
    return seq


def bytes_by_tournament(connection: Connection) -> dict[int, int]:
    query = select(matches.c.tournament, func.sum(func.length(matches.c.record)))
    rows = connection.execute(query.group_by(matches.c.tournament))
    return {seq: int(size) for seq, size in rows}
