"""Stored tournaments."""

import enum
import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, RowMapping, func, or_, select

from ..errors import DamagedStoreError, NotFoundError
from ..stored_forms import from_stored
from ..text import did_you_mean, slug, timestamp
from .damage import damaged_column, parsing
from .origins import CommandOrigin, FileOrigin, LeagueOrigin, Origin, RequestOrigin
from .schema import metadata, tournaments


class Kind(enum.StrEnum):
    """What made a tournament, and so what plays it."""

    DEMO = "demo"
    MATCH = "match"
    RUN = "run"
    LEAGUE = "league"
    PLAY = "play"
    SERVED = "served"
    PRACTICE = "practice"
    FILE = "file"


class State(enum.StrEnum):
    PREPARED = "prepared"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLED = "cancelled"


ENDED = (State.FINISHED, State.CANCELLED)
_LISTED = 10
_NUMBERED = (Kind.MATCH, Kind.PLAY, Kind.PRACTICE)
_ORIGINS = {
    Kind.SERVED: RequestOrigin,
    Kind.PRACTICE: RequestOrigin,
    Kind.FILE: FileOrigin,
    Kind.LEAGUE: LeagueOrigin,
}

_O = TypeVar("_O", bound=Origin)


@dataclass(frozen=True)
class Disqualification:
    stage: int
    """The index of the stage that was being played."""
    reason: str

    def __post_init__(self) -> None:
        if self.stage < 0:
            raise ValueError("stages count from 0")


class RulingKind(enum.StrEnum):
    DISQUALIFY = "disqualify"
    REINSTATE = "reinstate"
    VOID = "void"


@dataclass(frozen=True)
class Ruling:
    kind: RulingKind
    subject: str
    """An entrant's name, or the key of a pairing that was made void."""
    reason: str
    note: str = field(default="", repr=False)
    """Only organisers may read this."""
    made_at: str = ""


@dataclass(frozen=True)
class TournamentRow:
    seq: int
    id: str
    name: str
    kind: str
    state: str
    event: str
    secret: bytes = field(repr=False)
    revealed: bool
    """Whether it has ever ended. A ruling may reopen it, but cannot hide the secret again."""
    origin: Origin
    owner: str
    """The entrant whose practice it is."""
    request_id: str | None = field(repr=False)
    disqualified: dict[str, Disqualification]
    revision: int
    """This grows with every change to the tournament or to its pairings."""
    rulings: int
    """It grows with every change that its director did not make and must act on."""
    seconds: float
    """The time spent playing."""
    pace_s: float
    """The time left, divided by the matches left; 0 while that is not known."""
    created_at: str
    started_at: str
    ended_at: str
    stem: str
    """Its id without the number that sets it apart. A match or a practice has none."""
    ruling_log: tuple[Ruling, ...]
    same_decks: bool
    """This repeats the event's setting, so that a query can leave out withheld records."""
    damage: str = ""
    """Only `latest` returns a damaged row, so that one of them does not hide the others."""

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED

    @property
    def withholds_records(self) -> bool:
        """Whether its records and logs would show decks that other pairings have still to play."""
        return self.same_decks and not self.revealed

    def origin_as(self, kind: type[_O]) -> _O:
        """Return the origin, for a caller that knows what made the tournament."""
        assert isinstance(self.origin, kind)
        return self.origin


def next_id(connection: Connection, stem: str, kind: Kind) -> str:
    """Return `stem`, with a number if that is taken or if there will be many of its kind."""
    ids_of = select(tournaments.c.id).order_by(tournaments.c.seq.desc()).limit(1).where
    is_numbered = kind in _NUMBERED
    is_alike = tournaments.c.kind == kind if is_numbered else tournaments.c.stem == stem
    last = connection.scalar(ids_of(is_alike))
    ending = str(last).removeprefix(stem).rpartition("-")[2]
    first = int(ending) + 1 if ending.isdecimal() else 1
    ids = (f"{stem}-{n}" if is_numbered or n > 1 else stem for n in itertools.count(first))
    # A bot's hello says `practice` in place of an id.
    usable = (id_ for id_ in ids if id_ != Kind.PRACTICE)
    return next(id_ for id_ in usable if not connection.scalar(ids_of(tournaments.c.id == id_)))


def create(
    connection: Connection, stem: str, *, kind: Kind, origin: Origin, **columns: Any
) -> TournamentRow:
    """Store a new tournament. `columns` must have its name, event and secret."""
    id_ = next_id(connection, stem, kind)
    connection.execute(
        tournaments.insert().values(
            id=id_,
            stem="" if kind in _NUMBERED else stem,
            kind=kind,
            state=State.PREPARED,
            revealed=False,
            origin=origin.to_stored(),
            disqualified={},
            revision=1,
            rulings=0,
            seconds=0.0,
            pace_s=0.0,
            created_at=timestamp(),
            started_at="",
            ended_at="",
            **{"owner": ""} | columns,
        )
    )
    return get(connection, id_)


def get(connection: Connection, id_: str, seen_by: str | None = None) -> TournamentRow:
    """The tournament with this id, or else the latest with this name.

    Two spellings that differ only in letter case never give two tournaments.
    """
    visible = [] if seen_by is None else [visible_to(seen_by)]
    if found := _select(connection, [tournaments.c.id == id_, *visible], 1):
        return _whole(found[0])
    alike = _called(connection, id_, *visible)
    is_an_id = id_.lower() in alike
    if alike:
        newest = next(iter(alike))
        if newest == id_.lower() or (alike[newest] == id_ and not is_an_id):
            return get(connection, newest)
        ids = " or ".join(map(repr, itertools.islice(alike, _LISTED)))
        problem = f"there is no tournament {id_[:64]!r}"
        if len(alike) > 1:
            problem = f"{id_[:64]!r} could be {len(alike):,} tournaments"
        raise NotFoundError(f"{problem}; did you mean {ids}?")
    public = select(tournaments.c.id).where(tournaments.c.kind != Kind.PRACTICE)
    advice = did_you_mean(slug(id_[:64], ""), connection.scalars(public))
    raise NotFoundError(f"there is no tournament {id_[:64]!r}{advice}")


def namesake_warning(connection: Connection, id_: str) -> str:
    """A sentence for whoever has created this tournament, if an earlier one took its name or id."""
    row = get(connection, id_)
    earlier = select(tournaments.c.id).where(tournaments.c.seq < row.seq, tournaments.c.owner == "")
    earlier = earlier.order_by(tournaments.c.seq.desc()).limit(1)
    taken = row.stem and (
        connection.scalar(earlier.where(tournaments.c.stem == row.stem))
        or connection.scalar(earlier.where(tournaments.c.id == row.stem))
    )
    if not taken:
        return ""
    return (
        f"There is a tournament {taken} already, so this one is {row.id}. "
        f"Call it {row.id} in commands."
    )


def _called(connection: Connection, text: str, *conditions: ColumnElement[bool]) -> dict[str, str]:
    """The names, by id and newest first, of those whose id or name is `text` in any letter case."""
    # SQLite folds the case of ASCII letters only.
    query = select(tournaments.c.id, tournaments.c.name).where(*conditions)
    rows = connection.execute(query.order_by(tournaments.c.seq.desc()))
    return {id_: name for id_, name in rows if text.casefold() in (id_, str(name).casefold())}


def by_request(connection: Connection, request_id: str) -> TournamentRow | None:
    found = _select(connection, [tournaments.c.request_id == request_id], 1)
    return _whole(found[0]) if found else None


def latest(
    connection: Connection,
    *,
    kinds: Sequence[Kind] = (),
    state: str = "",
    seen_by: str | None = None,
    before: int = 0,
    ended_by: str = "",
    limit: int | None = None,
) -> list[TournamentRow]:
    """Return tournaments, newest first. With `seen_by`, other entrants' practice is left out."""
    conditions: list[ColumnElement[bool]] = []
    if kinds:
        conditions.append(tournaments.c.kind.in_(kinds))
    if state:
        conditions.append(tournaments.c.state == state)
    if seen_by is not None:
        conditions.append(visible_to(seen_by))
    if before:
        conditions.append(tournaments.c.seq < before)
    if ended_by:
        conditions += [tournaments.c.state.in_(ENDED), tournaments.c.ended_at <= ended_by]
    return _select(connection, conditions, limit)


def practices_by_owner(connection: Connection, seen_by: str | None) -> list[tuple[str, int, str]]:
    """Return each entrant who has practised, how often, and the id of its latest practice."""
    columns = tournaments.c
    # In SQLite a bare column comes from the row that has the maximum.
    query = select(columns.owner, func.count(), columns.id, func.max(columns.seq))
    query = query.where(columns.owner != "").group_by(columns.owner).order_by(columns.owner)
    if seen_by is not None:
        query = query.where(visible_to(seen_by))
    return [(owner, number, id_) for owner, number, id_, _ in connection.execute(query)]


def visible_to(entrant: str) -> ColumnElement[bool]:
    return or_(tournaments.c.owner == "", tournaments.c.owner == entrant)


def update(connection: Connection, seq: int, /, *, is_ruling: bool = False, **values: Any) -> int:
    """Change columns, or just note that a pairing is changing. Return the new revision."""
    if "origin" in values:
        values["origin"] = values["origin"].to_stored()
    if "disqualified" in values:
        values["disqualified"] = {name: asdict(d) for name, d in values["disqualified"].items()}
    if "ruling_log" in values:
        values["ruling_log"] = list(map(asdict, values["ruling_log"]))
    statement = tournaments.update().where(tournaments.c.seq == seq)
    statement = statement.values(
        revision=tournaments.c.revision + 1,
        rulings=tournaments.c.rulings + int(is_ruling),
        **values,
    )
    return int(connection.execute(statement.returning(tournaments.c.revision)).scalar_one())


def delete(connection: Connection, seq: int) -> None:
    """Remove a tournament, and every row that refers to it."""
    for table in reversed(metadata.sorted_tables):
        for key in table.foreign_keys:
            if key.references(tournaments):
                connection.execute(table.delete().where(key.parent == seq))
    connection.execute(tournaments.delete().where(tournaments.c.seq == seq))


def set_origin(connection: Connection, row: TournamentRow, origin: Origin) -> None:
    """Replace the origin without a new revision, for a change to nothing that is shown."""
    statement = tournaments.update().where(tournaments.c.seq == row.seq)
    connection.execute(statement.values(origin=origin.to_stored()))


def set_state(connection: Connection, row: TournamentRow, state: State) -> None:
    ends = state in ENDED
    update(
        connection,
        row.seq,
        is_ruling=True,
        state=state,
        revealed=row.revealed or ends,
        started_at=row.started_at or (timestamp() if state is State.RUNNING else ""),
        ended_at=timestamp() if ends else "",
    )


def _select(
    connection: Connection, conditions: Sequence[ColumnElement[bool]], limit: int | None
) -> list[TournamentRow]:
    query = select(tournaments).where(*conditions).order_by(tournaments.c.seq.desc()).limit(limit)
    return [_row(row) for row in connection.execute(query).mappings()]


def _row(row: RowMapping) -> TournamentRow:
    values = {**row}
    try:
        if column := damaged_column(tournaments, row):
            raise DamagedStoreError(f"the column {column} of {row['id']} is damaged")
        with parsing(f"the column origin of {row['id']}"):
            values["origin"] = from_stored(_ORIGINS.get(row["kind"], CommandOrigin), row["origin"])
        with parsing(f"the list of those disqualified from {row['id']}"):
            rulings = row["disqualified"].items()
            values["disqualified"] = {name: from_stored(Disqualification, d) for name, d in rulings}
        with parsing(f"the log of rulings of {row['id']}"):
            values["ruling_log"] = from_stored(tuple[Ruling, ...], row["ruling_log"])
    except DamagedStoreError as error:
        values |= {"origin": Origin(), "disqualified": {}, "ruling_log": (), "damage": error.damage}
    return TournamentRow(**values)


def _whole(row: TournamentRow) -> TournamentRow:
    if row.damage:
        raise DamagedStoreError(row.damage)
    return row
