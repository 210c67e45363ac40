"""Starts `sedma` commands from a process that has already imported the large libraries.

Those imports take a second, and the tests run hundreds of commands. Each command is still a process
of its own, which imports the referee afresh and exits as any other would.
"""

import atexit
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

# Not grpc, which must not be loaded before a fork.
_LIBRARIES = """
    asyncio filelock numpy psutil pydantic.main pydantic.plugin._loader pydantic.types rich.progress
    rich.table sqlalchemy.dialects.sqlite structlog typer
"""


class ForkServer:
    """It runs one command at a time, for whoever holds `lock`."""

    def __init__(self):
        self.lock = threading.Lock()
        self._process = None

    def run(self, arguments, cwd, environment, timeout):
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            atexit.register(self._process.communicate)
        with tempfile.TemporaryDirectory() as folder:
            request = [arguments, os.path.abspath(cwd), environment, folder]
            print(json.dumps(request), file=self._process.stdin, flush=True)
            pid = int(self._process.stdout.readline())
            killer = threading.Timer(timeout, os.kill, (pid, signal.SIGKILL))
            killer.start()
            try:
                status = int(self._process.stdout.readline())
            except BaseException:  # The test ran out of time.
                os.kill(pid, signal.SIGKILL)
                self._process = None
                raise
            finally:
                killer.cancel()
            out, err = (Path(folder, stream).read_text("utf-8") for stream in "12")
        return subprocess.CompletedProcess(arguments, status, out, err)


def _serve():
    for name in _LIBRARIES.split():
        importlib.import_module(name)
    while line := sys.stdin.readline():
        if not (pid := os.fork()):
            return _become_command(*json.loads(line))
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


def _become_command(arguments, cwd, environment, folder):
    for number, path in enumerate([os.devnull, f"{folder}/1", f"{folder}/2"]):
        with open(path, "a+b") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    runpy.run_module("sedma_referee.cli", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
