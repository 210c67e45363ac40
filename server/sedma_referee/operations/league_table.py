"""What a league shows. The names of the fields are the keys in JSON."""

from pathlib import Path
from typing import NamedTuple

from ..formats import LadderResults
from ..ratings import elo_difference
from ..store.origins import LeagueOrigin
from .league import load_league, snapshot_folder


class LeagueVersion(NamedTuple):
    """A built-in bot has no digest, folder or time."""

    name: str
    source: str
    digest: str
    folder: str
    added_at: str
    wins: int
    losses: int
    forfeits: int
    rated: bool
    elo: float
    elo_low: float
    elo_high: float
    disqualified: bool


class VersionDifference(NamedTuple):
    """This compares the newest version with the one before it, from their own matches alone."""

    newest: str
    previous: str
    matches: int
    elo: float
    elo_low: float
    elo_high: float
    los: float


class LeagueTable(NamedTuple):
    tournament: str
    matches: int
    provisional: bool
    versions: list[LeagueVersion]
    difference: VersionDifference | None


def league_table(data: Path) -> LeagueTable:
    league = load_league(data)
    snapshots = league.row.origin_as(LeagueOrigin).snapshots
    lines, versions = {line.name: line for line in league.standings}, []
    for entry in league.event.entries:
        line, snapshot = lines[entry.name], snapshots.get(entry.name)
        versions.append(
            LeagueVersion(
                name=entry.name,
                source=entry.source,
                digest=entry.digest,
                folder=str(snapshot_folder(data, snapshot)) if snapshot else "",
                added_at=snapshot.added_at if snapshot else "",
                wins=line.wins,
                losses=line.losses,
                forfeits=line.forfeits,
                rated=line.rated,
                elo=line.elo,
                elo_low=line.elo_low,
                elo_high=line.elo_high,
                disqualified=line.disqualified,
            )
        )
    own = [each.name for each in versions if each.digest and not each.disqualified]
    ladder = league.ladder
    difference = _difference(ladder, own[-1], own[-2]) if ladder and len(own) > 1 else None
    return LeagueTable(league.id, league.matches, league.is_provisional, versions, difference)


def _difference(results: LadderResults, newest: str, previous: str) -> VersionDifference | None:
    for tally in results.tallies:
        if set(tally.entrants) == {newest, previous} and any(tally.counts):
            counts = tally.counts if tally.entrants[0] == newest else tally.counts[::-1]
            return VersionDifference(newest, previous, tally.matches, *elo_difference(counts))
    return None
