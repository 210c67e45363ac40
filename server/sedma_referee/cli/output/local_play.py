"""Showing a tournament while `demo`, `match` or `run` plays it, and its result."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from ...errors import InputError
from ...operations.local_play import LocalTournament
from ...operations.local_store import Comparison, Summary, export_lines, open_store
from ...ratings import AnySprt, Difference, Tally
from ...rules import commitment
from ...text import count, format_duration
from . import tables
from .progress import progress_display
from .terminal import command_line, require_writable, say, show, show_json, show_lines, written_to

_JSON_FIELDS = ("name", "wins", "losses", "forfeits", "elo", "elo_low", "elo_high")
_JSON_NOTES = ("disqualified", "decided_by")


def check_records_file(records: Path | None, data: Path, is_json: bool) -> None:
    if is_json and records == Path("-"):
        raise InputError("--json has standard output to itself, so give --records a file")
    if records is not None and records.parent != data:
        require_writable(records)


def show_play(local: LocalTournament, records: Path | None, is_json: bool) -> None:
    def announce(summary: Summary, processes: int) -> None:
        for line in _announcement(summary, processes, has_cluster=bool(local.host.cluster)):
            (say if is_json else show)(line)

    local.play(announce, tournament_progress())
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
def tournament_progress() -> Iterator[Callable[[Summary], None]]:
    def show_progress(summary: Summary) -> None:
        tournament, sprt, tally = summary.tournament, summary.sprt, summary.head_to_head
        if sprt and tally:
            update(tally.matches, 0, f"{tally.matches:,} matches, {_llr(sprt, tally)}")
        else:
            update(tournament.matches, tournament.expected_matches, tables.progress(tournament))

    with progress_display() as update:
        yield show_progress


def _llr(sprt: AnySprt, tally: Tally) -> str:
    low, high = sprt.bounds
    return f"LLR {sprt.fit(tally).llr:.2f} ({low:.2f}, {high:.2f})"


def _json_summary(summary: Summary) -> dict[str, object]:
    sprt, comparison = summary.sprt, summary.comparison()
    fit = sprt and sprt.fit(summary.head_to_head or Tally(()))
    return {
        "matches": summary.tournament.matches,
        "decisions": summary.decisions,
        "seconds": round(summary.seconds, 3),
        "standings": [
            {field: getattr(line, field) for field in _JSON_FIELDS}
            | {field: value for field in _JSON_NOTES if (value := getattr(line, field))}
            for line in summary.standings().standings
        ],
        "sprt": sprt and fit and {"verdict": sprt.decide(fit), "llr": fit.llr},
        "tournament": summary.tournament.id,
        "difference": comparison and comparison.difference._asdict(),
        "worst_deals": [deal._asdict() for deal in comparison.worst_deals] if comparison else [],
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
    comparison = summary.comparison()
    show()
    # Two bots get their difference alone: ratings beside it would be a second, unequal estimate.
    tables.show_standings(summary.standings(), ratings=comparison is None)
    show()
    if comparison is not None:
        _show_difference(comparison.tally, comparison.difference)
        if summary.sprt:
            _show_verdict(summary.sprt, comparison.tally)
        _show_worst_deals(comparison, data)
        analyse = ("analyse", summary.tournament.id, "--matches", "2")
        show(f"The worst moves: {command_line(data, *analyse)}")
    show(
        f"{count(matches, 'match', 'matches')} and {decisions:,} decisions "
        f"in {format_duration(seconds)}, {decisions / (seconds or 1):,.0f} a second."
    )
    show_lines(_secrets(summary))
    if forfeit := summary.first_forfeit():
        show(f"The first forfeit: {command_line(data, 'replay', forfeit)}")
    if logs := summary.log_folder():
        command = command_line(data, "logs", summary.tournament.id)
        show(f"What the bots printed is in {logs}: {command}")
    show(f"In a browser: {command_line(data, 'view')}")


def _show_difference(tally: Tally, lead: Difference) -> None:
    first, second = tally.entrants
    elo, least, most = (f"{round(each):+}" for each in (lead.elo, lead.elo_low, lead.elo_high))
    estimate = f"{elo} Elo (95%: {least} to {most})"
    if not any(tally.counts[:-1]):
        estimate = f"it won every match, so {least} Elo or more (95%)"
    elif not any(tally.counts[1:]):
        estimate = f"it lost every match, so {most} Elo or less (95%)"
    show(f"{first} against {second}: {estimate}, likelihood of superiority {lead.los:.1%}.")
    show(
        f"In game points a deal: {lead.points:+.3f} "
        f"({lead.points_low:+.3f} to {lead.points_high:+.3f})."
    )
    show(f"Both are {first} minus {second}. Standings rate each against their mean instead.")


def _show_verdict(sprt: AnySprt, tally: Tally) -> None:
    fit, (lead0, lead1), (low, high) = sprt.fit(tally), sprt.leads, sprt.bounds
    verdict, lead = sprt.decide(fit), f"{tally.entrants[0]}'s lead is"
    if verdict == "undecided":
        meaning = "--matches ran out first"
    elif low < fit.llr < high:
        meaning = f"but {lead} clearly between {lead0:g} and {lead1:g} {sprt.unit}"
    else:
        accepted, rejected = (lead1, lead0) if verdict == "H1" else (lead0, lead1)
        meaning = f"{lead} {accepted:g} {sprt.unit} rather than {rejected:g}"
    show(f"SPRT: {verdict}, {meaning}. {_llr(sprt, tally)}.")


def _show_worst_deals(comparison: Comparison, data: Path) -> None:
    if comparison.worst_deals:
        show(f"Where {comparison.tally.entrants[0]} did worst on the same cards:")
    for deal in comparison.worst_deals:
        replay = ("replay", deal.match, "--both", "--deal", str(deal.deal))
        loss = f"{deal.game_points:+} in game points, {deal.points:+} in points"
        show(f"  {loss}: {command_line(data, *replay)}")
