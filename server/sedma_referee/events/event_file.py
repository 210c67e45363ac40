"""Event files: the TOML in which an organiser describes a tournament."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from pydantic import ValidationError

from sedma import Clock, Rules

from ..errors import InputError
from ..file_kinds import FileKind, require_kind
from ..formats import Stage, StageError, check_stages
from ..text import MAX_NAME_CHARACTERS, clean_name, did_you_mean, printable, unused_name
from .bot_name import BotNamer
from .event import Entry, Event
from .event_keys import BotTable, EventTable, StageTable, explain
from .mode import Mode
from .toml_file import Place, TomlFile, read_text

DEFAULT_MATCHES = 20
# Stands for a field that `= "all"` fills later. It is even and large, so no setting is too much.
_UNKNOWN_FIELD = 10_000
_STAGE_KEYS = tuple(key for key in StageTable.model_fields if key != "advance")


def read_event(path: Path, name_bot: BotNamer) -> Event:
    require_kind(path, FileKind.EVENT)
    return parse_event(read_text(path), str(path), name_bot, path.parent)


def parse_event(text: str, source: str, name_bot: BotNamer, base: Path | None = None) -> Event:
    """The event in `text`, which messages call `source`. It runs nothing.

    Only with `base`, to which its paths are relative, is the disk looked at, for the bots' names.
    """
    file = TomlFile(text, source)
    try:
        top = EventTable.model_validate(file.values)
    except ValidationError as error:
        raise file.error(*explain(error)) from None
    if top.entrants and top.submissions:
        raise file.error(
            ("submissions",), 'entrants and submissions cannot both be "all"; list one kind'
        )
    clock, entries = top.clock, _entries(file, top.bots, name_bot, base)
    stages = _stages(file, top)
    if any(stage.challengers for stage in stages):
        stages = _with_names(stages, _entries(file, top.bots, name_bot, None), entries)
    event = Event(
        name=top.name or _name_after(source),
        stages=stages,
        entries=entries,
        rules=Rules(**top.rules.model_dump()),
        clock=Clock(clock.move_time, clock.bank, clock.increment, clock.margin),
        duplicate=top.duplicate,
        startup_ms=clock.startup_time,
        no_show_ms=clock.no_show,
        everyone=Mode.REMOTE if top.entrants else Mode.HOSTED if top.submissions else None,
        testing=top.testing,
        seed=top.seed,
    )
    if not clock.move_time and not clock.bank:
        raise file.error(("clock", "move_time"), "move_time and bank are both 0: no bot could move")
    _check(file, top, event)
    return event


def _name_after(source: str) -> str:
    return clean_name(printable(PurePath(source).stem)[:MAX_NAME_CHARACTERS].strip() or "event")


def _stages(file: TomlFile, top: EventTable) -> tuple[Stage, ...]:
    if not top.stages:
        return (_stage(top.model_dump(include=set(_STAGE_KEYS), exclude_unset=True)),)
    for key in _STAGE_KEYS:
        if key != "matches" and key in top.model_fields_set:
            raise file.error((key,), f"this file has [[stages]], so {key} belongs in one of them")
    inherited = top.model_dump(include={"matches"}, exclude_unset=True)
    return tuple(_stage(inherited | one.model_dump(exclude_unset=True)) for one in top.stages)


def _stage(keys: dict[str, Any]) -> Stage:
    defaults: dict[str, Any] = {"format": "round_robin", "matches": DEFAULT_MATCHES}
    stage = Stage(**defaults | keys)
    return replace(stage, challengers=tuple(stage.challengers))


def _with_names(
    stages: tuple[Stage, ...], by_path: tuple[Entry, ...], entries: tuple[Entry, ...]
) -> tuple[Stage, ...]:
    """A challenger may be called after its path, though its bot.toml gives it another name."""
    names = {path.name: entry.name for path, entry in zip(by_path, entries, strict=True)}
    names |= {entry.name: entry.name for entry in entries}
    return tuple(
        replace(stage, challengers=tuple(names.get(name, name) for name in stage.challengers))
        for stage in stages
    )


def _entries(
    file: TomlFile, bots: list[BotTable], name_bot: BotNamer, base: Path | None
) -> tuple[Entry, ...]:
    entries = []
    taken: dict[str, int] = {}
    unnamed = []
    for index, bot in enumerate(bots):
        entry, named = _entry(file, ("bots", index), bot, name_bot, base)
        entries.append(entry)
        if not named:
            unnamed.append(index)
        elif (first := taken.setdefault(entry.name, index)) != index:
            raise file.error(
                ("bots", index, "name"),
                f"the name {entry.name!r} is already that of [[bots]] number {first + 1}",
            )
    for index in unnamed:
        entries[index] = replace(entries[index], name=unused_name(entries[index].name, taken))
        taken[entries[index].name] = index
    return tuple(entries)


def _entry(
    file: TomlFile, place: Place, bot: BotTable, name_bot: BotNamer, base: Path | None
) -> tuple[Entry, bool]:
    """The entry, and whether its name was chosen and so may not be changed."""
    given = [key for key in ("run", "entrant", "submission") if key in bot.model_fields_set]
    if len(given) != 1:
        found = f"has {' and '.join(given)}" if given else "has none"
        raise file.error(
            (*place, given[-1] if given else "run"),
            f"a bot needs exactly one of run, entrant and submission, and this {found}",
        )
    if bot.entrant:
        return Entry(bot.name or bot.entrant, Mode.REMOTE, bot.entrant), True
    if bot.submission:
        return Entry(bot.name or bot.submission, Mode.HOSTED, bot.submission), True
    try:
        name, is_given, source = name_bot(bot.run, base)
        if is_given and bot.name and name != bot.name:
            raise InputError(f"{name}= in run is a second name; use env to set a variable")
    except InputError as error:
        raise file.error((*place, "run"), str(error)) from None
    return Entry(bot.name or name, Mode.LAUNCHED, source), is_given or bool(bot.name)


def _check(file: TomlFile, top: EventTable, event: Event) -> None:
    names = event.names
    if event.everyone:
        names += dict.fromkeys(name for name in event.stages[0].challengers if name not in names)
        names += [f"\0{number}" for number in range(_UNKNOWN_FIELD - len(names))]
    elif len(names) < 2 and not event.format.has_open_entry:
        raise file.error(
            (), f"an event needs at least 2 [[bots]] tables, and this has {len(names)}"
        )
    try:
        check_stages(event.stages, names, event.rules.players)
    except StageError as error:
        place: Place = (error.key,)
        if top.stages:
            own = error.key != "matches" or "matches" in top.stages[error.stage].model_fields_set
            place = ("stages", error.stage, error.key) if own else place
        message = error.message
        if message.endswith("is not an entrant"):
            stranger = next(one for one in event.stages[0].challengers if one not in names)
            message += did_you_mean(stranger, names)
        raise file.error(place, message) from None
