"""What an organiser can do to a tournament. Its director, in whatever process, then follows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..errors import ConflictError, InputError, NotFoundError
from ..store import Connection, ladders, pairings, tournaments
from ..store.pairings import PairingRow
from ..store.tournaments import Disqualification, Ruling, RulingKind, State, TournamentRow
from ..text import clean_name, did_you_mean, timestamp
from .schedule import SUPERSEDED, is_played_out
from .tournament import Tournament

MAX_REASON_CHARACTERS = 500
MAX_NOTE_CHARACTERS = 2000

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
        if tournament.ladder and state is State.CANCELLED:
            ladders.refit(connection, row)  # The last standings are those that its records give.
    elif row.state != state:
        raise ConflictError(f"cannot {verb} {row.id}: it is {row.state}")
    if verb == "resume":
        for pairing in tournament.current.values():
            if pairing.held:
                pairings.update(connection, pairing, held="")


def disqualify(connection: Connection, id_: str, name: str, reason: str, note: str = "") -> None:
    tournament = Tournament.load(connection, id_)
    row = tournament.row
    ruling = _ruling(RulingKind.DISQUALIFY, _entrant(tournament, name), reason, note)
    if ruling.subject not in row.disqualified:
        added = {ruling.subject: Disqualification(tournament.plan.stage, ruling.reason)}
        _log(connection, row, [ruling], disqualified=row.disqualified | added)
        ladders.refit(connection, row)
        _reopen_if_needed(connection, row.id)


def reinstate(connection: Connection, id_: str, name: str, reason: str, note: str = "") -> None:
    """Undo a disqualification. The entrant's results count again, and what it missed is played."""
    tournament = Tournament.load(connection, id_)
    row, name = tournament.row, _entrant(tournament, name)
    rulings = [_ruling(RulingKind.REINSTATE, name, reason, note)]
    if name not in row.disqualified:
        raise ConflictError(f"{name} is not disqualified from {row.id}")
    if all(each.subject != name for each in row.ruling_log):
        # A release that kept no log disqualified it.
        rulings.insert(0, Ruling(RulingKind.DISQUALIFY, name, row.disqualified[name].reason))
    others = {other: ruling for other, ruling in row.disqualified.items() if other != name}
    _log(connection, row, rulings, disqualified=others)
    if tournament.event.format.is_endless:
        ladders.refit(connection, row)
        return
    tournament = Tournament.load(connection, row.id, tournament)
    missed = _swiss_pairings_without(tournament, name)
    if row.state == State.CANCELLED:
        if missed:
            raise ConflictError(
                f"{row.id} was cancelled, so the Swiss rounds that {name} missed cannot be played"
            )
        return
    for stored in missed:
        pairings.update(connection, stored, void_reason=SUPERSEDED, held="")
    for stored in tournament.current.values() if row.revealed and not row.same_decks else ():
        # The secret of its decks came out while the entrant was barred.
        if name in stored.pairing.entrants and not stored.played.complete:
            _set_aside(connection, tournament, stored, SUPERSEDED)
    _reopen_if_needed(connection, row.id)


def void(connection: Connection, id_: str, key: str, reason: str, note: str = "") -> None:
    """Set a pairing's matches aside, and schedule it again with new labels."""
    tournament = Tournament.load(connection, id_)
    ruling = _ruling(RulingKind.VOID, pairings.plain_key(key), reason, note)
    stored, key = _named_pairing(connection, tournament, key), ruling.subject
    if not stored.played.tally.matches and not stored.held:
        raise ConflictError(f"pairing {key} has no matches to set aside")
    # A format with no schedule ends by being cancelled, and never plays a void pairing again.
    if tournament.row.state == State.CANCELLED and not tournament.event.format.is_endless:
        raise ConflictError(
            f"{tournament.id} was cancelled, so {key} cannot be replayed, and its results stay; "
            "to replay it, create a new tournament of its entrants"
        )
    _set_aside(connection, tournament, stored, ruling.reason)
    _log(connection, tournament.row, [ruling])
    _reopen_if_needed(connection, tournament.id)


RULINGS = {
    RulingKind.DISQUALIFY: disqualify,
    RulingKind.REINSTATE: reinstate,
    RulingKind.VOID: void,
}


def _entrant(tournament: Tournament, name: str) -> str:
    if (name := clean_name(name)) not in tournament.event.names:
        advice = did_you_mean(name, tournament.event.names)
        raise NotFoundError(f"{tournament.id} has no entrant {name!r}{advice}")
    return name


def _named_pairing(connection: Connection, tournament: Tournament, text: str) -> PairingRow:
    key, text = pairings.plain_key(text), text.strip().lower()
    rows = pairings.with_key(connection, tournament.row.seq, key)
    stored = next((row.undamaged() for row in rows if not row.void_reason), None)
    dealing = int(text.removeprefix(f"{key}_")) - 1 if text != key else None
    if stored is None or (dealing is not None and dealing > stored.dealing):
        advice = did_you_mean(text[:64], tournament.current)
        raise NotFoundError(f"{tournament.id} has no pairing {text[:64]!r}{advice}")
    if dealing is not None and any(row.void_reason and row.dealing >= dealing for row in rows):
        raise ConflictError(f"{text} is void already; to void its replay too, give {key}")
    return stored


def _set_aside(
    connection: Connection, tournament: Tournament, stored: PairingRow, reason: str
) -> None:
    pairings.update(connection, stored, void_reason=reason, held="")
    ladders.recount(connection, tournament.row, stored)
    if not tournament.event.format.is_endless:
        whole = tournament.event.stages[stored.pairing.stage].matches
        pairings.add(connection, tournament.row, [replace(stored.pairing, matches=whole)])


def _swiss_pairings_without(tournament: Tournament, name: str) -> list[PairingRow]:
    """Return what must go, or the entrant would get a bye for each Swiss round that it missed.

    That is its opponent's walkover, and every round that was paired without it.
    """
    reached = next(line.stage for line in tournament.standings if line.name == name)
    rounds = defaultdict(list)
    for row in tournament.pairings.values():
        stage = row.pairing.stage
        if stage <= reached and tournament.event.stages[stage].format == "swiss":
            rounds[stage, row.pairing.round].append(row)
    missed = []
    for rows in rounds.values():
        current = [row for row in rows if not row.void_reason]
        if all(name not in row.pairing.entrants for row in current):
            own = {row.pairing.key for row in rows if name in row.pairing.entrants}
            walkovers = [r for r in current if r.pairing.key in own and not r.pairing.matches]
            missed += walkovers or current
    return missed


def _log(
    connection: Connection, row: TournamentRow, rulings: Sequence[Ruling], **values: object
) -> None:
    log = (*row.ruling_log, *rulings)
    tournaments.update(connection, row.seq, is_ruling=True, ruling_log=log, **values)


def _reopen_if_needed(connection: Connection, id_: str) -> None:
    tournament = Tournament.load(connection, id_)
    if tournament.row.state == State.FINISHED and not is_played_out(connection, tournament):
        tournaments.set_state(connection, tournament.row, State.RUNNING)


def _ruling(kind: RulingKind, subject: str, reason: str, note: str) -> Ruling:
    reason, note = " ".join(reason.split()), " ".join(note.split())
    if not 0 < len(reason) <= MAX_REASON_CHARACTERS:
        raise InputError(f"give a reason of 1 to {MAX_REASON_CHARACTERS} characters")
    if len(note) > MAX_NOTE_CHARACTERS:
        raise InputError(f"a note has at most {MAX_NOTE_CHARACTERS:,} characters; shorten it")
    return Ruling(kind, subject, reason, note, timestamp())
