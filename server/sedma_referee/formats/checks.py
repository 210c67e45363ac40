"""What can be said of a tournament's stages before any play: whether they work, and their size."""

from collections.abc import Iterator, Sequence
from typing import get_args

from .individual import individual_tables
from .model import Format, Seating, Stage, StageError
from .swiss import swiss_round_count

MAX_ROUNDS = 1000

_Problems = Iterator[tuple[str, str]]


def check_stages(stages: Sequence[Stage], entrants: Sequence[str], players: int) -> None:
    """Raise `StageError` for the first impossible setting. `players` is the seats at a table."""
    if not stages:
        raise StageError(0, "stages", "a tournament needs at least one stage")
    count = len(entrants)
    for index, stage in enumerate(stages):
        for problems in (
            _format_problems(stage, count, alone=len(stages) == 1),
            _knockout_problems(stage),
            _seating_problems(stage, count, players),
            _round_problems(stage, count),
            _challenger_problems(stage, entrants, first=index == 0),
            _advance_problems(stage, count, last=index == len(stages) - 1),
        ):
            for key, message in problems:
                raise StageError(index, key, message)
        count = stage.advance or count


def _format_problems(stage: Stage, count: int, *, alone: bool) -> _Problems:
    if stage.format not in get_args(Format):
        yield "format", f"{stage.format!r} is not one of {', '.join(get_args(Format))}"
    if stage.format == "ladder" and not alone:
        yield "format", "a ladder never ends, so it must be the only stage"
    if stage.format != "ladder" and count < 2:
        yield "format", f"a tournament needs at least 2 entrants, and this has {count}"
    if stage.matches < 2 or stage.matches % 2:
        yield (
            "matches",
            f"sides alternate, so matches must be even and 2 or more, not {stage.matches}",
        )


def _knockout_problems(stage: Stage) -> _Problems:
    if stage.extra_pairs < 0:
        yield "extra_pairs", f"extra_pairs must be 0 or more, not {stage.extra_pairs}"
    usual = Stage(stage.format, stage.matches)
    for key in ("third_place", "extra_pairs"):
        if stage.format != "knockout" and getattr(stage, key) != getattr(usual, key):
            yield key, f"{key} is for knockout, not {stage.format}; leave it out"


def _seating_problems(stage: Stage, count: int, players: int) -> _Problems:
    if stage.seating not in get_args(Seating):
        yield "seating", f"{stage.seating!r} is not one of {', '.join(get_args(Seating))}"
    if stage.seating != "individual":
        return
    if stage.format != "round_robin":
        yield "seating", f"individual seating is for round_robin, not {stage.format}"
    if players != 4:
        yield "seating", f"individual seating needs 4 players at a table, not {players}"
    if count < 4:
        yield "seating", f"individual seating needs at least 4 entrants, and this has {count}"


def _round_problems(stage: Stage, count: int) -> _Problems:
    if stage.rounds is None:
        return
    if stage.format != "swiss":
        yield "rounds", f"rounds is for swiss, not {stage.format}; leave it out"
    if not 1 <= stage.rounds <= MAX_ROUNDS:
        yield "rounds", f"rounds must be from 1 to {MAX_ROUNDS}, not {stage.rounds}"
    if count % 2 and stage.rounds > count:
        advice = f"play at most {count}"
        yield "rounds", f"{stage.rounds} rounds of {count} entrants need a second bye; {advice}"


def _challenger_problems(stage: Stage, entrants: Sequence[str], *, first: bool) -> _Problems:
    if not stage.challengers:
        return
    if stage.format != "gauntlet":
        yield "challengers", f"challengers is for gauntlet, not {stage.format}; leave it out"
    if not first:
        yield "challengers", "in a later stage the top seed is the challenger; leave it out"
    for place, name in enumerate(stage.challengers):
        if name not in entrants:
            yield "challengers", f"the challenger {name!r} is not an entrant"
        if name in stage.challengers[:place]:
            yield "challengers", f"the challenger {name!r} is named twice"
    if len(stage.challengers) == len(entrants):
        yield "challengers", "every entrant is a challenger; leave some out, or use round_robin"


def _advance_problems(stage: Stage, count: int, *, last: bool) -> _Problems:
    if stage.advance is None:
        if not last:
            yield "advance", "set advance to the number of entrants who go on to the next stage"
    elif last:
        yield "advance", "no stage follows this one; add one, or leave advance out"
    elif not 2 <= stage.advance <= count:
        yield "advance", f"advance must be from 2 to the {count} entrants, not {stage.advance}"


def expected_matches(stages: Sequence[Stage], entrant_count: int) -> int | None:
    """The matches of the whole tournament without extra pairs; None for a ladder."""
    total, count = 0, entrant_count
    for stage in stages:
        match stage.format:
            case "ladder" | "unknown":
                return None
            case "round_robin" if stage.seating == "individual":
                pairings = 1 if stage.is_single_match else individual_tables(count)
            case "round_robin":
                pairings = count * (count - 1) // 2
            case "gauntlet":
                challengers = len(stage.challengers) or 1
                pairings = challengers * (count - challengers)
            case "swiss":
                pairings = swiss_round_count(stage, count) * (count // 2)
            case "knockout":
                pairings = count - 1 + (stage.third_place and count >= 4)
        total += pairings * stage.matches
        count = stage.advance or count
    return total
