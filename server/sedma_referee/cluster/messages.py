"""What passes between the coordinator and a worker. No `repr` here shows a secret or a card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..arena import Failures, Job
from ..launch.sandbox import Limits
from .transfer import PortableBot

PlayedMatch = tuple[bytes, list[list[int]]]
"""A match's record, and the time of each turn by seat."""


@dataclass(frozen=True)
class Order:
    """A part of a pairing. Only as much of it is played as can be begun within `seconds`."""

    job: Job
    seconds: float
    limits: Limits | None = None
    """The sandbox's limits, if any bot is hosted."""
    hidden: tuple[Path, ...] = ()
    portable_bots: Mapping[str, PortableBot] = field(default_factory=dict, repr=False)
    """A worker puts these, by entrant, in place of the programs that `job` names."""


@dataclass(frozen=True, repr=False)
class PartReport:
    labels: dict[int, list[PlayedMatch]] = field(default_factory=dict)
    """The legs of each label in order, by the label's number."""
    files: dict[str, bytes] = field(default_factory=dict)
    """What the bots printed, and the turns that they saved, by path in the pairing's folder."""
    failures: Failures = field(default_factory=Failures)
    """What the next part of the pairing must begin with."""
    refusal: str = ""
    """Why the worker cannot play this, in which case there is nothing else."""
