"""Conversions from a stored tournament to the API's messages."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict

from sedma.v1 import play_pb2
from sedma.v1 import tournaments_pb2 as pb

from ..director.tournament import Tournament
from ..formats import BracketPairing
from ..formats.swiss import swiss_round_count
from ..ratings import cross_table
from ..rules import commitment
from ..store.origins import RequestOrigin
from ..store.pairings import PairingRow
from ..store.tournaments import State, TournamentRow
from ..table.table import LARGEST_NUMBER

_LATEST_RULINGS = 100


def tournament_message(tournament: Tournament) -> pb.Tournament:
    row, event = tournament.row, tournament.event
    reasons = {name: ruling.reason for name, ruling in row.disqualified.items()}
    held = [f"Pairing {key} is held." for key, p in tournament.current.items() if p.held]
    digests = tournament.settled.current if tournament.settled else {}
    return pb.Tournament(
        id=row.id,
        name=row.name,
        state=row.state,
        kind=row.kind,
        revision=row.revision,
        stages=_stages(tournament),
        entrants=[
            pb.Participant(
                name=e.name,
                mode=e.mode,
                digest=digests.get(e.name, e.digest),
                disqualified_reason=reasons.get(e.name, ""),
                disqualified_stage=tournament.disqualified.get(e.name),
            )
            for e in event.entries
        ],
        rules=play_pb2.Rules(**asdict(event.rules)),
        clock=play_pb2.Clock(**asdict(event.clock)),
        duplicate=event.duplicate,
        same_decks=event.same_decks,
        records_withheld=row.withholds_records,
        pass_mark=pb.PassMark(**asdict(event.pass_mark)) if event.pass_mark else None,
        commitment="" if event.format.has_pairing_secrets else commitment(row.secret),
        secret="" if event.format.has_pairing_secrets else tournament.revealed_secret,
        matches=tournament.matches,
        expected_matches=min(tournament.expected_matches or 0, LARGEST_NUMBER),
        seconds_left=tournament.seconds_left or 0,
        created_at=row.created_at,
        started_at=row.started_at,
        ended_at=row.ended_at,
        warnings=[*_restored(row), *row.origin.warnings, *held],
        rulings=[
            pb.Ruling(kind=r.kind, subject=r.subject, reason=r.reason, made_at=r.made_at)
            for r in row.ruling_log[-_LATEST_RULINGS:]
        ],
    )


def _restored(row: TournamentRow) -> Iterator[str]:
    if isinstance(row.origin, RequestOrigin) and (time := row.origin.restored_at):
        is_waiting = row.state in (State.PREPARED, State.PAUSED)
        advice = " The organiser can cancel it and create it anew, or go on with it if none was."
        yield (
            f"It was restored from a backup on {time[:10]}, and its decks may have been published "
            f"since the backup was made.{advice * is_waiting}"
        )


def _stages(tournament: Tournament) -> Iterator[pb.Stage]:
    count = len(tournament.event.entries)
    for index, stage in enumerate(tournament.event.stages):
        if index and stage.format == "swiss" and tournament.disqualified:
            # Fewer may have been left to go on than `advance` says.
            count = sum(line.stage >= index for line in tournament.standings) or count
        is_knockout = stage.format == "knockout"
        yield pb.Stage(
            # Readers know only the released formats, and a ladder too ranks by rating alone.
            format=stage.format if tournament.event.format.is_known else "ladder",
            matches=stage.matches,
            seating=stage.seating,
            advance=stage.advance or 0,
            rounds=swiss_round_count(stage, count) if stage.format == "swiss" else 0,
            challengers=stage.challengers,
            third_place=is_knockout and stage.third_place,
            extra_pairs=min(stage.extra_pairs, LARGEST_NUMBER) if is_knockout else None,
        )
        count = stage.advance or count


def unnamed_pairings(tournament: Tournament) -> set[int]:
    """Find the tables of four with no record yet, where a remote bot must not learn its partner."""
    if tournament.row.has_ended or all(not e.mode.is_remote for e in tournament.event.entries):
        return set()
    return {
        row.seq
        for row in tournament.pairings.values()
        if len(row.pairing.entrants) > 2 and not row.played.tally.matches
    }


def pairing_messages(
    tournament: Tournament,
    rows: Iterable[PairingRow],
    is_for_admin: bool = False,
    unnamed: Collection[int] = (),
) -> Iterator[pb.Pairing]:
    boxes = _bracket_pairings(tournament)
    for row in rows:
        message = _pairing_message(row, is_for_admin, row.seq in unnamed)
        message.disqualified.extend(n for n in message.entrants if n in tournament.disqualified)
        message.waits = not row.void_reason and message.key in tournament.waiting
        box = None if row.void_reason else boxes.get(message.key)
        if box and box.winner and {slot.name for slot in box.slots} >= set(message.entrants):
            message.winner, message.decided_by = box.winner, box.decided_by
        yield message


def _bracket_pairings(tournament: Tournament) -> dict[str, BracketPairing]:
    if all(stage.format != "knockout" for stage in tournament.event.stages):
        return {}
    brackets = tournament.stages.brackets()
    return {box.key: box for rounds in brackets.values() for boxes in rounds for box in boxes}


def _pairing_message(row: PairingRow, is_for_admin: bool, is_unnamed: bool) -> pb.Pairing:
    pairing, tally = row.pairing, row.played.tally
    return pb.Pairing(
        key=pairing.key,
        stage=pairing.stage,
        round=pairing.round,
        title=pairing.title,
        entrants=() if is_unnamed else pairing.entrants,
        wins=() if is_unnamed else [totals.wins for totals in tally.totals],
        matches=tally.matches,
        expected_matches=pairing.matches,
        void_reason=row.void_reason,
        # The cause may name a worker's address and files.
        held_reason=row.held if is_for_admin or not row.held else "It waits for the organiser.",
        commitment=commitment(row.secret) if row.secret else "",
    )


def standings_message(
    tournament: Tournament, details: Mapping[str, Mapping[str, str]]
) -> pb.GetStandingsResponse:
    """`details` has the roster's other columns for each account, if the caller may see them."""
    event = tournament.event
    entries = {entry.name: entry for entry in event.entries}
    fills_a_side = event.rules.players == 4 and any(s.seating == "sides" for s in event.stages)
    response = pb.GetStandingsResponse(tournament=tournament_message(tournament))
    response.provisional = tournament.is_provisional
    lines = {}
    for standing in tournament.standings:
        entry = entries[standing.name]
        line = response.standings.add(**asdict(standing))
        line.on_honour = fills_a_side and entry.mode.is_remote
        if not entry.mode.is_trusted:
            for column, value in details.get(entry.source, {}).items():
                line.details.add(column=column, value=value)
        lines[standing.name] = line
    for (name, opponent), (wins, losses) in cross_table(tournament.counted_tallies).items():
        lines[name].opponents.add(name=opponent, wins=wins, losses=losses)
    for past in tournament.ladder.earlier_versions() if tournament.ladder else ():
        lines[past.name].earlier_versions.add(
            digest=past.digest,
            wins=past.wins,
            losses=past.losses,
            forfeits=past.forfeits,
            elo=past.elo,
            elo_low=past.elo - past.margin,
            elo_high=past.elo + past.margin,
        )
    return response
