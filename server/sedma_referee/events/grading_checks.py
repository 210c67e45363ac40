"""What `same_decks` and a pass mark need of the rest of an event."""

from collections.abc import Iterator

from ..text import did_you_mean
from .event import Event, PassMark
from .mode import Mode
from .toml_file import Place


def grading_problems(event: Event) -> Iterator[tuple[Place, str]]:
    """Yield each problem with its place in the event file."""
    if event.same_decks:
        yield from ((("same_decks",), problem) for problem in _same_decks_problems(event))
    if event.pass_mark:
        problems = _pass_mark_problems(event, event.pass_mark)
        yield from ((("pass_mark", "opponent"), problem) for problem in problems)


def _same_decks_problems(event: Event) -> Iterator[str]:
    yield from _schedule_problems(event, "same_decks")
    if Mode.REMOTE in (event.everyone, *(entry.mode for entry in event.entries)):
        yield (
            "same_decks cannot have remote bots, which could remember the cards and pass them on; "
            "use the entrants' uploads"
        )
    if not event.duplicate and event.stages[0].format == "round_robin":
        yield "same_decks needs duplicate deals in a round robin, or seats would differ in luck"


def _pass_mark_problems(event: Event, mark: PassMark) -> Iterator[str]:
    yield from _schedule_problems(event, "a pass mark")
    stage = event.stages[0]
    known = [*event.names, *stage.challengers]
    if mark.opponent not in known:
        advice = did_you_mean(mark.opponent, known) or "; add it"
        yield f"the pass mark's opponent {mark.opponent!r} is not one of the event's bots{advice}"
    challengers = stage.challengers or event.names[:1]
    if stage.format == "gauntlet" and event.everyone and mark.opponent not in challengers:
        yield f"the entrants would never meet {mark.opponent!r}; make it one of the challengers"


def _schedule_problems(event: Event, what: str) -> Iterator[str]:
    first, *later = event.stages
    if later or first.format not in ("gauntlet", "round_robin") or first.seating != "sides":
        yield (
            f"{what} needs everyone to meet the same opponents; use one stage, "
            "which is a gauntlet, or a round robin without individual seating"
        )
