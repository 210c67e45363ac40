"""Seeded knockout, worked out afresh from the results each time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from ..ratings import Tally
from .model import Pairing, Played
from .scheduler import Criteria, Scheduler

Decision = Literal[
    "", "matches", "extra_pairs", "game_points", "forfeits", "seeding", "bye", "walkover"
]

_THIRD_PLACE = "Third place"


@dataclass(frozen=True, slots=True)
class BracketSlot:
    """One side of a bracket's pairing. Without a name, it is `pending` or stays empty."""

    name: str | None = None
    seed: int | None = None
    wins: int = 0
    pending: bool = False
    source: str = ""
    """The key of the pairing that fills this slot; empty in the first round."""


@dataclass(frozen=True, slots=True)
class BracketPairing:
    """One box of a bracket. `decided_by` is empty until it is decided."""

    key: str
    round: int
    title: str
    slots: tuple[BracketSlot, BracketSlot]
    winner: str | None = None
    decided_by: Decision = ""
    third_place: bool = False


class _Node(NamedTuple):
    box: BracketPairing
    played: Played | None


def _first_round(size: int) -> list[int]:
    """Seeds from 1 in bracket order, such that the better two are, the later they meet."""
    seeds = [1]
    while len(seeds) < size:
        seeds = [seed for upper in seeds for seed in (upper, 2 * len(seeds) + 1 - upper)]
    return seeds


def _title(slots: int) -> str:
    return {2: "Final", 4: "Semi-final", 8: "Quarter-final"}.get(slots, f"Round of {slots}")


class Knockout(Scheduler):
    keeps_struck_results = True

    @cached_property
    def _nodes(self) -> list[_Node]:
        count = len(self.entrants)
        slots = [
            BracketSlot(self.entrants[seed - 1], seed) if seed <= count else BracketSlot()
            for seed in _first_round(count)
        ]
        nodes: list[_Node] = []
        number = 0
        while len(slots) > 1:
            number += 1
            pairs = zip(slots[::2], slots[1::2], strict=True)
            title = _title(len(slots))
            latest = [self._node(number, place, pair, title) for place, pair in enumerate(pairs, 1)]
            slots = [_sent_on(node.box, won=True) for node in latest]
            if len(slots) == 1 and self.stage.third_place and count >= 4:
                upper, lower = (_sent_on(node.box, won=False) for node in nodes[-2:])
                latest.append(self._node(number, 2, (upper, lower), _THIRD_PLACE))
            nodes += latest
        return nodes

    def _node(
        self, number: int, place: int, slots: tuple[BracketSlot, BracketSlot], title: str
    ) -> _Node:
        seeded = sorted(slots, key=lambda slot: slot.seed or 0)
        names = [slot.name for slot in seeded if slot.name is not None]
        pairing = self.pairing(number, place, names, title)
        box = BracketPairing(pairing.key, number, title, slots, third_place=title == _THIRD_PLACE)
        if any(slot.pending for slot in slots):
            return _Node(box, None)
        if len(names) == 2:
            played = self._extended(pairing)
            wins = {n: t.wins for n, t in zip(names, played.tally.totals, strict=True)}
            upper, lower = (replace(slot, wins=wins[slot.name or ""]) for slot in slots)
            if played.complete:
                winner, how = self._decide(played.tally)
                box = replace(box, slots=(upper, lower), winner=winner, decided_by=how)
                return _Node(box, played)
            if self.barred.isdisjoint(names):
                return _Node(replace(box, slots=(upper, lower)), played)
        free = self._stored_walkover(pairing) or self.walkover(pairing)
        bye = number == 1 and len(names) == 1
        through = free.pairing.entrants[0] if free else None
        return _Node(replace(box, winner=through, decided_by="bye" if bye else "walkover"), free)

    def _stored_walkover(self, pairing: Pairing) -> Played | None:
        """A bye or walkover stands like any complete pairing, even if its entrant is barred."""
        stored = self.stored.get(pairing.key)
        if stored is None or len(stored.pairing.entrants) != 1:
            return None
        (name,), names = stored.pairing.entrants, set(pairing.entrants)
        return stored if name in names and self.barred.issuperset(names - {name}) else None

    def _extended(self, pairing: Pairing) -> Played:
        """The pairing with its results, and one more pair if it is level and may have one."""
        played = self.result(pairing) or Played(pairing, Tally(pairing.entrants))
        done = played.tally.matches
        # An extra pair may arrive a match at a time, and half of it decides nothing.
        matches = max(played.pairing.matches, done + done % 2)
        limit = self.stage.matches + 2 * self.stage.extra_pairs
        if matches == done < limit and played.tally.lead == 0:
            matches += 2
        return Played(replace(pairing, matches=matches), played.tally)

    def _decide(self, tally: Tally) -> tuple[str, Decision]:
        higher, lower = tally.totals
        criteria: list[tuple[int, Decision]] = [
            (tally.lead, "extra_pairs" if tally.matches > self.stage.matches else "matches"),
            (higher.game_point_difference, "game_points"),
            (lower.forfeits - higher.forfeits, "forfeits"),
            (1, "seeding"),
        ]
        lead, how = next(criterion for criterion in criteria if criterion[0])
        return tally.entrants[0 if lead > 0 else 1], how

    def pairings(self) -> list[Pairing]:
        return [node.played.pairing for node in self._nodes if node.played]

    def finished(self) -> bool:
        return all(node.box.decided_by for node in self._nodes)

    def bracket(self) -> list[list[BracketPairing]]:
        rounds: dict[int, list[BracketPairing]] = {}
        for node in self._nodes:
            rounds.setdefault(node.box.round, []).append(node.box)
        return list(rounds.values())

    def criteria(self) -> Criteria:
        # Three steps to a round: out in it, out in it but third, and still in it.
        reached = dict.fromkeys(self.entrants, 0)
        for box, _ in self._nodes:
            for name in (slot.name for slot in box.slots if slot.name is not None):
                if box.third_place:
                    reached[name] += name == box.winner
                elif box.decided_by:
                    reached[name] = 3 * box.round + (5 if name == box.winner else 0)
                else:
                    reached[name] = 3 * box.round + 2
        tallies = (node.played.tally for node in self._nodes if node.played)
        return {
            "round reached": {name: -step for name, step in reached.items()},
            **self.by_totals(tallies, "wins less losses", "game points"),
        }

    def reasons(self, *, is_only_stage: bool) -> dict[str, str]:
        last = {slot.name: box for box, _ in self._nodes for slot in box.slots if slot.name}
        reasons = {name: self._outcome(name, box) for name, box in last.items()}
        for name, label in self.tie_breaks().items():
            if last[name].decided_by:
                reasons[name] += f"; tie-break: {label}"
        return reasons

    def _outcome(self, name: str, box: BracketPairing) -> str:
        where = "the play-off for third place" if box.third_place else f"the {box.title.lower()}"
        if not box.decided_by:
            return f"in {where}"
        how = "" if box.decided_by == "matches" else f" by {box.decided_by.replace('_', ' ')}"
        if name == box.winner:
            return f"won {where}{how}"
        if box.winner in self.barred:
            return f"lost {where}{how} to {box.winner}, who is disqualified"
        return f"lost {where}{how}"


def _sent_on(box: BracketPairing, *, won: bool) -> BracketSlot:
    """The slot that the winner, or the loser, of `box` takes."""
    if not box.decided_by:
        return BracketSlot(pending=True, source=box.key)
    for slot in box.slots:
        if slot.name is not None and (slot.name == box.winner) == won:
            return BracketSlot(slot.name, slot.seed, source=box.key)
    return BracketSlot(source=box.key)
