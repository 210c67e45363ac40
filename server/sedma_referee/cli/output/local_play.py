"""Showing a tournament while `demo`, `match` or `run` plays it, and its result."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from ...errors import InputError
from ...operations.local_play import LocalTournament
from ...operations.local_store import Summary, export_lines, open_store
from ...ratings import Sprt, Tally, elo_difference
from ...rules import commitment
from ...text import count, format_duration
from . import tables
from .progress import progress_display
from .terminal import command_line, require_writable, say, show, show_json, show_lines, written_to

_JSON_FIELDS = ("name", "wins", "losses", "forfeits", "elo", "elo_low", "elo_high")
_JSON_NOTES = ("disqualified", "decided_by")
_SHOWN_DEALS = 5


def check_records_file(records: Path | None, data: Path, is_json: bool) -> None:
    if is_json and records == Path("-"):
        raise InputError("--json has standard output to itself, so give --records a file")
    if records is not None and records.parent != data:
        require_writable(records)


def show_play(local: LocalTournament, records: Path | None, is_json: bool) -> None:
    def announce(summary: Summary, processes: int) -> None:
        for line in _announcement(summary, processes, has_cluster=bool(local.host.cluster)):
            (say if is_json else show)(line)

    local.play(announce, _progress_display())
    with open_store(local.host.data) as store:
        summary = store.summary(local.id)
        if records is not None:
            with written_to(records) as file:
                file.writelines(export_lines(store, local.id))
        if is_json:
            for line in _secrets(summary):
                say(line)
            show_json(_json_summary(summary))
        else:
            _show_summary(summary, local.host.data)


def _announcement(summary: Summary, processes: int, *, has_cluster: bool) -> list[str]:
    tournament = summary.tournament
    title = f"{tournament.name} ({tournament.id})"
    if summary.has_ended:
        return [f"{title} has been played already."]
    size = "at most " * bool(summary.sprt) + count(tournament.expected_matches, "match", "matches")
    if tournament.matches:
        size += f", {tournament.matches:,} of them stored"
    starting = f"Starting {processes} bot processes" + " at a time" * (len(tournament.entrants) > 2)
    starting = "The cluster starts the bots" if has_cluster else starting
    return [f"{title}: {size}. {starting}.", *commitments(summary)]


@contextlib.contextmanager
def _progress_display() -> Iterator[Callable[[Summary], None]]:
    def show_progress(summary: Summary) -> None:
        tournament, sprt, tally = summary.tournament, summary.sprt, summary.head_to_head
        if sprt and tally:
            update(tally.matches, 0, f"{tally.matches:,} matches, {_llr(sprt, tally)}")
        else:
            update(tournament.matches, tournament.expected_matches, tables.progress(tournament))

    with progress_display() as update:
        yield show_progress


def _llr(sprt: Sprt, tally: Tally) -> str:
    low, high = sprt.bounds
    return f"LLR {sprt.llr(tally.counts):.2f} ({low:.2f}, {high:.2f})"


def _json_summary(summary: Summary) -> dict[str, object]:
    sprt, tally = summary.sprt, summary.head_to_head
    counts = tally.counts if tally else ()
    return {
        "matches": summary.tournament.matches,
        "decisions": summary.decisions,
        "seconds": round(summary.seconds, 3),
        "standings": [
            {field: getattr(line, field) for field in _JSON_FIELDS}
            | {field: value for field in _JSON_NOTES if (value := getattr(line, field))}
            for line in summary.standings().standings
        ],
        "sprt": sprt and {"verdict": sprt.verdict(counts), "llr": sprt.llr(counts)},
    }


def commitments(summary: Summary) -> Iterator[str]:
    yield f"Commitment: {summary.tournament.commitment}"
    for key, secret in summary.replay_secrets.items():
        yield f"Commitment for {key}, which is played again: {commitment(secret)}"


def _secrets(summary: Summary) -> Iterator[str]:
    if summary.has_ended:
        yield f"Secret: {summary.tournament.secret}"
        for key, secret in summary.replay_secrets.items():
            yield f"Secret for {key}, which was played again: {secret.hex()}"


def _show_summary(summary: Summary, data: Path) -> None:
    matches, decisions, seconds = summary.tournament.matches, summary.decisions, summary.seconds
    has_disqualified = any(each.disqualified_reason for each in summary.tournament.entrants)
    tally = summary.head_to_head if matches and not has_disqualified else None
    show()
    # Two bots get their difference alone: ratings beside it would be a second, unequal estimate.
    tables.show_standings(summary.standings(), ratings=tally is None)
    show()
    if tally is not None:
        _show_difference(summary, tally)
        _show_worst_deals(summary, tally.entrants[0], data)
    show(
        f"{count(matches, 'match', 'matches')} and {decisions:,} decisions "
        f"in {format_duration(seconds)}, {decisions / (seconds or 1):,.0f} a second."
    )
    show_lines(_secrets(summary))
    if forfeit := summary.first_forfeit():
        show(f"The first forfeit: {command_line(data, 'replay', forfeit)}")
    show(f"In a browser: {command_line(data, 'view')}")


def _show_difference(summary: Summary, tally: Tally) -> None:
    (first, second), lead = tally.entrants, elo_difference(tally.counts)
    elo, least, most = (f"{round(each):+}" for each in (lead.elo, lead.low, lead.high))
    estimate = f"{elo} Elo (95%: {least} to {most})"
    if not any(tally.counts[:-1]):
        estimate = f"it won every match, so {least} Elo or more (95%)"
    elif not any(tally.counts[1:]):
        estimate = f"it lost every match, so {most} Elo or less (95%)"
    show(f"{first} against {second}: {estimate}, likelihood of superiority {lead.superiority:.1%}.")
    if sprt := summary.sprt:
        verdict = sprt.verdict(tally.counts)
        meaning = {
            "H0": f"{first}'s lead is {sprt.elo0:g} Elo rather than {sprt.elo1:g}",
            "H1": f"{first}'s lead is {sprt.elo1:g} Elo rather than {sprt.elo0:g}",
            "undecided": "--matches ran out first",
        }[verdict]
        show(f"SPRT: {verdict}, {meaning}. {_llr(sprt, tally)}.")


def _show_worst_deals(summary: Summary, entrant: str, data: Path) -> None:
    if deals := summary.worst_deals(entrant, _SHOWN_DEALS):
        show(f"Where {entrant} did worst on the same cards:")
    for deal in deals:
        replay = ("replay", deal.match, "--both", "--deal", str(deal.number))
        loss = f"{deal.game_points:+} in game points, {deal.points:+} in points"
        show(f"  {loss}: {command_line(data, *replay)}")
