"""What an organiser can do to a tournament. Its director, in whatever process, then follows."""

from dataclasses import replace

from ..errors import ConflictError, InputError, NotFoundError
from ..store import Connection, ladders, pairings, tournaments
from ..store.tournaments import Disqualification, State
from ..text import clean_name, did_you_mean
from .schedule import is_played_out
from .tournament import Tournament

MAX_REASON_CHARACTERS = 500

_MOVES = {
    "start": (State.RUNNING, (State.PREPARED,)),
    "pause": (State.PAUSED, (State.RUNNING,)),
    "resume": (State.RUNNING, (State.PAUSED, State.RUNNING)),
    "cancel": (State.CANCELLED, (State.PREPARED, State.RUNNING, State.PAUSED)),
}


def change_state(connection: Connection, id_: str, verb: str) -> None:
    """Start, pause, resume or cancel. A repeat changes nothing. Resuming frees held pairings."""
    tournament = Tournament.load(connection, id_)
    row, (state, allowed) = tournament.row, _MOVES[verb]
    if row.state in allowed:
        tournaments.set_state(connection, row, state)
    elif row.state != state:
        raise ConflictError(f"cannot {verb} {row.id}: it is {row.state}")
    if verb == "resume":
        for pairing in tournament.current.values():
            if pairing.held:
                pairings.update(connection, pairing, held="")


def disqualify(connection: Connection, id_: str, name: str, reason: str) -> None:
    tournament = Tournament.load(connection, id_)
    row, name, reason = tournament.row, clean_name(name), _reason(reason)
    if name not in tournament.event.names:
        advice = did_you_mean(name, tournament.event.names)
        raise NotFoundError(f"{row.id} has no entrant {name!r}{advice}")
    if name not in row.disqualified:
        ruling = {name: Disqualification(tournament.plan.stage, reason)}
        tournaments.update(
            connection, row.seq, is_ruling=True, disqualified=row.disqualified | ruling
        )
        _reopen_if_needed(connection, row.id)


def void(connection: Connection, id_: str, key: str, reason: str) -> None:
    """Set a pairing's matches aside, and schedule it again with new labels."""
    tournament = Tournament.load(connection, id_)
    key, reason = key.strip().lower(), _reason(reason)
    rows = pairings.with_key(connection, tournament.row.seq, key)
    stored = next((row.undamaged() for row in rows if not row.void_reason), None)
    if stored is None:
        advice = did_you_mean(key[:64], tournament.current)
        raise NotFoundError(f"{tournament.id} has no pairing {key[:64]!r}{advice}")
    if not stored.played.tally.matches and not stored.held:
        raise ConflictError(f"pairing {key} has no matches to set aside")
    # A format with no schedule ends by being cancelled, and never plays a void pairing again.
    is_replayed = not tournament.event.format.is_endless
    if tournament.row.state == State.CANCELLED and is_replayed:
        raise ConflictError(
            f"{tournament.id} was cancelled, so {key} cannot be replayed, and its results stay; "
            "to replay it, create a new tournament of its entrants"
        )
    pairings.update(connection, stored, void_reason=reason, held="")
    ladders.recount(connection, tournament.row, stored)
    if is_replayed:
        whole = tournament.event.stages[stored.pairing.stage].matches
        again = replace(stored.pairing, matches=whole)
        pairings.add(connection, tournament.row, [again])
    tournaments.update(connection, tournament.row.seq, is_ruling=True)
    _reopen_if_needed(connection, tournament.id)


def _reopen_if_needed(connection: Connection, id_: str) -> None:
    tournament = Tournament.load(connection, id_)
    if tournament.row.state == State.FINISHED and not is_played_out(connection, tournament):
        tournaments.set_state(connection, tournament.row, State.RUNNING)


def _reason(text: str) -> str:
    reason = " ".join(text.split())
    if not 0 < len(reason) <= MAX_REASON_CHARACTERS:
        raise InputError(f"give a reason of 1 to {MAX_REASON_CHARACTERS} characters")
    return reason
