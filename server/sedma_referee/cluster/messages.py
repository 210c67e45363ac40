"""What passes between the coordinator and a worker. No `repr` here shows a secret or a card."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..arena import Job
from ..launch.sandbox import Limits
from .transfer import PortableBot

Played = tuple[bytes, list[list[int]]]
"""A match's record, and the time of each turn by seat."""


@dataclass(frozen=True)
class Order:
    """A part of a pairing. Only as much of it is played as can be begun within `seconds`."""

    job: Job
    seconds: float
    limits: Limits | None = None
    """Of the sandbox, if any bot is hosted."""
    hidden: tuple[Path, ...] = ()
    parcels: Mapping[str, PortableBot] = field(default_factory=dict, repr=False)
    """By entrant. A worker puts them in place of the programs that `job` names."""


@dataclass(frozen=True, repr=False)
class Report:
    labels: dict[int, list[Played]] = field(default_factory=dict)
    """By number, with the legs in order."""
    files: dict[str, bytes] = field(default_factory=dict)
    """What the bots printed, and the turns that they saved, by path in the pairing's folder."""
    refusal: str = ""
    """Why the worker cannot play this, in which case there is nothing else."""
