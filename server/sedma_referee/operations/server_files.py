"""The files in a data folder by which a command finds the server that runs on it."""

import json
from pathlib import Path

from ..director.locks import is_held

ADMIN_TOKEN_FILE = "admin.token"
SERVER_LOCK = ".server"
SERVER_FILE = "server.json"


def server_address(data: Path) -> str | None:
    # A killed server leaves its address behind, where anything may be listening by now.
    if (data / SERVER_FILE).is_file() and is_held(data, SERVER_LOCK):
        return str(json.loads((data / SERVER_FILE).read_bytes())["address"])
    return None
