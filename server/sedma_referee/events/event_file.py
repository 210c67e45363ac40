"""Event files: the TOML in which an organiser describes a tournament."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from sedma import Clock, Rules

from ..errors import InputError
from ..file_kinds import FileKind, require_kind
from ..formats import Stage, StageError, check_stages
from ..text import did_you_mean, name_from, unused_name
from .event import Entry, Event, PassMark
from .event_keys import BotTable, EventTable, StageTable
from .grading_checks import grading_problems
from .mode import Mode
from .toml_file import Place, TomlFile, read_text

DEFAULT_MATCHES = 20
# The number of entrants assumed for `= "all"`. It is even and large, so every setting fits it.
_ASSUMED_ENTRANTS = 10_000

BotNamer = Callable[[str, Path | None], tuple[str, bool, str]]
"""Given a BOT and its base folder: its name, whether `NAME=` gave that, and the rest of it."""


def read_event(path: Path, name_bot: BotNamer) -> Event:
    require_kind(path, FileKind.EVENT)
    return parse_event(read_text(path), str(path), name_bot, path.parent)


def parse_event(text: str, source: str, name_bot: BotNamer, base: Path | None = None) -> Event:
    """The event in `text`, which messages call `source`. It runs nothing.

    Only with `base`, to which its paths are relative, is the disk looked at, for the bots' names.
    """
    file = TomlFile(text, source)
    top = EventTable.from_file(file)
    if top.entrants and top.submissions:
        raise file.error(
            ("submissions",), 'entrants and submissions cannot both be "all"; list one kind'
        )
    if top.group and not (top.entrants or top.submissions):
        raise file.error(
            ("group",),
            'a group needs submissions = "all" for its uploads, '
            'or entrants = "all" for its remote bots',
        )
    clock, entries = top.clock, _entries(file, top.bots, name_bot, base)
    # A challenger may be called after its path, though its bot.toml gives it another name.
    by_path = zip(_entries(file, top.bots, name_bot, None), entries, strict=True)
    names = {path.name: entry.name for path, entry in by_path} | {e.name: e.name for e in entries}
    event = Event(
        name=top.name or name_from(PurePath(source).stem, "event"),
        stages=tuple(_stage(keys, names) for keys in _stage_keys(file, top)),
        entries=entries,
        rules=Rules(**top.rules.model_dump()),
        clock=Clock(clock.move_time, clock.bank, clock.increment, clock.margin),
        duplicate=top.duplicate,
        startup_ms=clock.startup_time,
        no_show_ms=clock.no_show,
        everyone=Mode.REMOTE if top.entrants else Mode.HOSTED if top.submissions else None,
        group=top.group or "",
        testing=top.testing,
        seed=top.seed,
        same_decks=top.same_decks,
        pass_mark=_pass_mark(file, top, names),
    )
    if not clock.move_time and not clock.bank:
        raise file.error(("clock", "move_time"), "move_time and bank are both 0: no bot could move")
    _check(file, top, event)
    for place, message in grading_problems(event):
        raise file.error(place, message)
    return event


def _pass_mark(file: TomlFile, top: EventTable, names: dict[str, str]) -> PassMark | None:
    if "pass_mark" not in top.model_fields_set:
        return None
    if not (opponent := top.pass_mark.opponent):
        raise file.error(("pass_mark",), 'a pass mark needs an opponent, as in opponent = "greedy"')
    return PassMark(names.get(opponent, opponent), top.pass_mark.percent)


def _stage_keys(file: TomlFile, top: EventTable) -> list[dict[str, Any]]:
    shared = top.model_dump(include=set(StageTable.model_fields), exclude_unset=True)
    for key in shared:
        if top.stages and key != "matches":
            raise file.error((key,), f"this file has [[stages]], so {key} belongs in one of them")
    return [shared | stage.model_dump(exclude_unset=True) for stage in top.stages] or [shared]


def _stage(keys: dict[str, Any], names: dict[str, str]) -> Stage:
    keys["challengers"] = tuple(names.get(name, name) for name in keys.get("challengers", ()))
    return Stage(keys.pop("format", "round_robin"), keys.pop("matches", DEFAULT_MATCHES), **keys)


def _entries(
    file: TomlFile, bots: list[BotTable], name_bot: BotNamer, base: Path | None
) -> tuple[Entry, ...]:
    entries, unnamed = [], []
    taken: dict[str, int] = {}
    for index, bot in enumerate(bots):
        given = [key for key in ("run", "entrant", "submission") if key in bot.model_fields_set]
        try:
            entry, is_named = _entry(bot, given, name_bot, base)
        except InputError as error:
            raise file.error(("bots", index, given[-1] if given else "run"), str(error)) from None
        entries.append(entry)
        if not is_named:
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
    bot: BotTable, given: Sequence[str], namer: BotNamer, base: Path | None
) -> tuple[Entry, bool]:
    """The entry, and whether its name was chosen and so may not be changed."""
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise InputError(
            f"a bot needs exactly one of run, entrant and submission, and this has {found}"
        )
    if entrant := bot.entrant or bot.submission:
        mode = Mode.REMOTE if bot.entrant else Mode.HOSTED
        return Entry(bot.name or entrant, mode, entrant), True
    name, is_given, source = namer(bot.run, base)
    if is_given and bot.name and name != bot.name:
        raise InputError(f"{name}= in run is a second name; use env to set a variable")
    return Entry(bot.name or name, Mode.LAUNCHED, source), is_given or bool(bot.name)


def _check(file: TomlFile, top: EventTable, event: Event) -> None:
    names = event.names
    if event.everyone:
        names += dict.fromkeys(name for name in event.stages[0].challengers if name not in names)
        names += [f"\0{number}" for number in range(_ASSUMED_ENTRANTS - len(names))]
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
            unknown = next(one for one in event.stages[0].challengers if one not in names)
            message += did_you_mean(unknown, names)
        raise file.error(place, message) from None
