"""What a tournament is to be, whether an event file, a command line or a request asked for it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from sedma import Clock, Rules

from ..formats import Scheduler, Stage, scheduler_for
from ..ratings import AnySprt
from ..stored_forms import from_stored
from .mode import Mode

STARTUP_MS = 30_000
MAX_MATCHES = 10_000_000
"""The most matches that one pairing may have."""


@dataclass(frozen=True)
class Entry:
    """One entrant of an event.

    `source` is a launched bot's BOT text, or else the name of an entrant of the server. `digest`
    pins the bot's files once the tournament has been created.
    """

    name: str
    mode: Mode
    source: str
    digest: str = ""


@dataclass(frozen=True)
class PassMark:
    """An entrant passes by winning at least `percent` of its matches against `opponent`."""

    opponent: str
    percent: float


@dataclass(frozen=True)
class Event:
    name: str
    stages: tuple[Stage, ...]
    entries: tuple[Entry, ...]
    rules: Rules = field(default_factory=Rules)
    clock: Clock = field(default_factory=Clock)
    duplicate: bool = True
    """Whether pairings without a remote bot play duplicate pairs."""
    startup_ms: int = STARTUP_MS
    """How long a launched bot may take to say hello."""
    no_show_ms: int = 60_000
    """How long a pairing waits for a remote bot that is not connected."""
    everyone: Mode | None = None
    """Set by `entrants = "all"` or `submissions = "all"`: the server's other entrants join so."""
    group: str = ""
    """If this is set, `everyone` takes only the entrants of that group."""
    testing: bool = False
    """Whether a server may take the seed."""
    seed: str | None = field(default=None, repr=False)
    """Never stored or shown: the tournament keeps the secret that is made from it."""
    sprt: AnySprt | None = None
    label: str = ""
    """The label of a recorded match whose decks are played again."""
    same_decks: bool = False
    """Whether every pairing plays the same decks, which are then withheld until the end."""
    pass_mark: PassMark | None = None

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def format(self) -> type[Scheduler]:
        """The format of the first stage. One that never ends is always the only stage."""
        return scheduler_for(self.stages[0].format)

    def to_json(self) -> str:
        """Return the stored form. Later releases must read it, so fields are only ever added."""
        return json.dumps({key: value for key, value in asdict(self).items() if key != "seed"})

    @staticmethod
    def from_json(text: str) -> Event:
        return from_stored(Event, json.loads(text))
