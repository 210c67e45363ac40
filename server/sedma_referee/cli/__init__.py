"""The `sedma` command."""

import gc
import io
import os
import sys

import typer

from ..errors import InputError, SedmaError
from .app import build_app
from .output.terminal import complain


def main() -> None:
    # A command begins with imports, which make many objects and no garbage.
    gc.set_threshold(200_000)
    # Both must be set before gRPC is loaded. Its own log lines are not for users.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would turn the CRLF that ends a row of CSV into CR CR LF.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    sys.exit(_run(sys.argv[1:] or ["--help"]))


def _run(arguments: list[str]) -> int:
    try:
        if any(each.encode(errors="ignore").decode() != each for each in arguments):
            raise InputError("an argument is not valid text in this terminal's encoding")
        app = build_app(*arguments[:1])
        status = app(arguments, prog_name="sedma", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except typer.TyperException as error:
        complain(" ".join(error.format_message().split()))
        return 2
    except SedmaError as error:
        complain(str(error))
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        complain(str(error))
        return 1
