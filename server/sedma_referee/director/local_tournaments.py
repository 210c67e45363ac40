"""Tournaments that a command plays on this machine: creating one, and finding it to resume."""

import json
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from ..bots.manifest import MANIFEST
from ..bots.program import Program
from ..errors import ConflictError, DamagedStoreError, NotFoundError
from ..events.event import Event
from ..launch.sandbox import Limits
from ..rules import secret_from_seed
from ..store import Connection, tournaments
from ..store.origins import CommandOrigin
from ..store.tournaments import Kind, TournamentRow
from ..text import slug
from .tournament import Tournament, stored_event

_SHOWN_CHANGES = 5


def new_secret(event: Event) -> bytes:
    return secrets.token_bytes(32) if event.seed is None else secret_from_seed(event.seed)


def describe_origin(
    event: Event,
    programs: Mapping[str, Program],
    base: Path,
    file: Path | None,
    limits: Limits | None,
) -> CommandOrigin:
    return CommandOrigin(
        base=str(base.absolute()),
        file=str(file.resolve()) if file else "",
        seeded=event.seed is not None,
        sandbox=asdict(limits) if limits else None,
        files={name: dict(program.files) for name, program in programs.items()},
    )


def create(
    connection: Connection, kind: Kind, event: Event, origin: CommandOrigin, secret: bytes
) -> Tournament:
    stem = str(kind) if kind in (Kind.MATCH, Kind.PLAY) else slug(event.name, "event")
    row = tournaments.create(
        connection,
        stem,
        name=event.name,
        kind=kind,
        event=event.to_json(),
        secret=secret,
        same_decks=event.same_decks,
        origin=origin,
    )
    return Tournament.load(connection, row.id)


def find_or_create(
    connection: Connection, event: Event, origin: CommandOrigin, *, fresh: bool
) -> Tournament:
    """The latest tournament made from this file, or else under this name, or a new one.

    An earlier one is taken when a ruling has reopened it and the latest cannot go on.
    """
    alike = [] if fresh else made_from(connection, event.name, origin.file)
    if not alike:
        return create(connection, Kind.RUN, event, origin, new_secret(event))
    unfinished = [row for row in alike if (row is alike[0] or row.revealed) and not row.has_ended]
    meant = next((row for row in unfinished if not any(_changes(row, event, origin))), alike[0])
    require_unchanged(meant, event, origin, "add --fresh to start a new tournament")
    return Tournament.load(connection, meant.id)


def made_from(connection: Connection, name: str, file: str) -> list[TournamentRow]:
    """The tournaments of this event file, and then those of this name, each the latest first."""
    earlier = tournaments.latest(connection, kinds=[Kind.RUN])
    whole = (row for row in earlier if not row.damage)
    of_file = [row for row in whole if file and row.origin_as(CommandOrigin).file == file]
    return of_file + [row for row in earlier if row.name == name]


def interrupted_match(connection: Connection, names: list[str]) -> Tournament:
    """The latest match of these bots, or of any if none is named. Unfinished ones come first."""
    rows = tournaments.latest(connection, kinds=[Kind.MATCH])
    for row in sorted(rows, key=lambda row: row.has_ended):
        if not names or stored_event(row).names == names:
            return Tournament.load(connection, row.id)
    bots = f" of {' against '.join(names)}" if names else ""
    raise NotFoundError(f"no match{bots} is stored, so there is nothing to resume")


def require_unchanged(row: TournamentRow, event: Event, origin: CommandOrigin, advice: str) -> None:
    changes = list(_changes(row, event, origin))
    if changes:
        more = len(changes) - _SHOWN_CHANGES
        listed = "; ".join(changes[:_SHOWN_CHANGES] + [f"and {more} more"] * (more > 0))
        raise ConflictError(
            f"this has changed since {row.id} began: {listed}. Undo that to go on, or {advice}"
        )


def _changes(row: TournamentRow, event: Event, origin: CommandOrigin) -> Iterator[str]:
    if row.damage:
        raise DamagedStoreError(row.damage)
    stored, first = stored_event(row), row.origin_as(CommandOrigin)
    yield from changed_settings(stored, event)
    if origin.seeded != first.seeded or (
        event.seed is not None and new_secret(event) != row.secret
    ):
        yield "the seed"
    earlier, limits = first.sandbox, origin.sandbox
    if earlier and limits and (flags := Limits(**limits).lacking(Limits(**earlier))):
        yield f"it was played with {' '.join(flags)}"
    for flag, was, now in (
        ("--sandbox", bool(earlier), bool(limits)),
        ("--no-clock", stored.clock.unlimited, event.clock.unlimited),
    ):
        if was != now:
            yield f"it was played {'with' if was else 'without'} {flag}"
    before, after = ({e.name: e.source for e in each.entries} for each in (stored, event))
    yield from (f"the bot {name} is gone" for name in before if name not in after)
    for name, source in after.items():
        if name not in before:
            yield f"the bot {name} is new"
        elif source != before[name]:
            yield f"{name} was {before[name]!r} and is {source!r}"
        else:
            yield from _file_changes(name, first.files[name], origin.files[name])
    if before.keys() == after.keys() and list(before) != list(after):
        yield "the order of the bots"


def changed_settings(before: Event, after: Event) -> Iterator[str]:
    return _differences(_settings(before), _settings(after))


def _settings(event: Event) -> dict[str, object]:
    flat = asdict(replace(event, entries=(), seed=None))
    for table in ("rules", "clock", "sprt", "pass_mark"):
        flat |= flat.pop(table) or {}
    del flat["unlimited"]
    stages = flat["stages"]
    flat["stages"] = len(stages)
    for number, stage in enumerate(stages, 1):
        flat |= {f"{key} of stage {number}" if number > 1 else key: stage[key] for key in stage}
    return flat


def _differences(before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    for key in {**before, **after}:
        if before.get(key) != after.get(key):
            was, now = (_as_written(key, each.get(key)) for each in (before, after))
            yield f"{key.removesuffix('_ms')} was {was} and is {now}"


def _as_written(key: str, value: object) -> str:
    if value is None or value == ():
        return "not set"
    if key.endswith("_ms"):
        return f"{value} ms"
    return json.dumps(value, ensure_ascii=False)


def _file_changes(name: str, before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    # The first release did not list what a command's script imports. A new import shows in any
    # case, as a change to the file that has it.
    added = {path for path in after if MANIFEST in before or not path.endswith(".py")}
    for path in sorted(before.keys() | added):
        if before.get(path) != after.get(path):
            how = "added" if path not in before else "changed" if path in after else "removed"
            yield f"{name}'s file {path} was {how}"
