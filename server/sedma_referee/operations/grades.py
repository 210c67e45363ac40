"""The grades of a tournament: a row for everyone on the roster, whether or not it played."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sedma.v1 import tournaments_pb2 as pb

from ..director.tournament import Tournament, asked_event
from ..errors import ConflictError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..ratings import Tally, win_share
from ..store import Connection, accounts, submissions, tournaments
from ..store.accounts import Account
from ..store.submissions import SubmissionState, Version
from ..store.tournaments import Kind, State
from .access import Caller
from .results import ResultOperations
from .tournament_messages import tournament_message

_ALL_VERSIONS = 1 << 30


def get_grades(
    reader: ResultOperations, caller: Caller, request: pb.GetGradesRequest
) -> pb.GetGradesResponse:
    tournament = reader.tournament(caller, request.tournament)
    if not tournament.row.started_at:
        raise ConflictError(f"{tournament.id} has not started, so it has no grades")
    if tournament.row.kind == Kind.SERVED:
        with reader.database.reading() as connection:
            rows = list(_roster_rows(connection, tournament))
    else:
        rows = [(pb.Grade(name=entry.name), entry) for entry in tournament.event.entries]
    results = _Results(tournament)
    for grade, entry in rows:
        if entry:
            results.fill(grade, entry.name)
        elif tournament.event.pass_mark and grade.status != "not_entered":
            grade.passed = False
    return pb.GetGradesResponse(
        tournament=tournament_message(tournament),
        grades=[grade for grade, _ in rows],
        opponents=results.opponents,
        provisional=tournament.row.state != State.FINISHED,
    )


def has_passed(tournament: Tournament, name: str) -> bool | None:
    """Return None if there is no pass mark for this entrant, or it is not decided yet."""
    if not tournament.event.pass_mark or not tournament.row.started_at:
        return None
    _Results(tournament).fill(grade := pb.Grade(), name)
    return grade.passed if grade.HasField("passed") else None


class _Results:
    def __init__(self, tournament: Tournament) -> None:
        event, stage = tournament.event, tournament.event.stages[0]
        self._mark, self._matches = event.pass_mark, stage.matches
        named = [self._mark.opponent] if self._mark else []
        if stage.format == "gauntlet":
            named += stage.challengers or event.names[:1]
        self.opponents = list(dict.fromkeys(named))
        self._lines = {line.name: line for line in tournament.standings}
        self._tallies: dict[str, list[Tally]] = defaultdict(list)
        for tally in tournament.counted_tallies:
            for name in tally.entrants:
                self._tallies[name].append(tally)

    def fill(self, grade: pb.Grade, name: str) -> None:
        line, own = self._lines[name], self._tallies[name]
        grade.status = "disqualified" if line.disqualified else "played"
        grade.rank, grade.forfeits = line.rank, line.forfeits
        if overall := win_share(name, own):
            grade.overall.CopyFrom(pb.WinShare(**overall._asdict()))
        for opponent in self.opponents:
            met = (tally for tally in own if opponent != name and opponent in tally.entrants)
            if share := win_share(name, met):
                grade.against[opponent].CopyFrom(pb.WinShare(**share._asdict()))
        if self._mark and line.disqualified:
            grade.passed = False
        elif self._mark and self._mark.opponent in grade.against:
            decisive = grade.against[self._mark.opponent]
            if decisive.matches >= self._matches:
                grade.passed = decisive.percent >= self._mark.percent


def _roster_rows(
    connection: Connection, tournament: Tournament
) -> Iterator[tuple[pb.Grade, Entry | None]]:
    """Yield each entrant's row without its results, and its entry if it took part."""
    event, asked = tournament.event, asked_event(tournament.row)
    entries = {entry.source: entry for entry in event.entries if not entry.mode.is_trusted}
    on_roster = {each.name for each in accounts.roster(connection, event.group)}
    # An import adds to the origin with no new revision, so a kept row may lack this.
    details_at_end = tournaments.get(connection, tournament.id).origin.roster or {}
    for account in accounts.everyone(connection):
        entry = entries.get(account.name)
        if not entry and account.name not in on_roster:
            continue
        grade = pb.Grade(name=account.name, group=account.group)
        for column, value in details_at_end.get(account.name, account.details).items():
            grade.details.add(column=column, value=value)
        versions = submissions.latest(connection, account.name, 0, _ALL_VERSIONS)
        # A ladder takes uploads for as long as it runs.
        closed_at = tournament.row.ended_at if tournament.ladder else tournament.row.started_at
        in_time = [each for each in versions if not closed_at or each.received_at <= closed_at]
        if not entry:
            is_asked = _is_upload_asked_for(asked, account)
            grade.status = _why_absent(versions, in_time) if is_asked else "not_entered"
        elif not tournament.ladder:
            played = (each.version for each in in_time if each.digest == entry.digest)
            grade.version = next(played, 0)
        yield grade, entry


def _is_upload_asked_for(asked: Event, account: Account) -> bool:
    listed = (entry.source.casefold() for entry in asked.entries if entry.mode.is_hosted)
    return asked.everyone == Mode.HOSTED or account.name.casefold() in listed


def _why_absent(versions: Sequence[Version], in_time: Sequence[Version]) -> str:
    if not in_time:
        return "late_upload" if versions else "no_upload"
    has_failed = all(each.state == SubmissionState.FAILED for each in in_time)
    # Otherwise it was revoked, in another group, or still waiting for its check.
    return "failed_check" if has_failed else "not_entered"
