"""Finding the server, or the store, that a command is about."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, SedmaError
from .options import DEFAULT_DATA
from .output.terminal import command_line

if TYPE_CHECKING:
    from sedma.client import Client

    from ..operations.local_store import LocalStore

_USERS_MISTAKES = (
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "FAILED_PRECONDITION",
    "UNAUTHENTICATED",
    "PERMISSION_DENIED",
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


def open_source(data: Path | None) -> contextlib.AbstractContextManager[LocalStore | Client]:
    """Open the store in the command's folder, or else connect to the server at SEDMA_ADDRESS."""
    from ..operations.local_store import open_store

    folder = data_folder(data)
    return connect(data) if folder is None else open_store(folder)


@contextlib.contextmanager
def connect(data: Path | None, *, as_entrant: bool = False) -> Iterator[Client]:
    """Connect to the server that runs on the command's folder, or to the one at SEDMA_ADDRESS."""
    from sedma.client import ApiError, Client

    if as_entrant and not os.environ.get("SEDMA_TOKEN"):
        raise InputError("set SEDMA_TOKEN to the token that the organiser gave you")
    folder = data_folder(data)
    has_own_token = as_entrant or bool(os.environ.get("SEDMA_ADDRESS"))
    try:
        client = _local_client(folder, has_own_token, data is not None) if folder else Client()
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
            from ..operations.server_files import SERVER_FILE

            message += "; check SEDMA_TOKEN"
            local = folder or DEFAULT_DATA
            if not as_entrant and (local / SERVER_FILE).is_file():
                message += f", or unset SEDMA_ADDRESS to be the admin of the server on {local}"
        raise (InputError if error.code.name in _USERS_MISTAKES else SedmaError)(message) from None


@contextlib.contextmanager
def open_server_or_store(data: Path | None) -> Iterator[LocalStore | Client]:
    """Prefer a running server to its store, since it also knows why play has stopped."""
    with contextlib.ExitStack() as stack:
        source: LocalStore | Client
        try:
            source = stack.enter_context(connect(data))
        except NoServerError:
            source = stack.enter_context(open_source(data))
        yield source


def connect_as_token_holder(data: Path | None) -> contextlib.AbstractContextManager[Client]:
    """Connect with SEDMA_TOKEN if it is set, even beside the data folder, or else as the admin."""
    return connect(data, as_entrant=bool(os.environ.get("SEDMA_TOKEN")))


def _local_client(data: Path, has_own_token: bool, is_named: bool) -> Client:
    from sedma.client import Client

    from ..operations.server_files import ADMIN_TOKEN_FILE, server_address

    if (address := server_address(data)) is None:
        other = "leave out --data and set" if is_named else "set"
        raise NoServerError(
            f"no server is running on {data}; start one with {command_line(data, 'serve')}, "
            f"or {other} SEDMA_ADDRESS and SEDMA_TOKEN"
        )
    token = None if has_own_token else (data / ADMIN_TOKEN_FILE).read_text(encoding="utf-8-sig")
    return Client(address, token, ca_file="")
