"""`sedma practice`: a bot here against a built-in on the server."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from sedma import Clock, Rules
from sedma.base_client import SERVER_GONE
from sedma.client import ApiError, Client
from sedma.v1.tournaments_pb2 import Tournament

from ..bots.arguments import parse_bot
from ..bots.builds import ensure_built
from ..bots.program import Program
from ..errors import SedmaError
from .connection import connect, data_folder
from .output import tables
from .output.progress import progress_display
from .output.terminal import as_json, command_line, say, show, show_json

_POLL_S = 0.25
_PATIENCE_S = 60


def practise(
    data: Path | None,
    bot: str,
    against: str,
    matches: int,
    rules: Rules,
    clock: Clock,
    is_json: bool,
) -> None:
    program = parse_bot(bot, Path.cwd())[1]
    # Otherwise the bot would outlive this command, and go on reconnecting.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with connect(data, as_entrant=True) as client:
        program = ensure_built(program, say)
        id_ = client.practice(against, matches, rules=rules, clock=clock).id
        try:
            with _running(program, client.address, data_folder(data) is None) as process:
                _follow(client, id_, process, program)
        except BaseException:
            with contextlib.suppress(ApiError):
                client.cancel(id_)
            raise
        response = client.standings(id_)
        telling = next(client.records(id_, forfeits_only=True), None) or next(client.records(id_))
    if is_json:
        show_json(as_json(response))
        return
    tables.show_standings(response)
    for fault in telling.faults:
        show(f"The first forfeit: {fault.explanation}")
    show(f"To see a match: {command_line(data, 'replay', telling.id)}")
    show(f"For all the records: {command_line(data, 'export', id_)}")


def _follow(client: Client, id_: str, process: subprocess.Popen[bytes], program: Program) -> None:
    with progress_display() as update:
        while (now := _look(client, id_)).state == "running":
            if process.poll() is not None:
                raise SedmaError(
                    f"the bot ({shlex.join(program.command)}) exited with status "
                    f"{process.returncode} before the practice was over"
                )
            update(now.matches, now.expected_matches, tables.progress(now))
            time.sleep(_POLL_S)
    if now.state != "finished":
        raise SedmaError(
            f"{id_} was {now.state}, after {tables.progress(now)}: by the organiser, "
            "by a later practice with the same token, or for taking too long"
        )


def _look(client: Client, id_: str) -> Tournament:
    """A server that restarts goes on with the practice, and the bot comes back by itself."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            return client.tournament(id_)
        except ApiError as error:
            if error.code not in SERVER_GONE or time.monotonic() > deadline:
                raise
        time.sleep(_POLL_S)


@contextlib.contextmanager
def _running(program: Program, address: str, is_remote: bool) -> Iterator[subprocess.Popen[bytes]]:
    """The bot, as a remote one that writes to this terminal."""
    variables = {"SEDMA_ADDRESS": address, "SEDMA_TOURNAMENT": "practice"}
    if ca_file := os.environ.get("SEDMA_CA_FILE"):
        variables["SEDMA_CA_FILE"] = os.path.abspath(ca_file) if is_remote else ""
    process = subprocess.Popen(
        program.command,
        cwd=program.folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
    )
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()
