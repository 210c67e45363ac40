"""What a tournament was made from. Later releases must read these, so fields are only added."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Origin:
    warnings: tuple[str, ...] = ()
    """These are shown with the standings."""
    roster: dict[str, dict[str, str]] | None = None
    """Entrants' details as they were at the tournament's end, if they have changed since."""

    def to_stored(self) -> dict[str, Any]:
        unset = {each.name for each in fields(self) if getattr(self, each.name) == each.default}
        return {key: value for key, value in asdict(self).items() if key not in unset}


@dataclass(frozen=True, kw_only=True)
class CommandOrigin(Origin):
    """A local command made the tournament, and goes on with it only if none of this has changed."""

    base: str
    """The folder that the bots' paths start from."""
    file: str
    """This is the event file's path, or empty."""
    seeded: bool
    sandbox: dict[str, Any] | None
    """The sandbox's limits, if the bots ran in one."""
    files: dict[str, dict[str, str]]
    """For each bot, the digest of each of its files."""


@dataclass(frozen=True)
class Snapshot:
    folder: str
    """The name of its folder, among those of the league."""
    command: tuple[str, ...]
    is_stdio: bool
    added_at: str


@dataclass(frozen=True, kw_only=True)
class LeagueOrigin(CommandOrigin):
    snapshots: dict[str, Snapshot]
    """The copy of each version, by name. A built-in bot has none."""


@dataclass(frozen=True, kw_only=True)
class RequestOrigin(Origin):
    """A request to a server made the tournament."""

    request: str
    """The request's digest, by which a retry is recognised."""
    asked: str
    """The stored form of the event as it was asked for, before its entrants were known."""
    warnings: tuple[str, ...] = field()  # With no default, it is stored even when empty.
    limits: dict[str, Any] | None = None
    """The sandbox's limits at the start, if there are hosted bots."""
    restored_at: str = ""
    """When a server first opened it from a backup that was made before its end."""


@dataclass(frozen=True, kw_only=True)
class FileOrigin(Origin):
    """The tournament was read from a records file, to be viewed."""

    commitment: str = ""
    secret: str = ""
    kind: str = ""
    """If the file is a copy from a server, this is the kind of the tournament there."""
