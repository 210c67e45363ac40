"""A ladder's past, kept as sums so that nobody has to read all its pairings.

A pairing is *open* until `settle` has added it to the meeting of its two versions. A ladder's
results are its archive, the meetings that are not frozen in that, and its open pairings.
"""

from __future__ import annotations

import json
import sys
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import reduce

from sqlalchemy import ColumnElement, Connection, bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from ..errors import DamagedStoreError
from ..formats import BotVersion, LadderResults, Meeting, RatingPoint, Upload
from ..formats.ladder_archive import Archive
from ..formats.ladder_results import Opponents
from ..ratings import Tally
from ..stored_forms import validator
from . import pairings, schema, tournaments
from .damage import parsing
from .pairings import PairingRow
from .schema import ladder_archives, ladder_uploads, meetings, rating_points
from .tournaments import TournamentRow

_POINT_BITS = 5
"""A ladder keeps between 16 and 32 points of its rating history, evenly spaced."""
_IS_OPEN = schema.pairings.c.meeting.is_(None)
_FROZEN = 0
"""A frozen meeting has this revision, which comes before all that a reader asks for."""


def open_pairings(connection: Connection, ladder: TournamentRow) -> list[PairingRow]:
    return pairings.where(connection, schema.pairings.c.tournament == ladder.seq, _IS_OPEN)


def meeting_of(row: PairingRow) -> Meeting:
    meeting = Meeting.of(row.played, row.digests, row.think)
    return meeting.emptied() if row.void_reason else meeting


def load(
    connection: Connection, ladder: TournamentRow, earlier: LadderResults | None, since: int
) -> LadderResults:
    """Return the settled results, given what they were at the revision `since`."""
    if archived := _archive(connection, ladder, since):
        earlier, since = archived, 0
    earlier = earlier or LadderResults()
    current = {each.entrant: each.digest for each in uploads(connection, ladder, since)}
    changed = _meetings(connection, ladder, meetings.c.revision > since)
    results = earlier.replacing(changed) if changed else earlier
    return replace(
        results, current={**earlier.current, **current}, disqualified=ladder.disqualified
    )


def uploads(connection: Connection, ladder: TournamentRow, since: int = 0) -> list[Upload]:
    columns = ladder_uploads.c
    query = select(*columns[Upload._fields]).order_by(columns.revision, columns.seq)
    query = query.where(columns.tournament == ladder.seq, columns.revision > since)
    with parsing(f"the list of uploads of {ladder.id}"):
        return [Upload(at + 0, name + "", d + "") for at, name, d in connection.execute(query)]


def add_uploads(connection: Connection, ladder: TournamentRow, new: Iterable[Upload]) -> None:
    if rows := [each._asdict() for each in new]:
        revision = tournaments.update(connection, ladder.seq)
        statement = ladder_uploads.insert().values(tournament=ladder.seq, revision=revision)
        connection.execute(statement, rows)
        ladder = tournaments.get(connection, ladder.id)
        results = load(connection, ladder, None, 0)
        if any(each.version == results.version_of(each.name) for each in results.archive.frozen):
            refit(connection, ladder)  # It is a roll-back.
        else:
            _freeze(connection, ladder, results)


def refit(connection: Connection, ladder: TournamentRow) -> None:
    """Make the archive anew from all the meetings. A ruling needs this, as it changes the past."""
    ladder, is_own = tournaments.get(connection, ladder.id), meetings.c.tournament == ladder.seq
    if not connection.scalar(select(meetings.c.seq).where(is_own).limit(1)):
        return
    if connection.scalar(select(ladder_archives.c.revision).filter_by(tournament=ladder.seq)):
        revision = _store_archive(connection, ladder, LadderResults())
        connection.execute(meetings.update().where(is_own).values(revision=revision))
    _freeze(connection, ladder, load(connection, ladder, None, 0))


def _freeze(connection: Connection, ladder: TournamentRow, results: LadderResults) -> None:
    playing = {v for row in open_pairings(connection, ladder) for v in meeting_of(row).opponents}
    if leaving := results.due_to_freeze(playing):
        after = results.freezing(leaving)
        _store_archive(connection, ladder, after)
        gone = _is_among(results.meetings.keys() - after.meetings.keys())
        statement = meetings.update().where(meetings.c.tournament == ladder.seq, gone)
        connection.execute(statement.values(revision=_FROZEN))


def _store_archive(connection: Connection, ladder: TournamentRow, results: LadderResults) -> int:
    revision = tournaments.update(connection, ladder.seq)
    # Compression is there for its checksum.
    sums, prior = json.dumps(asdict(results.archive)), zlib.compress(results.prior, 1)
    statement = ladder_archives.insert().prefix_with("OR REPLACE")
    connection.execute(
        statement.values(tournament=ladder.seq, revision=revision, sums=sums, prior=prior)
    )
    return revision


def _archive(connection: Connection, ladder: TournamentRow, since: int) -> LadderResults | None:
    columns = ladder_archives.c
    query = select(columns.sums, columns.prior).where(columns.tournament == ladder.seq)
    for sums, packed in connection.execute(query.where(columns.revision > since)):
        with parsing(f"the archive of {ladder.id}"):
            archive = validator(Archive).validate_json(sums)
            try:
                prior = zlib.decompress(packed)
            except zlib.error as error:
                raise ValueError from error
            results, size = LadderResults.of_archive(archive, prior), len(archive.rated)
            if len(prior) != 8 * size * (2 * size + 1) or {*archive.rated} - {*results.activity}:
                raise ValueError("the prior is not of its versions")
            return results
    return None


def rating_history(connection: Connection, ladder: TournamentRow) -> list[RatingPoint]:
    columns, read = rating_points.c, validator(dict[str, float]).validate_json
    query = select(*columns[RatingPoint._fields]).where(columns.tournament == ladder.seq)
    with parsing(f"the rating history of {ladder.id}"):
        rows = connection.execute(query.order_by(columns.round))
        return [RatingPoint(at + 0, matches + 0, read(ratings)) for at, matches, ratings in rows]


def settle(connection: Connection, ladder: TournamentRow) -> None:
    """Add each complete pairing to its meeting, unless it is held or damaged."""
    latest = select(func.max(schema.pairings.c.round))
    latest = latest.where(schema.pairings.c.tournament == ladder.seq, _IS_OPEN)
    with parsing(f"the schedule of {ladder.id}"):
        step = 1 << max((connection.scalar(latest) or 0).bit_length() - _POINT_BITS, 0)
    batch, last_point = [], 0
    results, since = None, 0
    for row in pairings.each(connection, ladder.seq, _IS_OPEN):
        if row.played.complete and not (row.held or row.damage):
            batch.append(row)
            if row.pairing.round % step == 0 and row.pairing.round > last_point:
                _add_to_meetings(connection, ladder, batch)
                batch, last_point = [], row.pairing.round
                results = load(connection, ladder, results, since)
                since = tournaments.get(connection, ladder.id).revision
                _add_rating_point(connection, ladder, results, last_point, step)
    _add_to_meetings(connection, ladder, batch)


def recount(connection: Connection, ladder: TournamentRow, row: PairingRow) -> None:
    """Bring the sums up to date with a change to a pairing, if it is settled."""
    if row.meeting is not None:
        parts = pairings.each(connection, ladder.seq, schema.pairings.c.meeting == row.meeting)
        meeting = reduce(Meeting.plus, (meeting_of(part.undamaged()) for part in parts))
        _store(connection, ladder, [meeting])
        refit(connection, ladder)


def rename(connection: Connection, ladder: TournamentRow, names: Mapping[str, str]) -> None:
    """Replace names in the sums and the history. The pairings must have the new ones already."""
    is_own = meetings.c.tournament == ladder.seq
    for old in _meetings(connection, ladder):
        if names.keys() & {version.name for version in old.opponents}:
            new = _columns(old.renamed(names))
            is_it = meetings.c.opponents == json.dumps(old.opponents)
            connection.execute(meetings.update().where(is_own, is_it).values(new))
    if archived := _archive(connection, ladder, 0):
        renamed = archived.archive.renamed(names)
        _store_archive(connection, ladder, replace(archived, archive=renamed))
    for name, new_name in names.items():
        statement = ladder_uploads.update().filter_by(tournament=ladder.seq, entrant=name)
        connection.execute(statement.values(entrant=new_name))
    for point in rating_history(connection, ladder):
        ratings = {names.get(name, name): elo for name, elo in point.ratings.items()}
        statement = rating_points.update().filter_by(tournament=ladder.seq, round=point.round)
        connection.execute(statement.values(ratings=json.dumps(ratings)))


def require_true_sums(connection: Connection, ladder: TournamentRow) -> None:
    """Read all of a ladder's past, and compare the meetings with the pairings that they sum."""
    rating_history(connection, ladder)
    settled = pairings.each(connection, ladder.seq, ~_IS_OPEN)
    true = LadderResults().adding(meeting_of(row.undamaged()) for row in settled)
    stored = {each.opponents: _columns(each) for each in _meetings(connection, ladder)}
    is_whole = load(connection, ladder, None, 0).matches == true.matches
    if not is_whole or stored != {key: _columns(each) for key, each in true.meetings.items()}:
        raise DamagedStoreError(f"the sums of {ladder.id} are not those of its pairings")


def _add_to_meetings(connection: Connection, ladder: TournamentRow, rows: list[PairingRow]) -> None:
    if not rows:
        return
    parts = list(map(meeting_of, rows))
    is_wanted = _is_among(each.opponents for each in parts)
    sums = LadderResults().adding([*_meetings(connection, ladder, is_wanted), *parts])
    numbers = _store(connection, ladder, sums.meetings.values())
    connection.execute(
        schema.pairings.update().where(schema.pairings.c.seq == bindparam("pairing")),
        [
            {"pairing": row.seq, "meeting": numbers[json.dumps(part.opponents)]}
            for row, part in zip(rows, parts, strict=True)
        ],
    )


def _is_among(wanted: Iterable[Opponents]) -> ColumnElement[bool]:
    keys = func.json_each(json.dumps([json.dumps(each) for each in wanted]))
    return meetings.c.opponents.in_(select(keys.table_valued("value")))


def _add_rating_point(
    connection: Connection, ladder: TournamentRow, results: LadderResults, round_: int, step: int
) -> None:
    then = {u.entrant: u.digest for u in uploads(connection, ladder) if u.round <= round_}
    point = replace(results, current=then).rating_point()
    values = {"round": round_, "matches": point.matches, "ratings": json.dumps(point.ratings)}
    statement = insert(rating_points).values(tournament=ladder.seq, **values)
    connection.execute(statement.on_conflict_do_nothing())
    thinned = rating_points.delete().where(rating_points.c.round % step != 0)
    connection.execute(thinned.where(rating_points.c.tournament == ladder.seq))


def _store(
    connection: Connection, ladder: TournamentRow, changed: Iterable[Meeting]
) -> Mapping[str, int]:
    """Return the number of each meeting, by the stored form of its opponents."""
    common = {"tournament": ladder.seq, "revision": tournaments.update(connection, ladder.seq)}
    rows, statement = [common | _columns(each) for each in changed], insert(meetings)
    statement = statement.on_conflict_do_update(
        ["tournament", "opponents"], set_={name: statement.excluded[name] for name in rows[0]}
    )
    stored = connection.execute(statement.returning(meetings.c.opponents, meetings.c.seq), rows)
    return dict(stored.all())


def _columns(meeting: Meeting) -> dict[str, object]:
    tally = meeting.tally
    # These are all the sums that `Meeting.plus` keeps.
    tally = Tally(tally.entrants, tally.matches, tally.pairs, tally.singles, tally.totals)
    return {
        "opponents": json.dumps(meeting.opponents),
        "tally": tally.to_json(),
        "think": json.dumps(meeting.think),
        "pairings": meeting.pairings,
        "last_round": meeting.last_round,
    }


def _meetings(
    connection: Connection, ladder: TournamentRow, *conditions: ColumnElement[bool]
) -> list[Meeting]:
    query = select(*meetings.c["opponents", "tally", "think", "pairings", "last_round"])
    query = query.where(meetings.c.tournament == ladder.seq, *conditions)
    read_think, found = validator(list[list[int]]).validate_json, []
    with parsing(f"a sum of {ladder.id}"):
        for stored, tally, think, count, last_round in connection.execute(query):
            opponents, (first, second) = _opponents(stored), read_think(think)
            tally = Tally.from_json([each.name for each in opponents], tally)
            found.append(Meeting(opponents, tally, (first, second), count + 0, last_round + 0))
    return found


def _opponents(stored: str) -> Opponents:
    # A version is in many meetings, which then share its text.
    first, second = (BotVersion(*map(sys.intern, each)) for each in json.loads(stored))
    return first, second
