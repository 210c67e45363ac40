"""What the audit log says of an operation. The dispatcher logs all that are not known to only read.

An entry is made from the request's fields, by their names, so a new operation needs no code here.
"""

import re
from collections.abc import Mapping, Sized
from typing import Any

from google.protobuf.message import Message

from sedma.v1 import entrants_pb2 as pb

from ..store import Connection, Database, accounts, audit_log
from ..text import spelling_of_name
from .access import Caller, Role
from .paging import page_size, page_start

_READING = ("Get", "List", "Watch", "Stream", "Read", "Download", "DryRun", "Preview")
_ENTRANT_FIELDS = ("entrant", "name", "new_name", "names")
# Any other text might be a token, a seed or a private note.
_TEXT_FIELDS = ("pairing", "reason", "time", "group", "expires_at", "organiser")
_LONGEST_TEXT = 500


def is_change(operation: str, request: object) -> bool:
    return not (operation.startswith(_READING) or getattr(request, "dry_run", False))


def record_call(
    connection: Connection, caller: Caller, operation: str, request: object, reply: object
) -> None:
    """Log a call that has succeeded. A request that was a stream has no fields to log."""
    given = request.ListFields() if isinstance(request, Message) else []
    fields = {field.name: value for field, value in given}
    # The request may have left the tournament out, or called it by its name.
    if id_ := getattr(getattr(reply, "tournament", None), "id", ""):
        fields["tournament"] = id_
    if upload := getattr(reply, "submission", None):
        fields["version"] = upload.version
        if caller.role is Role.ADMIN:
            fields["entrant"] = upload.entrant
    record(connection, caller, operation, fields)


def record(
    connection: Connection, caller: Caller | None, operation: str, fields: Mapping[str, Any]
) -> None:
    """Log a change, once for each entrant that it names. A local command has no caller."""
    tournament = str(fields.get("tournament") or fields.get("id") or "")
    given = (fields[key] for key in _ENTRANT_FIELDS if key in fields)
    names = [name for each in given for name in ([each] if isinstance(each, str) else each)]
    known = accounts.by_folded_name(connection) if names and caller else {}
    found = (known.get(spelling_of_name(name).casefold()) for name in names)
    entrants: list[int | None] = list(dict.fromkeys(each.seq for each in found if each))
    details = [text for key, value in fields.items() if (text := _detail(key, value))]
    if tournament and names and not entrants:
        # It is a bot of that tournament alone. Elsewhere, such a name has just been erased.
        details.insert(0, f"bot: {names[0]}")
    for entrant in entrants or [None]:
        audit_log.add(
            connection,
            role=_role(caller),
            by_organiser=caller.organiser if caller else "",
            by_entrant=caller.name if caller else "",
            operation=operation,
            tournament=tournament,
            entrant=entrant,
            details="; ".join(details),
        )


def read_page(database: Database, request: pb.ListAuditLogRequest) -> pb.ListAuditLogResponse:
    size = page_size(request)
    with database.reading() as connection:
        rows = audit_log.latest(connection, page_start(request.page_token), size + 1)
    fields = pb.AuditEntry.DESCRIPTOR.fields_by_name
    return pb.ListAuditLogResponse(
        entries=[
            pb.AuditEntry(**{key: getattr(row, key) for key in fields}) for row in rows[:size]
        ],
        next_page_token=str(rows[size - 1].seq) if len(rows) > size else "",
    )


def actor_text(entry: pb.AuditEntry) -> str:
    unnamed = {"local": "a local command", "entrant": "an erased entrant"}
    return f"{entry.actor} ({entry.role})" if entry.actor else unnamed.get(entry.role, entry.role)


def action_text(entry: pb.AuditEntry) -> str:
    return re.sub(r"\B[A-Z]", r" \g<0>", entry.operation).lower()


def _role(caller: Caller | None) -> str:
    if caller is None:
        return "local"
    if caller.role is Role.ADMIN:
        return "organiser" if caller.organiser else "admin"
    return "entrant" if caller.name else "visitor"


def _detail(key: str, value: object) -> str:
    label = key.replace("_", " ")
    if isinstance(value, bool):
        return label * value
    if isinstance(value, int | float) and key != "seed":
        return f"{label}: {value}"
    if key in _TEXT_FIELDS:
        return f"{label}: {str(value)[:_LONGEST_TEXT]}"
    return f"{label}: {len(value)}" if key == "entrants" and isinstance(value, Sized) else ""
