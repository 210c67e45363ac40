"""A tournament's stages, one after another: what to play, and how everyone stands.

Throughout, `entrants` is in seeding order, `history` is every stored pairing that is not void, in
any order, and `disqualified` gives the index of the stage during which each name was disqualified.

The caller stores every planned pairing, byes included. When a replayed result sends other entrants
to a key, it voids what was stored there: `history` holds each key once.
"""

from collections.abc import Mapping, Sequence

from ..ratings import Standing, Tally, summarise
from .knockout import BracketPairing, Knockout
from .ladder import Ladder
from .model import Plan, Played, Stage
from .round_robin import Gauntlet, RoundRobin
from .scheduler import Scheduler
from .swiss import Swiss
from .unknown import UnknownFormat

_SCHEDULERS: dict[str, type[Scheduler]] = {
    "round_robin": RoundRobin,
    "gauntlet": Gauntlet,
    "swiss": Swiss,
    "knockout": Knockout,
    "ladder": Ladder,
    "unknown": UnknownFormat,
}


def scheduler_for(format_: str) -> type[Scheduler]:
    return _SCHEDULERS[format_]


def _begun(
    stages: Sequence[Stage],
    entrants: Sequence[str],
    history: Sequence[Played],
    disqualified: Mapping[str, int],
) -> list[Scheduler]:
    """The stages whose entrants are known: all but the last of them are finished."""
    begun: list[Scheduler] = []
    for index, stage in enumerate(stages):
        if begun:
            last = begun[-1]
            if not last.finished():
                break
            entrants = [name for name in last.ranking() if name not in last.struck]
            entrants = entrants[: last.stage.advance]
        begun.append(_SCHEDULERS[stage.format](stage, index, entrants, history, disqualified))
    return begun


def plan(
    stages: Sequence[Stage],
    entrants: Sequence[str],
    history: Sequence[Played],
    disqualified: Mapping[str, int],
) -> Plan:
    """Every pairing whose entrants are known now, played or not, in schedule order."""
    begun = _begun(stages, entrants, history, disqualified)
    pairings = [pairing for scheduler in begun for pairing in scheduler.pairings()]
    return Plan(pairings, begun[-1].finished(), begun[-1].index)


def counted_tallies(
    stages: Sequence[Stage], history: Sequence[Played], disqualified: Mapping[str, int]
) -> list[Tally]:
    """The tallies that standings count, and so the ones to give to `cross_table`."""
    struck = [
        {name for name, when in disqualified.items() if when <= index}
        if not _SCHEDULERS[stage.format].keeps_struck_results
        else set()
        for index, stage in enumerate(stages)
    ]
    return [p.tally for p in history if struck[p.pairing.stage].isdisjoint(p.pairing.entrants)]


def standings(
    stages: Sequence[Stage],
    entrants: Sequence[str],
    history: Sequence[Played],
    disqualified: Mapping[str, int],
) -> list[Standing]:
    """Everyone's line, best first: later stages above earlier ones, the disqualified last."""
    begun = _begun(stages, entrants, history, disqualified)
    reached: dict[str, int] = {}
    for scheduler in reversed(begun):
        for name in scheduler.ranking():
            reached.setdefault(name, scheduler.index)
    order = sorted(reached, key=lambda name: name in disqualified)
    lines = summarise(order, counted_tallies(stages, history, disqualified), disqualified)
    has_results = any(played.tally.matches for played in history)
    reasons = [each.reasons(is_only_stage=len(begun) == 1) if has_results else {} for each in begun]
    for line in lines:
        line.stage = reached[line.name]
        line.decided_by = reasons[line.stage].get(line.name, "")
        if line.disqualified:
            line.decided_by = "disqualification"
        for scheduler in begun[: line.stage + 1]:
            if isinstance(scheduler, Swiss):
                line.points = scheduler.points(line.name)
                line.buchholz = scheduler.buchholz(line.name)
                line.byes = scheduler.scores[line.name].byes
    return lines


def bracket(
    stages: Sequence[Stage],
    entrants: Sequence[str],
    history: Sequence[Played],
    disqualified: Mapping[str, int],
) -> dict[int, list[list[BracketPairing]]]:
    """The rounds of each knockout that has begun, by stage. Third place follows the final."""
    begun = _begun(stages, entrants, history, disqualified)
    return {each.index: each.bracket() for each in begun if isinstance(each, Knockout)}


def swiss_rounds(
    stages: Sequence[Stage],
    entrants: Sequence[str],
    history: Sequence[Played],
    disqualified: Mapping[str, int],
) -> dict[int, list[list[Played]]]:
    """The rounds of each Swiss that has begun, by stage, each from the top pairing to the bye."""
    begun = _begun(stages, entrants, history, disqualified)
    return {each.index: each.rounds() for each in begun if isinstance(each, Swiss)}
