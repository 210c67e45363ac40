"""`sedma run` and `sedma demo`: tournaments of several launched bots."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path

from sedma import Rules

from .. import house
from ..arena import Arena
from ..bots.arguments import name_bot, parse_bot, parse_bots
from ..bots.program import Program
from ..director import dry_run, local_tournaments
from ..director.tournament import stored_event
from ..errors import InputError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..events.toml_file import read_text
from ..formats import Stage
from ..operations.event_loop import run_referee
from ..store import Connection, Database
from ..store.tournaments import Kind
from .output.tables import show_dry_run
from .output.terminal import command_line, show
from .playing import Session

_DEMO = Event(
    name="Demo",
    stages=(Stage("round_robin", 20),),
    entries=tuple(Entry(name, Mode.LAUNCHED, name) for name in house.NAMES),
    rules=Rules(target=3),
)


def read_local_event(path: Path, no_clock: bool) -> tuple[Event, dict[str, Program]]:
    from ..events.event_file import read_event

    event = read_event(path, name_bot)
    remote = event.everyone or any(not entry.mode.is_trusted for entry in event.entries)
    if remote or event.format.is_endless:
        what = "entrants and submissions need" if remote else "a ladder needs"
        raise InputError(f"{path}: {what} a server; see sedma serve and sedma tournaments create")
    programs = {}
    for entry in event.entries:
        try:
            programs[entry.name] = parse_bot(entry.source, path.parent)[1]
        except InputError as error:
            raise InputError(f"{path}, bot {entry.name!r}: {error}") from None
    return replace(event, clock=replace(event.clock, unlimited=no_clock)), programs


def play_event(
    session: Session, event: Event, programs: dict[str, Program], path: Path, *, fresh: bool
) -> None:
    programs = session.build(programs)
    with Database(session.data, create=True) as database:
        with database.writing() as connection:
            if not fresh:
                event, programs = _as_first_named(connection, event, programs, path)
            origin = local_tournaments.describe_origin(
                event, programs, path.parent, path, session.limits
            )
            tournament = local_tournaments.find_or_create(connection, event, origin, fresh=fresh)
        again = "run it again without --fresh" if fresh else "run the same command again"
        session.play(database, tournament, programs, f"to go on, {again}")


def _as_first_named(
    connection: Connection, event: Event, programs: dict[str, Program], path: Path
) -> tuple[Event, dict[str, Program]]:
    """The first release named bots by their paths alone. Its tournaments keep those names."""
    from ..events.event_file import parse_event

    rows = local_tournaments.made_from(connection, event.name, str(path.resolve()))
    stored = stored_event(rows[0]).names if rows else event.names
    if stored != event.names:
        with contextlib.suppress(InputError):
            first = parse_event(read_text(path), str(path), name_bot)
            if first.names == stored:
                renamed = dict(zip(stored, programs.values(), strict=True))
                return replace(event, entries=first.entries, stages=first.stages), renamed
    return event, programs


def check_event(session: Session, event: Event, programs: dict[str, Program]) -> None:
    bots = session.bots(session.build(programs)).values()

    async def start_each() -> dict[str, str]:
        async with Arena(session.concurrency, sandbox=session.sandbox) as arena:
            return await dry_run.start_each(arena, event, bots, arena.launcher.scratch / "logs")

    report = dry_run.report(event, run_referee(start_each()), session.concurrency)
    show_dry_run(report, session.as_json)


def play_demo(session: Session) -> None:
    programs = parse_bots(house.NAMES, Path())
    origin = local_tournaments.describe_origin(_DEMO, programs, Path(), None, None)
    with Database(session.data, create=True) as database:
        with database.writing() as connection:
            tournament = local_tournaments.create(
                connection, Kind.DEMO, _DEMO, origin, local_tournaments.new_secret(_DEMO)
            )
        records = session.records or session.data / f"{tournament.id}.jsonl"
        session = replace(session, records=records)
        tournament = session.play(database, tournament, programs, "sedma demo plays a new one")
        first = next(tournament.records(database))
    if not session.as_json:
        show(f"One match, trick by trick: {command_line(session.data, 'replay', first.id)}")
        show(f"Check every move: {command_line(None, 'verify', str(records))}")
        show("Write a bot: sedma new python mybot && sedma match mybot greedy")
