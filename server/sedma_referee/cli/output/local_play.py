"""Showing a tournament while `demo`, `match` or `run` plays it, and its result."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from ...errors import InputError
from ...operations.local_play import LocalTournament
from ...operations.local_store import export_lines, open_store
from ...operations.summary import Summary
from ...text import count
from . import tables
from .progress import progress_display
from .summary import commitments, json_summary, secrets, show_summary
from .terminal import require_writable, say, show, show_json, written_to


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
            for line in secrets(summary):
                say(line)
            show_json(json_summary(summary))
        else:
            show_summary(summary, local.host.data)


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
    with progress_display() as update:
        yield lambda summary: update(*_progress(summary))


def _progress(summary: Summary) -> tuple[int, int | None, str]:
    tournament, sprt, tally = summary.tournament, summary.sprt, summary.head_to_head
    if sprt is None or tally is None:
        return tournament.matches, tournament.expected_matches or None, tables.progress(tournament)
    low, high = sprt.bounds
    text = f"{tally.matches:,} matches, LLR {sprt.llr(tally.counts):.2f} ({low:.2f}, {high:.2f})"
    return tally.matches, None, text
