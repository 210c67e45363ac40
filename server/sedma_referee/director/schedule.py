"""Keeping the stored pairings in step with what the formats say."""

from ..store import Connection, pairings, tournaments
from ..store.pairings import PairingRow
from ..store.tournaments import State
from .tournament import Tournament

SUPERSEDED = "A ruling changed who plays here."


def store_plan(connection: Connection, tournament: Tournament) -> None:
    """Store the plan's new pairings, unless a ruling has come since it was made."""
    if _is_overtaken(connection, tournament):
        return
    new = []
    for pairing in tournament.plan.pairings:
        stored = tournament.current.get(pairing.key)
        if stored is None or stored.pairing.entrants != pairing.entrants:
            new.append(pairing)
            if stored is not None:
                pairings.update(connection, stored, void_reason=SUPERSEDED)
        elif (
            pairing.matches > stored.pairing.matches
            and tournament.event.stages[pairing.stage].format == "knockout"
        ):
            pairings.update(connection, stored, matches=pairing.matches)
    if new:
        pairings.add(connection, tournament.row, new)


def unplayed(planned: Tournament, stored: Tournament) -> list[PairingRow]:
    """Return what is left to play of a plan. `stored` was read after the plan was stored."""
    rows = (stored.current.get(pairing.key) for pairing in planned.plan.pairings)
    return [row for row in rows if row is not None and not row.played.complete]


def finish(connection: Connection, tournament: Tournament) -> None:
    if not _is_overtaken(connection, tournament):
        is_over = is_played_out(connection, Tournament.load(connection, tournament.id, tournament))
        # Either way this counts as a ruling, which makes the director look again.
        state = State.FINISHED if is_over else State(tournament.row.state)
        tournaments.set_state(connection, tournament.row, state)


def is_played_out(connection: Connection, tournament: Tournament) -> bool:
    """If its plan is finished, this also stores the plan and voids what rulings left out of it."""
    while tournament.plan.finished:
        store_plan(connection, tournament)
        for row in _left_over(tournament):
            pairings.update(connection, row, void_reason=SUPERSEDED)
        before, tournament = tournament, Tournament.load(connection, tournament.id, tournament)
        if tournament is before:
            return True
    return False


def _left_over(tournament: Tournament) -> list[PairingRow]:
    """Return the pairings that have left the schedule, but still count or could be played."""
    planned = {pairing.key for pairing in tournament.plan.pairings}
    counted = {id(tally) for tally in tournament.counted_tallies if tally.matches}
    return [
        row
        for key, row in tournament.current.items()
        if key not in planned
        and (id(row.played.tally) in counted or not row.is_ruled_out(tournament.row))
    ]


def _is_overtaken(connection: Connection, tournament: Tournament) -> bool:
    return tournaments.get(connection, tournament.id).rulings != tournament.row.rulings
