"""Text that goes between people and the referee: names, durations, and programs' output."""

import difflib
import ipaddress
import re
import signal
import unicodedata
from collections.abc import Container, Iterable
from datetime import UTC, datetime

from .errors import InputError

MAX_NAME_CHARACTERS = 64
MAX_DURATION_MS = 24 * 3_600_000
_JOINERS = "\u200c\u200d"  # Parts of emoji, and of Persian and Indic words.
_UNIT_MS = {"ms": 1, "s": 1000, "sec": 1000, "m": 60_000, "min": 60_000, "h": 3_600_000}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})\s*([a-z]*)")


def printable(text: str) -> str:
    """`text` on one line, with what a terminal would obey written as escapes."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in _JOINERS else c.encode("unicode_escape").decode() for c in text
    )


def last_line(output: str | bytes) -> str:
    """The last line of a program's output, cut to fit in a message."""
    text = output.decode(errors="replace") if isinstance(output, bytes) else output
    return text.strip().rpartition("\n")[2][:300]


def spelling_of_name(text: str) -> str:
    """Return the one spelling in which names are compared."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def clean_name(text: str) -> str:
    """The name of an entrant or a tournament, in the one spelling in which it is compared."""
    name = spelling_of_name(text)
    if not name:
        raise InputError("a name cannot be empty")
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"the name {name[:20]!r}… is longer than {MAX_NAME_CHARACTERS} characters")
    if printable(name) != name or name.strip(_JOINERS) != name:
        raise InputError(f"the name {name!r} has a control character")
    return name


def name_from(text: str, fallback: str) -> str:
    """A valid name that is made from any text, such as the name of a file."""
    return clean_name(printable(text)[:MAX_NAME_CHARACTERS].strip() or fallback)


def unused_name(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name[: MAX_NAME_CHARACTERS - len(str(number)) - 1]}-{number}"
    return candidate


def slug(text: str, fallback: str, longest: int = 40) -> str:
    """A form of `text` that is safe in a path, an address and a command line."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:longest].rstrip("-") or fallback


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A clause that offers the nearest of `known`, or nothing if none is near."""
    near = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"; did you mean {near[0]!r}?" if near else ""


def parse_duration_ms(text: str) -> int:
    """Read a duration such as `200ms`, `1.5 s` or `2m`. Only zero may go without a unit."""
    found = _DURATION.fullmatch(text.strip().lower())
    if found and not found[2] and float(found[1]) == 0:
        return 0
    if not found or found[2] not in _UNIT_MS:
        raise InputError(
            f"{text!r} is not a duration: write a number and a unit, as in 200ms or 5s"
        )
    exact = float(found[1]) * _UNIT_MS[found[2]]
    if abs(exact - round(exact)) > 1e-6 or exact > MAX_DURATION_MS:
        raise InputError(f"{text!r} must be a whole number of milliseconds, and at most 24h")
    return round(exact)


def format_bytes(size: float) -> str:
    for unit in ("B", "KB", "MB"):
        if size < 999.5:
            return f"{size:.0f} {unit}"
        size /= 1024
    return f"{size:,.1f} GB"


def format_duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else "1 s"
    if seconds < 120:
        return f"{seconds:.3g} s"
    minutes = round(seconds / 60)
    if minutes < 120:
        return f"{minutes} min"
    return f"{minutes / 60:.1f} h" if minutes < 48 * 60 else f"{minutes / 1440:.1f} days"


def timestamp(moment: datetime | None = None) -> str:
    """A moment in UTC, or else the present one, in RFC 3339. Such texts sort as their times do."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def format_timestamp(time: str) -> str:
    """Write a `timestamp` for people to read, to the minute."""
    return time and f"{time[:16].replace('T', ' ')} UTC"


def is_loopback_address(host: str) -> bool:
    """Only a numeric address counts, since a name could come to mean another machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def count(number: int, thing: str, plural: str = "") -> str:
    return f"{number:,} {thing if number == 1 else plural or thing + 's'}"


def describe_status(status: int) -> str:
    """How a process ended, as a clause. A negative status is a signal."""
    if status == 0xC0000135:
        return "could not load a DLL that it needs (Windows status 0xC0000135)"
    if status >> 28 == 0xC:
        return f"crashed with Windows status 0x{status:X}"
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"
