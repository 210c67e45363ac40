"""Making, or finding again, the tournaments of `sedma demo`, `sedma run` and `sedma match`."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sedma import Rules

from .. import house
from ..bots.arguments import name_bot, parse_bot, parse_bots
from ..bots.program import Program
from ..director import local_tournaments
from ..director.tournament import Tournament, stored_event
from ..errors import ConflictError, InputError
from ..events.event import Entry, Event
from ..events.mode import Mode
from ..events.toml_file import read_text
from ..formats import Stage
from ..records.positions import require_deal
from ..rules.shuffling import label_from_deal
from ..store import Connection, Database, matches
from ..store.origins import CommandOrigin
from ..store.tournaments import Kind
from ..text import MAX_NAME_CHARACTERS
from .host import Host
from .local_play import LocalTournament

_RESUME = "add --resume to go on"
_DEMO = Event(
    name="Demo",
    stages=(Stage("round_robin", 20),),
    entries=tuple(Entry(name, Mode.LAUNCHED, name) for name in house.NAMES),
    rules=Rules(target=3),
)

Flags = Callable[[Event], Event]


def new_demo(host: Host) -> LocalTournament:
    programs, secret = parse_bots(house.NAMES, Path()), local_tournaments.new_secret(_DEMO)
    return _create(host, Kind.DEMO, _DEMO, programs, secret, "sedma demo plays a new one")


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


def find_or_create(
    host: Host, event: Event, programs: dict[str, Program], path: Path, *, fresh: bool
) -> LocalTournament:
    programs = host.build(programs)
    with Database(host.data, create=True) as database, database.writing() as connection:
        if not fresh:
            event, programs = _as_first_named(connection, event, programs, path)
        origin = local_tournaments.describe_origin(event, programs, path.parent, path, host.limits)
        id_ = local_tournaments.find_or_create(connection, event, origin, fresh=fresh).id
    again = "run it again without --fresh" if fresh else "run the same command again"
    return LocalTournament(host, id_, programs, f"to go on, {again}")


def new_match(
    host: Host,
    bots: list[str],
    flags: Flags,
    usual_matches: int,
    decks_of: str | None,
    deal: int | None = None,
) -> LocalTournament:
    """Make a match. With `decks_of`, it is one pair, on that stored match's decks or its `deal`."""
    programs = parse_bots(bots, Path.cwd())
    base = _match_event(programs, 2 if decks_of is not None else usual_matches)
    event = flags(base)
    secret = local_tournaments.new_secret(event)
    if decks_of is not None:
        base, secret = _same_decks(host.data, decks_of, deal, base)
        event = flags(base)
    return _create(host, Kind.MATCH, event, host.build(programs), secret, _RESUME)


def interrupted_match(host: Host, bots: list[str], flags: Flags) -> LocalTournament:
    programs = parse_bots(bots, Path.cwd())
    with Database(host.data) as database, database.reading() as connection:
        tournament = local_tournaments.interrupted_match(connection, list(programs))
    stored, before = tournament.event, tournament.row.origin_as(CommandOrigin)
    if not programs:
        programs = {e.name: parse_bot(e.source, Path(before.base))[1] for e in stored.entries}
    event = replace(flags(stored), entries=_match_event(programs, 2).entries)
    programs = host.build(programs)
    origin = local_tournaments.describe_origin(event, programs, Path(), None, host.limits)
    origin = replace(origin, seeded=origin.seeded or before.seeded)
    advice = "leave out --resume to start afresh"
    local_tournaments.require_unchanged(tournament.row, event, origin, advice)
    return LocalTournament(host, tournament.id, programs, _RESUME)


def _create(
    host: Host, kind: Kind, event: Event, programs: dict[str, Program], secret: bytes, again: str
) -> LocalTournament:
    origin = local_tournaments.describe_origin(event, programs, Path(), None, host.limits)
    with Database(host.data, create=True) as database, database.writing() as connection:
        id_ = local_tournaments.create(connection, kind, event, origin, secret).id
    return LocalTournament(host, id_, programs, again)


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


def _match_event(programs: dict[str, Program], matches: int) -> Event:
    return Event(
        name=" against ".join(name[: MAX_NAME_CHARACTERS // 2 - 5] for name in programs),
        stages=(Stage("round_robin", matches),),
        entries=tuple(Entry(name, Mode.LAUNCHED, each.source) for name, each in programs.items()),
    )


def _same_decks(data: Path, match: str, deal: int | None, base: Event) -> tuple[Event, bytes]:
    with Database(data) as database, database.reading() as connection:
        row = matches.get(connection, match)
        source = Tournament.load(connection, row.record.tournament)
        shuffle = source.published(connection, row).shuffle
    if not shuffle.secret:
        raise ConflictError(f"the decks of {match} are secret until {source.id} has ended")
    rules, label = source.event.rules, shuffle.label
    if deal is not None:
        require_deal(row.record, deal)
        rules, label = replace(rules, target=1), label_from_deal(label, deal)
    return replace(base, rules=rules, label=label), bytes.fromhex(shuffle.secret)
