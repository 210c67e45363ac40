"""The summary in an export's last record, from which a reader works out the same standings."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from sedma.v1 import tournaments_pb2 as pb
from sedma.v1.records_pb2 import MatchRecord, TournamentSummary

from ..director.tournament import Tournament
from ..errors import DamagedStoreError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..formats import (
    Format,
    Pairing,
    Seating,
    Stage,
    StageError,
    check_stages,
    scheduler_for,
    single_match_stage,
)
from ..store import Database
from ..store.pairings import PairingRow
from ..store.tournaments import Disqualification, State
from .tournament_messages import pairing_messages, tournament_message

_KEY = re.compile(r"(?:s(\d{1,4})-)?r(\d{1,9})-p\d+")
_PAIRED_AS_THEY_GO = ("swiss", "knockout")


def export(
    tournament: Tournament, database: Database, notes_of: str | None = ""
) -> Iterator[MatchRecord]:
    records = tournament.records(database, notes_of)
    if not tournament.event.format.is_known:
        return records
    message, rows = tournament_message(tournament), tournament.scheduled
    return with_summary(message, lambda: pairing_messages(tournament, rows), records)


def with_summary(
    tournament: pb.Tournament,
    list_pairings: Callable[[], Iterable[pb.Pairing]],
    records: Iterable[MatchRecord],
) -> Iterator[MatchRecord]:
    """Yield all of a tournament's records, with the summary in the last."""
    summary = TournamentSummary(
        name=tournament.name,
        state=tournament.state,
        stages=tournament.stages,
        entrants=tournament.entrants,
    )
    formats = [stage.format for stage in tournament.stages]
    # A ladder's current versions may have no record yet.
    for entrant in () if "ladder" in formats else summary.entrants:
        entrant.ClearField("digest")
    for each in list_pairings() if set(formats).intersection(_PAIRED_AS_THEY_GO) else ():
        needs_listing = formats[each.stage] == "knockout" or not each.matches
        if needs_listing and formats[each.stage] in _PAIRED_AS_THEY_GO and not each.void_reason:
            summary.pairings.add(
                key=each.key,
                stage=each.stage,
                round=each.round,
                title=each.title,
                entrants=each.entrants,
                expected_matches=each.expected_matches,
            )
    last = None
    try:
        for record in records:
            if last is not None:
                yield last
            last = record
            summary.records += 1
    except DamagedStoreError:
        if last is not None:
            yield last  # It is good, but a summary would pass the file off as whole.
        raise
    if last is not None:
        last.tournament_summary.CopyFrom(summary)
        yield last


class UnusableSummaryError(Exception):
    """A file cannot give its tournament's standings. The message says why."""


@dataclass(frozen=True)
class CheckedSummary:
    """A summary that has been checked against the records of its file."""

    event: Event
    state: State
    disqualified: dict[str, Disqualification]
    places: dict[int, Pairing]
    """Each pairing that has records, by its number in the store."""
    unplayed: list[Pairing]


def read_summary(
    summary: TournamentSummary | None, event: Event, records: int, rows: Sequence[PairingRow]
) -> CheckedSummary:
    """Check the summary, which anybody may have written, against the pairings of the records."""
    if summary is None:
        raise UnusableSummaryError(
            "the file does not give the format, since an earlier release or another program "
            "wrote it, or it was cut or filtered"
        )
    if summary.records != records:
        raise UnusableSummaryError(
            f"the file has {records:,} of its matches, and the export had {summary.records:,}"
        )
    names = [each.name for each in summary.entrants]
    stages = tuple(map(_stage, summary.stages))
    try:
        # The records have been verified, so their tables have the right number of seats.
        if len(names) not in (2, 4) or stages != (single_match_stage(len(names)),):
            check_stages(stages, names, players=4)
    except StageError as error:
        raise _misfit(error.message) from None
    if len(set(names)) < len(names) or summary.state not in list(State):
        raise _misfit("it has an entrant twice, or an unknown state")
    state = State(summary.state)
    listed = {
        p.key: Pairing(p.key, p.stage, p.round, tuple(p.entrants), p.expected_matches, p.title)
        for p in summary.pairings
    }
    if listed and scheduler_for(stages[0].format).is_endless:
        raise _misfit("it lists pairings of a ladder")
    places = {row.seq: _place(row, stages, listed, state) for row in rows}
    played = {row.pairing.key for row in rows if not row.void_reason}
    unplayed = [pairing for key, pairing in listed.items() if key not in played]
    known = set(names)
    for pairing in (*places.values(), *unplayed):
        _check(pairing, stages, known)
    entries = tuple(Entry(each.name, _mode(each), "") for each in summary.entrants)
    disqualified = {
        each.name: Disqualification(each.disqualified_stage, each.disqualified_reason)
        for each in summary.entrants
        if each.HasField("disqualified_stage") or each.disqualified_reason
    }
    event = replace(event, name=summary.name, stages=stages, entries=entries)
    return CheckedSummary(event, state, disqualified, places, unplayed)


def _misfit(why: str) -> UnusableSummaryError:
    return UnusableSummaryError(f"the file's summary does not fit its matches ({why[:200]})")


def _mode(entrant: pb.Participant) -> Mode:
    return Mode(entrant.mode) if entrant.mode in tuple(Mode) else Mode.LAUNCHED


def _stage(message: pb.Stage) -> Stage:
    stage = Stage(
        cast(Format, message.format),
        message.matches,
        rounds=message.rounds or None,
        advance=message.advance or None,
        seating=cast(Seating, message.seating),
        challengers=tuple(message.challengers),
    )
    if stage.format != "knockout":
        return stage
    if not message.HasField("extra_pairs"):
        raise _misfit("it lacks the settings of the knockout")
    return replace(stage, third_place=message.third_place, extra_pairs=message.extra_pairs)


def _place(
    row: PairingRow, stages: Sequence[Stage], listed: dict[str, Pairing], state: State
) -> Pairing:
    pairing, played = row.pairing, row.played.tally.matches
    if not row.void_reason and (told := listed.get(pairing.key)):
        if told.entrants != pairing.entrants:
            raise _misfit(f"other entrants played {pairing.key}")
        return told
    key = _KEY.fullmatch(pairing.key)
    if key is None or not 1 <= int(key[1] or 1) <= len(stages):
        raise _misfit(f"it has no place for the pairing {pairing.key}")
    index = int(key[1] or 1) - 1
    # An SPRT's verdict, or a bot that leaves a ladder, ends a pairing early.
    is_over = len(stages) == 1 and stages[0].format == "round_robin" and state == State.FINISHED
    is_endless = scheduler_for(stages[0].format).is_endless
    matches = played if is_over or is_endless else stages[index].matches
    return replace(pairing, stage=index, round=int(key[2]), matches=matches)


def _check(pairing: Pairing, stages: Sequence[Stage], names: set[str]) -> None:
    entrants = set(pairing.entrants)
    if pairing.stage >= len(stages) or not entrants <= names:
        raise _misfit(f"it lacks the stage or an entrant of {pairing.key}")
    seats = 4 if stages[pairing.stage].seating == "individual" else 2
    is_bye = len(pairing.entrants) == 1 and not pairing.matches
    if not is_bye and not len(entrants) == len(pairing.entrants) == seats:
        raise _misfit(f"{pairing.key} does not have {seats} different entrants")
