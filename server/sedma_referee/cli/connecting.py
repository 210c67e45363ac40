"""Finding the server, or the store, that a command is about."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

import grpc

from sedma.client import ApiError, Client

from ..errors import InputError, SedmaError
from .options import DEFAULT_DATA
from .terminal import command_line

ADMIN_TOKEN_FILE = "admin.token"
SERVER_LOCK = ".server"
SERVER_FILE = "server.json"
"""Where a running server leaves its address in its data folder."""

_USERS_MISTAKES = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.ALREADY_EXISTS,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
)


class NoServerError(InputError):
    """None is running on the data folder, and no other is named."""


@contextlib.contextmanager
def connect(data: Path, *, as_entrant: bool = False) -> Iterator[Client]:
    """To SEDMA_ADDRESS with SEDMA_TOKEN, or else to the server of this data folder."""
    if as_entrant and not os.environ.get("SEDMA_TOKEN"):
        raise InputError("set SEDMA_TOKEN to the token that the organiser gave you")
    is_remote = bool(os.environ.get("SEDMA_ADDRESS"))
    try:
        # A folder that was named must not be passed over for another server.
        is_named = data != DEFAULT_DATA and (data / ADMIN_TOKEN_FILE).is_file() and not as_entrant
        client = Client() if is_remote and not is_named else _nearby(data, as_entrant or is_remote)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        with client:
            yield client
    except ApiError as error:
        message = str(error)
        if error.reason in ("TOKEN_NOT_VALID", "ROLE_NOT_ALLOWED") and (is_remote or as_entrant):
            message += "; check SEDMA_TOKEN"
            if not as_entrant and (data / SERVER_FILE).is_file():
                message += f", or unset SEDMA_ADDRESS to be the admin of the server on {data}"
        raise (InputError if error.code in _USERS_MISTAKES else SedmaError)(message) from None


def next_command(data: Path, *words: str) -> str:
    """A command for the user to copy, which will find the server that this one found."""
    return command_line(None if data == DEFAULT_DATA else data, *words)


def _nearby(data: Path, has_own_token: bool) -> Client:
    if not _is_served(data):
        raise NoServerError(
            f"no server is running on {data}; start one with sedma serve, "
            "or set SEDMA_ADDRESS and SEDMA_TOKEN"
        )
    address = json.loads((data / SERVER_FILE).read_bytes())["address"]
    token = None if has_own_token else (data / ADMIN_TOKEN_FILE).read_text(encoding="utf-8-sig")
    return Client(address, token, ca_file="")


def _is_served(data: Path) -> bool:
    """A killed server leaves its address behind, where anything may be listening by now."""
    from ..director import locks

    return (data / SERVER_FILE).is_file() and locks.is_held(data, SERVER_LOCK)
