"""What a ruling would change, found by making it and taking it back."""

from collections.abc import Callable, Iterator

from sedma.v1 import tournaments_pb2 as pb

from ..formats import Pairing
from ..ratings import Standing
from ..store import Connection
from ..store.pairings import PairingRow
from .tournament import Tournament


def try_ruling(
    connection: Connection, id_: str, ruling: Callable[[], object]
) -> tuple[Tournament, Tournament]:
    """Return the tournament before and after `ruling`, of which nothing stays in the store."""
    before = Tournament.load(connection, id_)
    connection.exec_driver_sql("SAVEPOINT preview")
    try:
        ruling()
        return before, Tournament.load(connection, id_, before)
    finally:
        connection.exec_driver_sql("ROLLBACK TO preview")


def changes(before: Tournament, after: Tournament) -> pb.PreviewRulingResponse:
    earlier = {line.name: _place(line) for line in before.standings}
    places = (
        pb.PlaceChange(name=line.name, before=earlier[line.name], after=_place(line))
        for line in after.standings
    )
    return pb.PreviewRulingResponse(
        tournament=before.id,
        places=[each for each in places if each.before != each.after],
        pairings=() if before.ladder else _pairing_changes(before, after),
        reopens=before.row.has_ended and not after.row.has_ended,
    )


def _place(line: Standing) -> pb.Place:
    return pb.Place(rank=line.rank, wins=line.wins, losses=line.losses, points=line.points)


def _pairing_changes(before: Tournament, after: Tournament) -> Iterator[pb.PairingChange]:
    was_due, is_due = _due(before), _due(after)
    counted, counts = _counted(before), _counted(after)
    for row in before.scheduled:
        if row.void_reason:
            continue
        key, entrants = row.pairing.key, row.pairing.entrants
        planned = is_due.get(key)
        is_replaced = planned is not None and planned.entrants != entrants
        if is_replaced or after.pairings[row.seq].void_reason:
            if row.played.tally.matches:
                yield _change(row.pairing, "set_aside", row)
        elif key in after.waiting and key not in before.waiting:
            yield _change(row.pairing, "waits", row)
        elif (row.seq in counted) != (row.seq in counts):
            yield _change(row.pairing, "counts" if row.seq in counts else "struck", row)
    for key, pairing in was_due.items():
        if key not in is_due and not after.disqualified.keys().isdisjoint(pairing.entrants):
            yield _change(pairing, "not_played")
    for key, pairing in is_due.items():
        stored = before.current.get(key)
        is_voided = stored is not None and after.pairings[stored.seq].void_reason
        if is_voided or key not in was_due or was_due[key].entrants != pairing.entrants:
            yield _change(pairing, "played" if pairing.matches else "walkover")


def _due(tournament: Tournament) -> dict[str, Pairing]:
    """Return the planned pairings that have no complete result in the store, by key."""
    done = {(p.pairing.key, p.pairing.entrants) for p in tournament.history if p.complete}
    planned = () if tournament.row.has_ended else tournament.plan.pairings
    return {each.key: each for each in planned if (each.key, each.entrants) not in done}


def _counted(tournament: Tournament) -> set[int]:
    tallies = {id(tally) for tally in tournament.counted_tallies if tally.matches}
    return {row.seq for row in tournament.current.values() if id(row.played.tally) in tallies}


def _change(pairing: Pairing, effect: str, row: PairingRow | None = None) -> pb.PairingChange:
    matches = row.played.tally.matches if row else pairing.matches
    return pb.PairingChange(
        key=pairing.key, entrants=pairing.entrants, effect=effect, matches=matches
    )
