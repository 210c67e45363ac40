"""The unit of work: a pairing, or a part of one, going in, and its matches coming out."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from sedma import Clock, Rules
from sedma.v1.records_pb2 import MatchRecord

from ..bots.program import Program
from ..events.event import STARTUP_MS
from ..events.mode import Mode
from ..table import Fault
from ..text import MAX_DURATION_MS
from .connection import MAX_TABLES

PRACTICE = "practice"
"""What a hello names in place of a tournament when its connection is for practice."""
_TRUSTED_STARTING_SLOT_S = 1.5


@dataclass(frozen=True)
class Bot:
    """How an entrant plays: `launched` or `hosted` with a program, or `remote` or `person`."""

    name: str
    mode: Mode
    program: Program | None = None
    account: str = ""
    """The entrant of the server whose connections play a remote bot."""

    @property
    def starting_slot_s(self) -> float:
        """How long its start keeps a slot. An untrusted bot never runs without one."""
        return _TRUSTED_STARTING_SLOT_S if self.mode.is_trusted else MAX_DURATION_MS / 1000


@dataclass(frozen=True)
class Failures:
    """How the bots' processes have failed so far in a pairing."""

    strikes: Mapping[tuple[int, int], int] = field(default_factory=dict)
    """The failures with no match played out since, by leg and seat. No entry is zero."""
    verdicts: Mapping[str, Fault] = field(default_factory=dict)
    """The entrants that forfeit the rest of the pairing, and why."""


@dataclass(frozen=True)
class Job:
    """Each of `numbers` is one label: a duplicate pair, or else a single match."""

    tournament: str
    pairing: str
    prefix: str
    """What the labels begin with. It changes when matches must not be dealt as before."""
    lineup: tuple[Bot, ...]
    """Two entrants who each fill a side, or four in their seats for the first leg."""
    numbers: Sequence[int]
    duplicate: bool
    rules: Rules
    clock: Clock
    secret: bytes
    logs: Path
    """The folder for the bots' output."""
    startup_ms: int = STARTUP_MS
    no_show_ms: int = 60_000
    max_tables: int = MAX_TABLES
    sets: int = 1
    """How many sets of processes share the work. Each can keep two bots thinking."""
    is_practice: bool = False
    may_leave: bool = False
    """Whether a remote bot's absence just ends the job, as on a ladder, and forfeits nothing."""
    no_shows: tuple[Bot, ...] = ()
    """Remote bots that have already been waited for in vain."""
    fixed_label: str = ""
    """The label of a recorded match whose decks are to be played again."""
    same_decks: bool = False
    """Whether every other pairing of the tournament has these decks too."""
    failures: Failures = field(default_factory=Failures)
    """What the earlier parts of the pairing left, if it is played in parts."""

    def __repr__(self) -> str:
        return f"Job({self.tournament}.{self.prefix})"  # Never the secret.

    @property
    def startup_s(self) -> float | None:
        """How long a launched bot may take to say hello, if there is a limit."""
        return None if self.clock.unlimited else self.startup_ms / 1000

    def label(self, number: int) -> str:
        return self.fixed_label or f"{'all' if self.same_decks else self.prefix}.{number}"

    def match_id(self, number: int, leg: int) -> str:
        return f"{self.tournament}.{self.prefix}.{number}{'ab'[leg] if self.duplicate else ''}"

    def legs(self, number: int) -> tuple[int, ...]:
        """The seatings that play this label. Single matches take turns between the two."""
        return (0, 1) if self.duplicate else (number % 2,)

    def seats(self, leg: int) -> list[Bot]:
        """For the second leg, every entrant moves one seat clockwise."""
        return [self.lineup[(seat - leg) % len(self.lineup)] for seat in range(self.rules.players)]


@dataclass(frozen=True)
class Result:
    record: MatchRecord
    leg: int
    think_us: Sequence[Sequence[int]]
    """The time of each turn, by seat."""


Commit: TypeAlias = Callable[[int, Sequence[Result]], Awaitable[None]]
"""Takes a label's number and its matches, and returns once they are durable."""
