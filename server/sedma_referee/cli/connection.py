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
from .output.terminal import command_line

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
    """No server is running on the data folder that the command is about."""


def data_folder(data: Path | None) -> Path | None:
    """Return the folder that a command is about, or None for the server at SEDMA_ADDRESS.

    `data` is the value of --data, which nothing in the environment overrides.
    """
    if data is not None:
        return data
    return None if os.environ.get("SEDMA_ADDRESS") else DEFAULT_DATA


@contextlib.contextmanager
def connect(data: Path | None, *, as_entrant: bool = False) -> Iterator[Client]:
    """Connect to the server that runs on the command's folder, or to the one at SEDMA_ADDRESS."""
    if as_entrant and not os.environ.get("SEDMA_TOKEN"):
        raise InputError("set SEDMA_TOKEN to the token that the organiser gave you")
    folder = data_folder(data)
    has_own_token = as_entrant or bool(os.environ.get("SEDMA_ADDRESS"))
    try:
        client = Client() if folder is None else _nearby(folder, has_own_token, data is not None)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        with client:
            yield client
    except ApiError as error:
        message = str(error)
        if error.reason in ("TOKEN_NOT_VALID", "ROLE_NOT_ALLOWED") and has_own_token:
            message += "; check SEDMA_TOKEN"
            nearby = folder or DEFAULT_DATA
            if not as_entrant and (nearby / SERVER_FILE).is_file():
                message += f", or unset SEDMA_ADDRESS to be the admin of the server on {nearby}"
        raise (InputError if error.code in _USERS_MISTAKES else SedmaError)(message) from None


def _nearby(data: Path, has_own_token: bool, is_named: bool) -> Client:
    if not _is_served(data):
        other = "leave out --data and set" if is_named else "set"
        raise NoServerError(
            f"no server is running on {data}; start one with {command_line(data, 'serve')}, "
            f"or {other} SEDMA_ADDRESS and SEDMA_TOKEN"
        )
    address = json.loads((data / SERVER_FILE).read_bytes())["address"]
    token = None if has_own_token else (data / ADMIN_TOKEN_FILE).read_text(encoding="utf-8-sig")
    return Client(address, token, ca_file="")


def _is_served(data: Path) -> bool:
    """A killed server leaves its address behind, where anything may be listening by now."""
    from ..director import locks

    return (data / SERVER_FILE).is_file() and locks.is_held(data, SERVER_LOCK)
