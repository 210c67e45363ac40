"""Stored pairings, each with the running sums of its matches."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    func,
    literal,
    or_,
    select,
    type_coerce,
)

from ..errors import DamagedStoreError
from ..formats import Pairing, Played
from ..ratings import Tally
from ..stored_forms import validator
from . import schema, tournaments
from .damage import PARSING_ERRORS
from .schema import pairings
from .tournaments import TournamentRow

# pydantic reads these from their text sooner than `json` does.
_ROWS = select(*(type_coerce(c, Text) if c.name in ("think", "digests") else c for c in pairings.c))
_PAGE = 500


@dataclass(frozen=True, slots=True)
class PairingRow:
    seq: int
    tournament: int
    played: Played
    think: list[list[int]]
    """For each entrant, its turns counted by the bit length of their time in microseconds."""
    dealing: int
    """This counts how often the pairing has begun again with new labels, and so new decks."""
    dealt: bool
    """Whether a remote bot may have seen cards of this dealing."""
    secret: bytes | None = field(repr=False)
    """A pairing has its own secret on a ladder, or after the tournament's has been revealed."""
    void_reason: str
    held: str
    """Why it waits for the organiser, if it does."""
    digests: Sequence[str] = ()
    """On a ladder, the digest of each entrant's upload, or "" for a bot that is not one."""
    meeting: int | None = None
    """On a ladder, the number of the sums that it has been added to, if it has been."""
    damage: str = ""
    """What is wrong with its sums, which have then been replaced by zeros."""

    @property
    def pairing(self) -> Pairing:
        return self.played.pairing

    @property
    def prefix(self) -> str:
        """Return the text with which the labels of its matches begin."""
        return f"{self.pairing.key}_{self.dealing + 1}" if self.dealing else self.pairing.key

    @property
    def schedule_order(self) -> tuple[int, int, int, str, int]:
        pairing = self.pairing
        return pairing.stage, pairing.round, len(pairing.key), pairing.key, self.seq

    def undamaged(self) -> PairingRow:
        """Return this row, or raise its damage."""
        if self.damage:
            raise DamagedStoreError(self.damage)
        return self

    def is_ruled_out(self, tournament: TournamentRow) -> bool:
        """Whether a ruling means that no more of it is played."""
        is_barred = any(name in tournament.disqualified for name in self.pairing.entrants)
        return is_barred or bool(self.void_reason)


def plain_key(text: str) -> str:
    """Return the key that a user means, who may have copied `r1-p1_2` from a match's id."""
    return re.sub(r"_[0-9]{1,9}$", "", text.strip().lower())


def add(
    connection: Connection,
    tournament: TournamentRow,
    new: Sequence[Pairing],
    *,
    own_secrets: bool = False,
    digests: Mapping[str, str] | None = None,
) -> int:
    """Store new pairings, and return the revision that they have."""
    revision = tournaments.update(connection, tournament.seq)
    earlier = select(pairings.c.key, func.max(pairings.c.dealing)).group_by(pairings.c.key)
    keys = _values([pairing.key for pairing in new])
    earlier = earlier.where(pairings.c.tournament == tournament.seq, pairings.c.key.in_(keys))
    dealings = dict(connection.execute(earlier).all())
    # With the same decks, a replay must have them too. Its bots were pinned before they came out.
    own_secrets = own_secrets or (tournament.revealed and not tournament.same_decks)
    rows = [
        {
            "tournament": tournament.seq,
            "revision": revision,
            "key": pairing.key,
            "stage": pairing.stage,
            "round": pairing.round,
            "title": pairing.title,
            "entrants": pairing.entrants,
            "matches": pairing.matches,
            "tally": Tally(pairing.entrants).to_json(),
            "think": [[] for _ in pairing.entrants],
            "dealing": dealings.get(pairing.key, -1) + 1,
            "dealt": False,
            "secret": secrets.token_bytes(32) if own_secrets else None,
            "void_reason": "",
            "held": "",
            "digests": [digests.get(name, "") for name in pairing.entrants] if digests else [],
        }
        for pairing in new
    ]
    connection.execute(pairings.insert(), rows)
    return revision


def update(connection: Connection, row: PairingRow, /, **values: Any) -> None:
    revision = tournaments.update(connection, row.tournament)
    statement = pairings.update().where(pairings.c.seq == row.seq)
    connection.execute(statement.values(revision=revision, **values))


def deal_to_remote_bots(connection: Connection, seq: int) -> PairingRow:
    """Note that cards are about to be shown, with new labels if any have been before."""
    row = get(connection, seq)
    update(connection, row, dealt=True, dealing=row.dealing + row.dealt)
    return get(connection, seq)


def get(connection: Connection, seq: int, *, may_be_damaged: bool = False) -> PairingRow:
    for row in where(connection, pairings.c.seq == seq):
        return row if may_be_damaged else row.undamaged()
    raise DamagedStoreError("a pairing is missing")


def changed_since(connection: Connection, tournament: int, revision: int) -> list[PairingRow]:
    return where(connection, pairings.c.tournament == tournament, pairings.c.revision > revision)


def with_key(connection: Connection, tournament: int, key: str) -> list[PairingRow]:
    return where(connection, pairings.c.tournament == tournament, pairings.c.key == key)


def among(
    connection: Connection, tournament: int, numbers: Sequence[int], entrant: str
) -> list[PairingRow]:
    """Return the entrant's pairings in a tournament, of those that have these numbers."""
    # The sum keeps SQLite from going through all the tournament's pairings by an index.
    is_own = pairings.c.tournament + 0 == tournament
    return where(connection, pairings.c.seq.in_(_values(numbers)), is_own, has_entrant(entrant))


def has_entrant(name: str) -> ColumnElement[bool]:
    names = func.json_each(pairings.c.entrants).table_valued("value")
    return select(literal(1)).where(names.c.value == name).exists()


def names_or_has_text(names: Iterable[str]) -> ColumnElement[bool]:
    """Select the pairings of any of these entrants, and those whose free text could name one."""
    return or_(pairings.c.void_reason != "", pairings.c.held != "", *map(has_entrant, names))


def page(
    connection: Connection,
    tournament: int,
    *conditions: ColumnElement[bool],
    after: int,
    limit: int = _PAGE,
) -> list[PairingRow]:
    """Return pairings in stored order, beyond the one whose `seq` is `after`."""
    # Only numbers are sorted, and only the rows of one page are read.
    numbers = select(pairings.c.seq).order_by(pairings.c.seq).limit(limit)
    numbers = numbers.where(pairings.c.tournament == tournament, pairings.c.seq > after)
    return where(connection, pairings.c.seq.in_(numbers.where(*conditions).scalar_subquery()))


def each(
    connection: Connection, tournament: int, *conditions: ColumnElement[bool]
) -> Iterator[PairingRow]:
    """Yield pairings in stored order, using constant memory."""
    after = 0
    while rows := page(connection, tournament, *conditions, after=after):
        yield from rows
        after = rows[-1].seq


def where(connection: Connection, *conditions: ColumnElement[bool]) -> list[PairingRow]:
    """Rows with damaged sums are included, since their records may still be good."""
    rows, read_think = [], validator(list[list[int]]).validate_json
    read_digests = validator(tuple[str, ...]).validate_json
    for stored in connection.execute(_ROWS.where(*conditions).order_by(pairings.c.seq)):
        seq, tournament, _, key, stage, round_, title, names, matches, tally, think, *rest = stored
        try:
            # Adding to a number refuses what is not one, at little cost in a large field.
            pairing = Pairing(key, stage + 0, round_ + 0, tuple(names), matches + 0, title)
            rest[-2] = digests = read_digests(rest[-2])
            if len(digests) not in (0, len(names)):
                raise ValueError("the digests are not those of its entrants")
        except PARSING_ERRORS:
            raise DamagedStoreError(_damage(connection, tournament, key, "schedule")) from None
        try:
            played = Played(pairing, Tally.from_json(pairing.entrants, tally))
            if len(think := read_think(think)) != len(names):
                raise ValueError("the think times are not those of its entrants")
        except PARSING_ERRORS:
            row = PairingRow(seq, tournament, Played(pairing, Tally(pairing.entrants)), [], *rest)
            rows.append(replace(row, damage=_damage(connection, tournament, key, "tally")))
        else:
            rows.append(PairingRow(seq, tournament, played, think, *rest))
    return rows


def _values(values: Sequence[object]) -> Select[Any]:
    """Pass any number of values as one parameter."""
    return select(func.json_each(json.dumps(values)).table_valued("value"))


def _damage(connection: Connection, tournament: int, key: str, part: str) -> str:
    columns = schema.tournaments.c
    id_ = connection.scalar(select(columns.id).where(columns.seq == tournament))
    return f"the {part} of pairing {key} of {id_} is damaged"
