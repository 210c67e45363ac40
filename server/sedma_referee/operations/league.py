"""An author's league: a ladder in a data folder, whose entrants are snapshots of a bot."""

import contextlib
import itertools
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..bots import commands
from ..bots.arguments import parse_bot, split_name
from ..bots.changes import changes_to
from ..bots.program import Program
from ..bots.snapshots import take_snapshot
from ..director import local_tournaments
from ..director.league import Budget as Budget
from ..director.locks import only_process
from ..director.tournament import Tournament
from ..errors import ConflictError, InputError, NotFoundError, SedmaError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..formats import Stage
from ..store import Connection, Database, tournaments
from ..store.database import FILE_NAME
from ..store.origins import LeagueOrigin, Snapshot
from ..store.tournaments import Kind
from ..text import clean_name, printable, slug, timestamp, unused_name
from .host import Host
from .local_play import LocalTournament, start_each

_NEW_LEAGUE = Event("League", (Stage("ladder", 100),), ())
_FOLDER = "league"
_OUR_PYTHON = "<python>"
"""A stored command has this for the referee's interpreter, which a new installation moves."""


def add_version(
    host: Host, bot: str, name: str | None, flags: Callable[[Event], Event]
) -> tuple[str, bool]:
    """Add a snapshot of `bot`. Return its name, and whether the league did not have it yet."""
    name = split_name(bot)[0] if name is None else clean_name(name)
    original = parse_bot(bot, Path.cwd())[1]
    flags(_NEW_LEAGUE)  # A bad flag must leave no store behind.
    with (
        Database(host.data, create=True) as database,
        only_process(host.data, ".league-add", "another version is being added; wait for that"),
    ):
        with database.reading() as connection:
            league = _find(connection)
        event = flags(league.event if league else _NEW_LEAGUE)
        if league:
            _require_same_settings(league.event, event)
        same = next((entry.name for entry in event.entries if _is_of(entry, original)), None)
        if league and same and not _problem(league, same, host.data):
            return same, False
        name = same or _new_name(event, original, name)
        entry = Entry(name, Mode.LAUNCHED, original.source, original.digest)
        with _snapshot(host, event, name, original) as program, database.writing() as connection:
            _store(connection, event, entry, program)
    return name, True


def league_run(host: Host, budget: Budget) -> LocalTournament:
    """Return the league, ready to play for as long as `budget` allows."""
    league = load_league(host.data)
    # The matchmaker takes the last for the newest, which a built-in bot should not be.
    entries = sorted(league.event.entries, key=lambda entry: bool(entry.digest))
    names = [entry.name for entry in entries if entry.name not in league.disqualified]
    if len(names) < 2:
        raise ConflictError(
            "the league needs two bots to play; add another version, "
            "or a built-in bot with: sedma league add greedy"
        )
    for name in names:
        if problem := _problem(league, name, host.data):
            raise SedmaError(
                f"the snapshot {name} cannot play: {problem}. Add the same files again, or leave "
                f"it out with: sedma disqualify {league.id} {shlex.quote(name)} --reason lost"
            )
    programs = {name: _program(league, name, host.data) for name in names}
    return LocalTournament(host, league.id, programs, "sedma league run goes on", budget)


def load_league(data: Path) -> Tournament:
    league = None
    if (data / FILE_NAME).exists():
        with Database(data) as database, database.reading() as connection:
            league = _find(connection)
    if league is None:
        raise NotFoundError(f"{data} has no league yet; begin one with: sedma league add BOT")
    return league


def snapshot_folder(data: Path, snapshot: Snapshot) -> Path:
    return data.absolute() / _FOLDER / snapshot.folder


def _find(connection: Connection) -> Tournament | None:
    rows = tournaments.latest(connection, kinds=[Kind.LEAGUE], limit=1)
    return Tournament.load(connection, rows[0].id) if rows else None


def _is_of(entry: Entry, program: Program) -> bool:
    """A command's arguments tell versions apart too. A folder has those in its bot.toml."""
    is_same_command = program.kind == "folder" or entry.source == program.source
    return is_same_command and entry.digest == program.digest


def _require_same_settings(stored: Event, asked: Event) -> None:
    if changes := "; ".join(local_tournaments.changed_settings(stored, asked)):
        raise ConflictError(
            f"the first version set the league's rules and clock, and here {changes}. "
            "Leave those flags out, or begin another league with --data DIR"
        )


def _new_name(event: Event, program: Program, asked: str | None) -> str:
    if asked in event.names:
        raise InputError(f"the league has a version {asked!r} already; choose another name")
    if asked or program.kind == "builtin":
        return asked or unused_name(program.source, event.names)
    numbers = itertools.count(1 + sum(bool(entry.digest) for entry in event.entries))
    return next(f"v{number}" for number in numbers if f"v{number}" not in event.names)


@contextlib.contextmanager
def _snapshot(host: Host, event: Event, name: str, original: Program) -> Iterator[Program]:
    """Yield a copy that has been seen to start. It is removed if the block fails."""
    if original.kind == "builtin":
        yield original
        return
    home = host.data.absolute() / _FOLDER
    home.mkdir(exist_ok=True)
    folder = home / unused_name(slug(name, "version"), {each.name for each in home.iterdir()})
    try:
        program = take_snapshot(original, folder, host.say)
        alone = replace(event, entries=(Entry(name, Mode.LAUNCHED, program.source),))
        if problem := start_each(host, alone, {name: program})[name]:
            copied = "what bot.toml does not exclude"
            if original.kind == "command":
                copied = "the files that the command names or imports; a bot.toml takes a folder"
            raise SedmaError(f"nothing was added, as the copy {problem}\nIt has only {copied}.")
        yield program
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _store(connection: Connection, event: Event, entry: Entry, program: Program) -> None:
    if (league := _find(connection)) is None:
        origin = LeagueOrigin(base="", file="", seeded=False, sandbox=None, files={}, snapshots={})
        secret = local_tournaments.new_secret(event)
        league = local_tournaments.create(connection, Kind.LEAGUE, event, origin, secret)
    origin = league.row.origin_as(LeagueOrigin)
    if program.kind != "builtin":
        command = tuple(_OUR_PYTHON if word == sys.executable else word for word in program.command)
        earlier = origin.snapshots.get(entry.name)
        added_at = earlier.added_at if earlier else timestamp()
        snapshot = Snapshot(program.folder.name, command, program.is_stdio, added_at)
        origin = replace(
            origin,
            snapshots=origin.snapshots | {entry.name: snapshot},
            files=origin.files | {entry.name: dict(program.files)},
        )
    if entry.name not in event.names:
        event = replace(event, entries=(*event.entries, entry))
    tournaments.update(connection, league.row.seq, event=event.to_json(), origin=origin)


def _program(league: Tournament, name: str, data: Path) -> Program:
    """Nothing is built again, so a snapshot plays as it did when it was added."""
    entry = next(each for each in league.event.entries if each.name == name)
    origin = league.row.origin_as(LeagueOrigin)
    if (snapshot := origin.snapshots.get(name)) is None:
        return parse_bot(entry.source, data)[1]
    command = tuple(sys.executable if word == _OUR_PYTHON else word for word in snapshot.command)
    folder, files = snapshot_folder(data, snapshot), origin.files[name]
    return Program("command", entry.source, command, folder, entry.digest, files, snapshot.is_stdio)


def _problem(league: Tournament, name: str, data: Path) -> str:
    """Say why a version cannot play as it was added, which must not pass for its forfeit."""
    program = _program(league, name, data)
    for change in changes_to(program):
        return printable(f"{change} in {program.folder}")
    return printable(commands.why_not_runnable(program.command, program.folder) or "")
