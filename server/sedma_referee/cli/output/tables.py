"""Standings, pairings and tournaments as they look in a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ...errors import SedmaError
from ...text import count, format_duration
from .progress import progress_display
from .terminal import as_json, say, show, show_json, show_lines, show_table, warn

if TYPE_CHECKING:
    from sedma.client import Client
    from sedma.v1 import tournaments_pb2 as pb
    from sedma.v1.submissions_pb2 import Submission

    from ...operations.local_store import LocalStore

WIDEST_CROSS_TABLE = 20
PROVISIONAL = "Provisional: short matches are stored first, so these figures may lean one way."
_MOST_VERSIONS = 3


def progress(tournament: pb.Tournament) -> str:
    done, expected = tournament.matches, tournament.expected_matches
    text = count(done, "match", "matches")
    if expected > done:
        text = f"{done:,} of {expected:,} matches"
    if tournament.seconds_left and tournament.state == "running":
        text += f", about {format_duration(max(round(tournament.seconds_left), 1))} left"
    return text


def show_tournament(tournament: pb.Tournament) -> None:
    show(f"{tournament.name} ({tournament.id}): {tournament.state}, {progress(tournament)}")
    for warning in tournament.warnings:
        warn(warning)


def show_with_commitments(source: LocalStore | Client, tournament: pb.Tournament) -> None:
    show_tournament(tournament)
    if tournament.commitment:
        show_commitment_and_secret(tournament)
        for pairing in source.pairings(tournament.id) if tournament.secret else ():
            is_due = pairing.expected_matches and not (tournament.ended_at or pairing.disqualified)
            if pairing.commitment and not pairing.void_reason and (pairing.matches or is_due):
                show(f"Commitment for {pairing.key}, which is played again: {pairing.commitment}")


def report_tournament(
    client: Client, tournament: pb.Tournament, is_json: bool, wait: bool = False
) -> None:
    """Show a server's tournament. With `wait`, follow it to its end and show the standings."""
    if not is_json:
        show_with_commitments(client, tournament)
    if not wait:
        if is_json:
            show_json(tournament)
        return
    warned = set(tournament.warnings)
    with progress_display() as update:
        for now in client.watch(tournament.id):
            update(now.matches, now.expected_matches, progress(now))
            for warning in set(now.warnings) - warned:
                say(warning)
            warned.update(now.warnings)
    response = client.standings(tournament.id)
    if is_json:
        show_json(as_json(response.tournament) | {"standings": as_json(response)["standings"]})
    else:
        show()
        show_standings(response)
        if response.tournament.secret and not tournament.secret:
            show()
            show(f"Secret: {response.tournament.secret}")
    # Cancelling is how a ladder ends.
    if response.tournament.state == "cancelled" and tournament.stages[0].format != "ladder":
        raise SedmaError(f"{tournament.id} was cancelled")


def show_commitment_and_secret(tournament: pb.Tournament) -> None:
    """Show these if they exist. A ladder has them for each pairing instead."""
    if tournament.commitment:
        show(f"Commitment: {tournament.commitment}")
    if tournament.secret:
        show(f"Secret: {tournament.secret}")


def show_standings(response: pb.GetStandingsResponse, *, ratings: bool = True) -> None:
    lines = response.standings
    columns: dict[str, Callable[[pb.Standing], object]] = {
        ">#": lambda line: line.rank,
        "Entrant": lambda line: line.name + " *" * line.on_honour,
    }
    if any(line.HasField("points") for line in lines):
        columns[">Points"] = lambda line: f"{line.points:g}"
        columns[">Buchholz"] = lambda line: f"{line.buchholz:g}"
    columns |= {">Won": lambda line: line.wins, ">Lost": lambda line: line.losses}
    if any(stage.seating == "individual" for stage in response.tournament.stages):
        columns[">Excused"] = lambda line: line.excused
    columns[">Diff"] = lambda line: f"{line.game_point_difference:+}"
    if ratings:
        columns[">Elo"] = lambda line: f"{round(line.elo):+}" * line.rated
        columns[">95%"] = lambda line: f"±{(line.elo_high - line.elo_low) / 2:.0f}" * line.rated
    columns |= {
        ">Think": lambda line: format_duration(line.think_mean_ms / 1000),
        ">Worst": lambda line: format_duration(line.think_worst_ms / 1000),
        "Forfeits": _forfeits,
    }
    if any(line.decided_by for line in lines):
        columns["Decided by"] = lambda line: line.decided_by
    show_table(list(columns), ([cell(line) for cell in columns.values()] for line in lines))
    if response.provisional:
        show(PROVISIONAL)
    if any(line.on_honour for line in lines):
        show("* Plays remotely in both seats of its side, on its honour not to share their hands.")
    for entrant in response.tournament.entrants:
        if entrant.disqualified_reason:
            show(f"{entrant.name} is disqualified: {entrant.disqualified_reason}")
    if any(line.earlier_versions for line in lines):
        show()
        _show_earlier_versions(lines)
    if 2 < len(lines) <= WIDEST_CROSS_TABLE:
        show()
        _show_cross_table(lines)
    if ratings and any(line.rated for line in lines):
        show()
        show("Elo is against the field's mean. For one entrant's lead over another, subtract.")


def show_pairings(pairings: Iterable[pb.Pairing]) -> None:
    show_table(["Pairing", "Entrants", ">Won", ">Matches", ""], map(_pairing_row, pairings))


def _pairing_row(pairing: pb.Pairing) -> list[str]:
    from ...records import side_name

    sides = [side_name(pairing.entrants, side) or "(bye)" for side in (0, 1)]
    how = "" if pairing.decided_by in ("matches", "bye") else pairing.decided_by.replace("_", " ")
    notes = [
        pairing.title,
        how and f"{pairing.winner} wins by {how}",
        *(f"{name} is disqualified" for name in pairing.disqualified),
        pairing.void_reason and f"void: {pairing.void_reason}",
        "waits for an earlier pairing" * pairing.waits,
        pairing.held_reason and f"held: {pairing.held_reason}",
    ]
    return [
        pairing.key,
        " – ".join(sides) if pairing.entrants else "(not named yet)",
        "–".join(map(str, pairing.wins[:2])) if pairing.matches else "",
        f"{pairing.matches}/{pairing.expected_matches}" if pairing.expected_matches else "",
        "; ".join(filter(None, notes)),
    ]


def _forfeits(line: pb.Standing) -> str:
    kinds = sorted(line.forfeits_by_kind.items())
    return ", ".join(f"{number} {kind}" for kind, number in kinds) or "0"


def _show_earlier_versions(lines: Sequence[pb.Standing]) -> None:
    rows = []
    for line in lines:
        for each in line.earlier_versions[:_MOST_VERSIONS]:
            rating = f"{round(each.elo):+}", f"±{each.elo_high - each.elo:.0f}"
            files = each.digest[:12] or "not recorded"
            rows.append([line.name, files, each.wins, each.losses, *rating, each.forfeits])
    show_table(["Earlier version of", "Files", ">Won", ">Lost", ">Elo", ">95%", "Forfeits"], rows)
    if more := sum(len(line.earlier_versions) for line in lines) - len(rows):
        show(f"--json has {count(more, 'still earlier version')}.")


def _show_cross_table(lines: Sequence[pb.Standing]) -> None:
    rows = []
    for line in lines:
        cells = {each.name: f"{each.wins}–{each.losses}" for each in line.opponents}
        name = line.name + " (disqualified)" * line.disqualified
        rows.append([line.rank, name, *(cells.get(other.name, "·") for other in lines)])
    show_table([">#", "Won–lost against", *(f">{line.rank}" for line in lines)], rows)


def show_dry_run(report: pb.DryRunResponse, is_json: bool) -> None:
    """Show the report, and then fail if an entrant is not ready."""
    if is_json:
        show_json(report)
    else:
        for entrant in report.entrants:
            verdict = "can play, with a warning" if entrant.warnings else "is ready"
            first, *rest = (entrant.problem or verdict).split("\n")
            show_lines([f"{entrant.name} {first}", *(f"    {line}" for line in rest)])
        size = count(report.matches, "match", "matches") if report.matches else "Open-ended"
        longest = f"about {format_duration(report.longest_seconds)} if bots use their whole clock"
        show(f"{size}: {longest}." if report.longest_seconds else f"{size}.")
    for entrant in report.entrants:
        for warning in entrant.warnings:
            warn(f"{entrant.name} {warning}.")
    if unready := sum(bool(entrant.problem) for entrant in report.entrants):
        raise SedmaError(f"{count(unready, 'entrant')} could not play now")


def say_check_progress(version: Submission) -> None:
    say(f"It is {queue_place(version) if version.queue_place else 'being built and checked'}.")


def queue_place(version: Submission) -> str:
    return f"number {version.queue_place} in the queue"
