"""Stored pairings, each with the running sums of its matches."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, func, select, type_coerce

from ..errors import DamagedStoreError
from ..formats import Pairing, Played
from ..ratings import Tally
from ..stored_forms import validator
from . import schema, tournaments
from .damage import PARSING_ERRORS
from .schema import pairings
from .tournaments import TournamentRow

# pydantic reads the think times from their text sooner than `json` does.
_ROWS = select(*(type_coerce(c, Text) if c is pairings.c.think else c for c in pairings.c))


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

    def is_ruled_out(self, tournament: TournamentRow) -> bool:
        """Whether a ruling means that no more of it is played."""
        is_barred = any(name in tournament.disqualified for name in self.pairing.entrants)
        return is_barred or bool(self.void_reason)


def add(
    connection: Connection,
    tournament: TournamentRow,
    new: Sequence[Pairing],
    *,
    own_secrets: bool = False,
) -> int:
    """Store new pairings, and return the revision that they have."""
    revision = tournaments.update(connection, tournament.seq)
    earlier = select(pairings.c.key, func.max(pairings.c.dealing)).group_by(pairings.c.key)
    earlier = earlier.where(pairings.c.tournament == tournament.seq)
    if len(new) == 1:
        earlier = earlier.where(pairings.c.key == new[0].key)
    dealings = dict(connection.execute(earlier).all())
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
            "secret": secrets.token_bytes(32) if own_secrets or tournament.revealed else None,
            "void_reason": "",
            "held": "",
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


def get(connection: Connection, seq: int) -> PairingRow:
    for row in _select(connection, pairings.c.seq == seq):
        if row.damage:
            raise DamagedStoreError(row.damage)
        return row
    raise DamagedStoreError("a pairing is missing")


def changed_since(connection: Connection, tournament: int, revision: int) -> list[PairingRow]:
    """Rows with damaged sums are included, since their records may still be good."""
    return _select(connection, pairings.c.tournament == tournament, pairings.c.revision > revision)


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[PairingRow]:
    rows, read_think = [], validator(list[list[int]]).validate_json
    for each in connection.execute(_ROWS.where(*conditions).order_by(pairings.c.seq)):
        seq, tournament, _, key, stage, round_, title, names, matches, tally, think, *rest = each
        try:
            # Adding to a number refuses what is not one, at little cost in a large field.
            pairing = Pairing(key, stage + 0, round_ + 0, tuple(names), matches + 0, title)
        except TypeError:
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


def _damage(connection: Connection, tournament: int, key: str, part: str) -> str:
    columns = schema.tournaments.c
    id_ = connection.scalar(select(columns.id).where(columns.seq == tournament))
    return f"the {part} of pairing {key} of {id_} is damaged"
