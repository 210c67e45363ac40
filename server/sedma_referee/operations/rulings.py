"""Who may steer a tournament or rule on it. A server and a command on a store both come here."""

from __future__ import annotations

from collections.abc import Callable

from ..director.rulings import disqualify, void
from ..errors import ConflictError, RoleError
from ..store import Connection, tournaments
from ..store.tournaments import Kind, State
from .access import Caller, Role

__all__ = ["ServedError", "apply_ruling", "disqualify", "require_right_place", "void"]


class ServedError(ConflictError):
    """The tournament is a server's, and the server must hear of a ruling on it."""


def require_right_place(id_: str, kind: str, *, on_server: bool) -> None:
    """A server rules on the tournaments that it plays, and a command on all others."""
    is_served = kind in (Kind.SERVED, Kind.PRACTICE)
    if is_served and not on_server:
        raise ServedError(f"{id_} is a server's")
    if on_server and not is_served:
        raise ConflictError(
            f"{id_} is played by `sedma {kind}`, not by the server; "
            "to rule on it, use `sedma void` or `sedma disqualify`"
        )


def apply_ruling(
    connection: Connection,
    caller: Caller,
    tournament: str,
    ruling: Callable[..., None],
    *details: str,
    on_server: bool,
) -> str:
    """Call `ruling` with the tournament's id and `details`, and return that id.

    A refusal may come after a change, so the caller must let it undo the transaction.
    """
    row = tournaments.get(connection, tournament, caller.seen_by)
    if caller.role is not Role.ADMIN and row.owner != caller.name:
        raise RoleError("an entrant may cancel only its own practice")
    require_right_place(row.id, row.kind, on_server=on_server)
    ruling(connection, row.id, *details)
    if row.kind == Kind.DEMO and row.state != State.RUNNING:
        is_reopened = row.has_ended and not tournaments.get(connection, row.id).has_ended
        if is_reopened or ruling is void:
            raise ConflictError(f"{row.id} is a demo and cannot be resumed; try sedma run")
    return row.id
