"""Turning what was typed on a command line into rules, clocks and limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from sedma import Clock, Rules

from ..cluster import ClusterSettings
from ..errors import InputError
from ..events.event import STARTUP_MS
from ..events.toml_file import spelling, unknown_key
from ..launch.cores import core_groups, machine_cores
from ..launch.sandbox import Limits
from ..text import parse_duration_ms
from .output.terminal import warn

_CORES_TO_SPARE_ONE = 4


def rules_from(
    base: Rules, players: int | None, target: int | None, turning: str | None, sevens: str | None
) -> Rules:
    try:
        return Rules(
            base.players if players is None else players,
            base.target if target is None else target,
            base.turning if turning is None else spelling(turning),
            base.sevens if sevens is None else spelling(sevens),
        )
    except ValueError as error:
        raise InputError(f"--{error}") from None


def clock_from(
    base: Clock,
    move_time: str | None,
    bank: str | None,
    increment: str | None,
    margin: str | None,
    prefix: str = "--",
) -> Clock:
    """`prefix` begins the names of the flags."""
    clock = replace(
        base,
        move_time_ms=duration_ms(f"{prefix}move-time", move_time, base.move_time_ms),
        bank_ms=duration_ms(f"{prefix}bank", bank, base.bank_ms),
        increment_ms=duration_ms(f"{prefix}increment", increment, base.increment_ms),
        margin_ms=duration_ms(f"{prefix}margin", margin, base.margin_ms),
    )
    if not clock.move_time_ms and not clock.bank_ms:
        raise InputError(f"{prefix}move-time and {prefix}bank are both 0: no bot could move")
    return clock


def startup_from(text: str | None, flag: str = "--startup-time") -> int:
    if startup_ms := duration_ms(flag, text, STARTUP_MS):
        return startup_ms
    raise InputError(f"{flag} must be more than 0")


def duration_ms(flag: str, text: str | None, otherwise: int) -> int:
    try:
        return otherwise if text is None else parse_duration_ms(text)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def limits_from(limits: Sequence[str] | None, mounts: Sequence[Path] | None) -> Limits:
    known, numbers = [field.name for field in fields(Limits) if field.name != "mounts"], {}
    for limit in limits or ():
        key, _, number = limit.partition("=")
        if spelling(key) not in known:
            raise InputError(f"--limit: {unknown_key(spelling(key), known)}")
        try:
            numbers[spelling(key)] = int(number)
        except ValueError:
            raise InputError(f"--limit {key} needs a whole number, as in {key}=256") from None
    return Limits(**numbers, mounts=tuple(map(str, mounts or ())))


def cluster_from(
    address: str | None, ca: Path | None, certificate: Path | None, key: Path | None
) -> ClusterSettings | None:
    if address is not None:
        return ClusterSettings(address, ca, certificate, key)
    if ca or certificate or key:
        raise InputError("--cluster-ca, --cluster-cert and --cluster-key need --cluster")
    return None


def concurrency_from(asked: int | None, limits: Limits | None = None) -> int:
    """`limits` are those of the sandbox, if there is one."""
    cores = len(machine_cores())
    if limits is None:
        if asked is not None and asked > cores:
            warn(
                f"--concurrency {asked} is more than the {cores} cores here, "
                "so bots will wait for a core while their clocks run"
            )
        return asked or cores
    most = len(core_groups(limits.cores))
    if asked is None:
        for_bots = cores - (cores >= _CORES_TO_SPARE_ONE)
        return max(1, for_bots // limits.cores)
    if asked > most:
        warn(
            f"--concurrency {asked} is more than the {cores} cores here allow, since each "
            f"sandboxed bot has {limits.cores} to itself; using --concurrency {most}"
        )
    return min(asked, most)
