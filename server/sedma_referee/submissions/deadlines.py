"""When uploads end. Times are kept as `text.timestamp` writes them, which sorts as text."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from ..errors import ConflictError, InputError
from ..store import Connection, submissions
from ..store.submissions import EVERYONE
from ..text import format_timestamp, timestamp

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[Tt ](\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(.*)")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", re.IGNORECASE)
_EXAMPLES = "2027-03-01T18:00+01:00, 2027-03-01T17:00Z or '2027-03-01 18:00 Europe/Prague'"


def parse_deadline(text: str) -> str | None:
    """Return the time as it is stored, or None for no deadline."""
    text = " ".join(text[:100].split())
    if text.lower() in ("now", "none"):
        return timestamp() if text.lower() == "now" else None
    try:
        if not (found := _TIME.fullmatch(text)):
            raise ValueError
        day, time, zone = found.groups()
        local = datetime.fromisoformat(f"{day}T{'0' * (time[1] == ':')}{time}")
        moment = _in_zone(local, zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a time; write now, none, {_EXAMPLES}") from None
    return timestamp(moment)


def _in_zone(local: datetime, zone: str) -> datetime:
    if not zone:
        raise InputError(f"a deadline needs its time zone, as in {_EXAMPLES}")
    if zone.upper() in ("Z", "UTC", "GMT"):
        return local.replace(tzinfo=UTC)
    if offset := _OFFSET.fullmatch(zone):
        sign, hours, minutes = offset.groups("00")
        return datetime.fromisoformat(f"{local.isoformat()}{sign}{hours:0>2}:{minutes}")
    try:
        # Abbreviations stand for several zones, or ignore summer time.
        moment = local.replace(tzinfo=ZoneInfo(zone if "/" in zone else "/"))
    except (KeyError, ValueError, OSError):
        raise InputError(f"{zone!r} is not a time zone; write one as in {_EXAMPLES}") from None
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise InputError(f"the clocks change at that hour in {zone}; give an offset such as +01:00")
    return moment


def set_deadline(connection: Connection, entrant: str, time: str | None) -> None:
    if entrant != EVERYONE and time is not None:
        usual = submissions.all_deadlines(connection).get(EVERYONE)
        if usual is None:
            raise ConflictError("there is no deadline to extend; set one for everyone first")
        if time < usual:
            raise InputError(
                f"an extension must end after everyone's deadline, {format_timestamp(usual)}"
            )
    submissions.set_deadline(connection, entrant, time)


def missed(deadlines: Mapping[str, str], entrant: str, time: str) -> str:
    """Return a refusal if the entrant's deadline has passed at `time`, or else nothing."""
    if EVERYONE not in deadlines:
        return ""
    end = max(deadlines[EVERYONE], deadlines.get(entrant, ""))
    return f"the deadline passed at {format_timestamp(end)}" if time >= end else ""


def open_extensions(deadlines: Mapping[str, str], time: str) -> dict[str, str]:
    """The end of each extension that still gives its entrant more time than the others have."""
    if EVERYONE not in deadlines:
        return {}
    return {name: end for name, end in deadlines.items() if end > max(time, deadlines[EVERYONE])}


def require_open(connection: Connection, entrant: str, time: str) -> None:
    if reason := missed(submissions.all_deadlines(connection), entrant, time):
        raise ConflictError(reason)
