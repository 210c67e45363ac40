"""The machine that plays, for a command and a server alike: its cores, sandbox and cluster."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..arena import Arena, Bot
from ..bots.builds import ensure_built, run_here
from ..bots.program import Program
from ..cluster import ClusterSettings, open_cluster
from ..errors import InputError
from ..events.mode import Mode
from ..events.toml_file import spelling, unknown_key
from ..launch.cores import core_groups, machine_cores
from ..launch.sandbox import Limits, Sandbox

if TYPE_CHECKING:
    from ..cluster.dispatch import Cluster

_CORES_TO_SPARE_ONE = 4


@dataclass(frozen=True)
class Host:
    """These settings change no result. `say` and `warn` each take a line for the user."""

    data: Path
    say: Callable[[str], None]
    warn: Callable[[str], None]
    asked_concurrency: int | None = None
    sandbox: Sandbox | None = None
    cluster: ClusterSettings | None = None
    max_tables: int | None = None

    @cached_property
    def concurrency(self) -> int:
        return choose_concurrency(self.asked_concurrency, self.limits, self.warn)

    @property
    def limits(self) -> Limits | None:
        return self.sandbox.limits if self.sandbox else None

    def build(self, programs: Mapping[str, Program]) -> dict[str, Program]:
        run = self.sandbox.run_build if self.sandbox else run_here
        return {name: ensure_built(program, self.say, run) for name, program in programs.items()}

    def bots(self, programs: Mapping[str, Program]) -> dict[str, Bot]:
        mode = Mode.HOSTED if self.sandbox else Mode.LAUNCHED
        return {name: Bot(name, mode, program) for name, program in programs.items()}

    @contextlib.asynccontextmanager
    async def open(self, *, is_public: bool = False) -> AsyncIterator[tuple[Arena, Cluster | None]]:
        """Open the arena, and the cluster if there is one."""
        async with (
            open_cluster(self.cluster, self.sandbox) as cluster,
            Arena(self.concurrency, sandbox=self.sandbox, is_public=is_public) as arena,
        ):
            yield arena, cluster


def tested_sandbox(limits: Limits, data: Path) -> Sandbox:
    sandbox = Sandbox(limits, hidden=[data])
    sandbox.self_test()
    return sandbox


def sandbox_from(
    is_wanted: bool, limits: Sequence[str] | None, mounts: Sequence[Path] | None, data: Path
) -> Sandbox | None:
    if (limits or mounts) and not is_wanted:
        raise InputError("--limit and --mount are for the sandbox; add --sandbox")
    return tested_sandbox(limits_from(limits, mounts), data) if is_wanted else None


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


def choose_concurrency(
    asked: int | None, limits: Limits | None, warn: Callable[[str], None]
) -> int:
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
