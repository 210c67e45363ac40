"""Turning the text of flags into addresses, rules, clocks and the other parts of an event."""

import math
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from sedma import Clock, Rules

from ..errors import InputError
from ..events.event import MAX_MATCHES, STARTUP_MS
from ..events.toml_file import spelling
from ..formats import Stage
from ..ratings import AnySprt, PointsSprt, Sprt
from ..text import is_loopback_address, parse_duration_ms

if TYPE_CHECKING:
    from ..check.recorded_play import RecordedPlay


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, flag: str, text: str, may_be_public: bool) -> Self:
        host, _, port = text.strip().rpartition(":")
        if not (host and re.fullmatch("[0-9]{1,5}", port) and int(port) <= 65535):
            usual = f"127.0.0.1:{7771 if flag == '--web' else 7770}"
            raise InputError(f"{flag} must be HOST:PORT, as in {usual}, not {text!r}")
        address = cls(host.strip("[]"), int(port))
        if not (may_be_public or address.is_loopback):
            raise InputError(
                f"{flag} {text} would let other machines in, and they would send tokens and get "
                "cards unencrypted. Add --tls-cert and --tls-key, or else --insecure"
            )
        return address

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def exact(self) -> Self:
        """Replace localhost, for which gRPC binds either loopback and misses a port in use."""
        return replace(self, host="127.0.0.1") if self.host.lower() == "localhost" else self

    @property
    def is_loopback(self) -> bool:
        return is_loopback_address(self.exact.host)


def public_url_from(text: str) -> str:
    """Spell the URL as a browser does in the Origin header."""
    pattern = r"(https?)://([a-z0-9._-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?/?"
    found = re.fullmatch(pattern, text.strip().lower())
    if not found or int(found[3] or 0) > 65535:
        raise InputError(
            "--public-url must be http:// or https://, a host in ASCII and perhaps a port, with "
            f"no path, as in https://sedma.example.org, not {text!r}"
        )
    scheme, host, port = found.groups()
    is_usual = not port or int(port) == {"http": 80, "https": 443}[scheme]
    return f"{scheme}://{host}" if is_usual else f"{scheme}://{host}:{int(port)}"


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
    """Change `base` by the flags that were given. Their names begin with `prefix`."""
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


def stages_from(matches: int) -> tuple[Stage]:
    if matches % 2 or not 2 <= matches <= MAX_MATCHES:
        raise InputError(
            f"--matches counts both legs, so it must be even, from 2 to {MAX_MATCHES:,}, "
            f"not {matches}"
        )
    return (Stage("round_robin", matches),)


def sprt_from(
    base: AnySprt | None,
    elos: tuple[float, float] | None,
    points: tuple[float, float] | None,
    alpha: float | None,
    beta: float | None,
) -> AnySprt | None:
    if elos and points:
        raise InputError("a match has one test, so choose one of --sprt and --sprt-points")
    risks = {"alpha": base.alpha, "beta": base.beta} if base else {}
    risks |= {key: value for key, value in (("alpha", alpha), ("beta", beta)) if value is not None}
    if risks and not (base or elos or points):
        raise InputError("--alpha and --beta are for a test; add --sprt or --sprt-points")
    try:
        if elos:
            return Sprt(*elos, **risks)
        if points:
            return PointsSprt(*points, **risks)
        return base and type(base)(*base.leads, **risks)
    except ValueError as error:
        raise InputError(str(error)) from None


def startup_from(text: str | None, flag: str = "--startup-time", base: int = STARTUP_MS) -> int:
    if startup_ms := duration_ms(flag, text, base):
        return startup_ms
    raise InputError(f"{flag} must be more than 0")


def startup_seconds(text: str | None, no_clock: bool) -> float:
    return math.inf if no_clock else startup_from(text) / 1000


def with_clock_flags(
    play: "RecordedPlay", move_time: str | None, bank: str | None, no_clock: bool
) -> "RecordedPlay":
    """Keep the recorded clock, unless a flag changes it."""
    if move_time is None and bank is None and not no_clock:
        return play
    clock = clock_from(Clock() if play.clock.unlimited else play.clock, move_time, bank, None, None)
    return replace(play, clock=replace(clock, unlimited=no_clock))


def duration_ms(flag: str, text: str | None, otherwise: int) -> int:
    try:
        return otherwise if text is None else parse_duration_ms(text)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None
