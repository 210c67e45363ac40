"""What `demo`, `match` and `run` print at the end."""

from __future__ import annotations

from collections.abc import Iterator

from ...director.tournament import Tournament
from ...director.worst_deals import worst_deals
from ...operations.tournament_messages import standings_message
from ...ratings import Tally, elo_difference
from ...rules import commitment
from ...store import Database, matches
from ...text import count, format_duration
from .tables import show_standings
from .terminal import command_line, show

_JSON_FIELDS = ("name", "wins", "losses", "forfeits", "elo", "elo_low", "elo_high")
_JSON_NOTES = ("disqualified", "decided_by")
_SHOWN_DEALS = 5


def json_summary(tournament: Tournament) -> dict[str, object]:
    sprt, tally = tournament.event.sprt, tournament.head_to_head
    counts = tally.counts if tally else ()
    return {
        "matches": tournament.matches,
        "decisions": tournament.decisions,
        "seconds": round(tournament.row.seconds, 3),
        "standings": [
            {field: getattr(line, field) for field in _JSON_FIELDS}
            | {field: value for field in _JSON_NOTES if (value := getattr(line, field))}
            for line in tournament.standings
        ],
        "sprt": sprt and {"verdict": sprt.verdict(counts), "llr": sprt.llr(counts)},
    }


def commitments(tournament: Tournament) -> Iterator[str]:
    yield f"Commitment: {commitment(tournament.row.secret)}"
    for key, secret in tournament.replays.items():
        yield f"Commitment for {key}, which is played again: {commitment(secret)}"


def secrets(tournament: Tournament) -> Iterator[str]:
    if tournament.row.has_ended:
        yield f"Secret: {tournament.revealed_secret}"
        for key, secret in tournament.replays.items():
            yield f"Secret for {key}, which was played again: {secret.hex()}"


def show_summary(database: Database, tournament: Tournament) -> None:
    tally = tournament.head_to_head if tournament.matches and not tournament.disqualified else None
    show()
    # Two bots get their difference alone: ratings beside it would be a second, unequal estimate.
    show_standings(standings_message(tournament, {}), ratings=tally is None)
    show()
    if tally is not None:
        _show_difference(tournament, tally)
        _show_worst_deals(database, tournament, tally)
    seconds = tournament.row.seconds
    show(
        f"{count(tournament.matches, 'match', 'matches')} and {tournament.decisions:,} decisions "
        f"in {format_duration(seconds)}, {tournament.decisions / (seconds or 1):,.0f} a second."
    )
    for line in secrets(tournament):
        show(line)
    with database.reading() as connection:
        forfeits = matches.Filter(tournament.row.seq, forfeits_only=True)
        for row in matches.find(connection, forfeits, beyond=0, limit=1):
            show(f"The first forfeit: {command_line(database.folder, 'replay', row.record.id)}")
    show(f"In a browser: {command_line(database.folder, 'view')}")


def _show_difference(tournament: Tournament, tally: Tally) -> None:
    (first, second), lead = tally.entrants, elo_difference(tally.counts)
    elo, least, most = (f"{round(each):+}" for each in (lead.elo, lead.low, lead.high))
    estimate = f"{elo} Elo (95%: {least} to {most})"
    if not any(tally.counts[:-1]):
        estimate = f"it won every match, so {least} Elo or more (95%)"
    elif not any(tally.counts[1:]):
        estimate = f"it lost every match, so {most} Elo or less (95%)"
    show(f"{first} against {second}: {estimate}, likelihood of superiority {lead.superiority:.1%}.")
    if sprt := tournament.event.sprt:
        verdict, (low, high) = sprt.verdict(tally.counts), sprt.bounds
        meaning = {
            "H0": f"{first}'s lead is {sprt.elo0:g} Elo rather than {sprt.elo1:g}",
            "H1": f"{first}'s lead is {sprt.elo1:g} Elo rather than {sprt.elo0:g}",
            "undecided": "--matches ran out first",
        }[verdict]
        show(
            f"SPRT: {verdict}, {meaning}. LLR {sprt.llr(tally.counts):.2f} ({low:.2f}, {high:.2f})."
        )


def _show_worst_deals(database: Database, tournament: Tournament, tally: Tally) -> None:
    deals = worst_deals(tournament.records(database), tally.entrants[0], _SHOWN_DEALS)
    if deals:
        show(f"Where {tally.entrants[0]} did worst on the same cards:")
    for deal in deals:
        replay = ("replay", deal.match, "--both", "--deal", str(deal.number))
        loss = f"{deal.game_points:+} in game points, {deal.points:+} in points"
        show(f"  {loss}: {command_line(database.folder, *replay)}")
