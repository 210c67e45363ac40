"""The values that the formats take and give."""

from dataclasses import dataclass
from typing import Literal

from ..ratings import Tally

Format = Literal["round_robin", "gauntlet", "swiss", "knockout", "ladder"]
Seating = Literal["sides", "individual"]


@dataclass(frozen=True, slots=True)
class Stage:
    """One part of a tournament. `matches` is for each pairing; `advance` entrants go on."""

    format: Format | Literal["unknown"]
    matches: int
    rounds: int | None = None
    advance: int | None = None
    seating: Seating = "sides"
    challengers: tuple[str, ...] = ()
    third_place: bool = True
    extra_pairs: int = 5

    @property
    def is_single_match(self) -> bool:
        """Whether all the entrants, two or four, play one match. No event file can ask for it."""
        return self.format == "round_robin" and self.matches == 1


def single_match_stage(entrants: int) -> Stage:
    return Stage("round_robin", 1, seating="individual" if entrants == 4 else "sides")


class StageError(ValueError):
    """An impossible setting: `key` of the stage with the index `stage`."""

    def __init__(self, stage: int, key: str, message: str) -> None:
        super().__init__(message)
        self.stage = stage
        self.key = key
        self.message = message


@dataclass(frozen=True, slots=True)
class Pairing:
    """A place in the schedule. A bye or walkover has one entrant and no matches.

    `stage` is an index, from 0; `round` counts from 1 within the stage.
    """

    key: str
    stage: int
    round: int
    entrants: tuple[str, ...]
    matches: int
    title: str = ""


@dataclass(frozen=True, slots=True)
class Played:
    pairing: Pairing
    tally: Tally

    @property
    def complete(self) -> bool:
        return self.tally.matches >= self.pairing.matches


@dataclass(frozen=True, slots=True)
class Plan:
    """Every pairing whose entrants are known, and the index of the stage being played."""

    pairings: list[Pairing]
    finished: bool
    stage: int


def pairing_key(stage: int, round_: int, place: int) -> str:
    prefix = f"s{stage + 1}-" if stage else ""
    return f"{prefix}r{round_}-p{place}"
