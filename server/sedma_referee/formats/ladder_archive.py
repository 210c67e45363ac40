"""What a ladder keeps of its frozen versions, in place of their meetings.

A version is frozen some time after it has been replaced. Its matches then count for the other
versions through one set of sums each, and through a prior on their ratings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..ratings import Totals


class BotVersion(NamedTuple):
    """What a ladder rates. Only an upload has a digest, so any other bot has one version."""

    name: str
    digest: str


@dataclass(frozen=True, slots=True)
class _OfVersion:
    name: str
    digest: str
    last_round: int

    @property
    def version(self) -> BotVersion:
        return BotVersion(self.name, self.digest)


@dataclass(frozen=True, slots=True)
class EarlierVersion(_OfVersion):
    """The figures of a version that has been replaced. Without a match, it has no rating."""

    wins: int
    losses: int
    forfeits: int
    elo: float
    margin: float

    @property
    def is_rated(self) -> bool:
        return bool(self.wins + self.losses)


@dataclass(frozen=True, slots=True)
class VersionSums(_OfVersion):
    """The sums of one version's pairings against all the frozen ones."""

    pairings: int
    totals: Totals
    think: list[int]


@dataclass(frozen=True, slots=True)
class Archive:
    frozen: list[EarlierVersion] = field(default_factory=list)
    """Only the differences between their ratings stay true. The field's mean moves on."""
    sums: list[VersionSums] = field(default_factory=list)
    matches: int = 0
    last_round: int = 0
    rated: list[tuple[str, ...]] = field(default_factory=list)
    """The versions that the prior is of, in its order."""

    def renamed(self, names: Mapping[str, str]) -> "Archive":
        return replace(
            self,
            frozen=[replace(each, name=names.get(each.name, each.name)) for each in self.frozen],
            sums=[replace(each, name=names.get(each.name, each.name)) for each in self.sums],
            rated=[(names.get(name, name), digest) for name, digest in self.rated],
        )
