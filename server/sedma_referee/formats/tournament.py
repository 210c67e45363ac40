"""A tournament's stages, one after another: what to play, and how everyone stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Stages:
    """The caller stores every planned pairing, byes included.

    When a replayed result sends other entrants to a key, the caller voids what was stored there.
    """

    stages: Sequence[Stage]
    entrants: Sequence[str]
    """The entrants in seeding order."""
    history: Sequence[Played]
    """Every stored pairing that is not void, in any order. It holds each key once."""
    disqualified: Mapping[str, int]
    """For each disqualified entrant, the index of the stage at which it happened."""

    def _begun(self) -> list[Scheduler]:
        """The stages whose entrants are known: all but the last of them are finished."""
        begun: list[Scheduler] = []
        entrants = self.entrants
        for index, stage in enumerate(self.stages):
            if begun:
                last = begun[-1]
                if not last.finished():
                    break
                entrants = [name for name in last.ranking() if name not in last.struck]
                entrants = entrants[: last.stage.advance]
            kind = scheduler_for(stage.format)
            begun.append(kind(stage, index, entrants, self.history, self.disqualified))
        return begun

    def plan(self) -> Plan:
        """Every pairing whose entrants are known now, played or not, in schedule order."""
        begun = self._begun()
        pairings = [pairing for scheduler in begun for pairing in scheduler.pairings()]
        return Plan(pairings, begun[-1].finished(), begun[-1].index)

    def counted_tallies(self) -> list[Tally]:
        """The tallies that standings count, and so the ones to give to `cross_table`."""
        struck = [
            set()
            if scheduler_for(stage.format).keeps_struck_results
            else {name for name, when in self.disqualified.items() if when <= index}
            for index, stage in enumerate(self.stages)
        ]
        history = self.history
        return [p.tally for p in history if struck[p.pairing.stage].isdisjoint(p.pairing.entrants)]

    def standings(self) -> list[Standing]:
        """Everyone's line, best first: later stages above earlier ones, the disqualified last."""
        begun = self._begun()
        reached: dict[str, int] = {}
        for scheduler in reversed(begun):
            for name in scheduler.ranking():
                reached.setdefault(name, scheduler.index)
        order = sorted(reached, key=lambda name: name in self.disqualified)
        lines = summarise(order, self.counted_tallies(), self.disqualified)
        has_results = any(played.tally.matches for played in self.history)
        reasons = [s.reasons(is_only_stage=len(begun) == 1) if has_results else {} for s in begun]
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

    def brackets(self) -> dict[int, list[list[BracketPairing]]]:
        """The rounds of each knockout that has begun, by stage. Third place follows the final."""
        return {each.index: each.bracket() for each in self._begun() if isinstance(each, Knockout)}

    def swiss_rounds(self) -> dict[int, list[list[Played]]]:
        """The rounds of each Swiss that has begun, by stage, from the top pairing to the bye."""
        return {each.index: each.rounds() for each in self._begun() if isinstance(each, Swiss)}
