"""Dask clusters on loopback, started as the manual starts them, and events to play on them."""

import contextlib
import itertools
import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import psutil

from sedma import Clock, Rules
from sedma_referee.arena import Bot, Job
from sedma_referee.bots.arguments import parse_bots
from sedma_referee.events.mode import Mode
from sedma_referee.rules import secret_from_seed
from tests.support import (
    PATIENCE_S,
    SEDMA,
    background,
    json_lines,
    make_certificate,
    sedma,
    wait_until,
)

DASK = [sys.executable, "-P", "-m", "dask"]
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SHELL_LOOP = ["sh", "-c", 'while true; do setpriv --pdeathsig=KILL "$@"; sleep 1; done', "sh"]
SEED = "cluster"


class Gate:
    """Holds up the bot `gated.py` in the middle of its first match."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def close(self):
        (self.folder / "closed").touch()

    def open(self):
        (self.folder / "closed").unlink()

    def bots(self):
        """The process ids of those that have come to the gate and still live."""
        return {pid for pid in (int(path.stem) for path in self._marks()) if is_alive(pid)}

    def working_folders(self):
        return {path.readlink() for path in self._marks()}

    def _marks(self):
        return [path for path in self.folder.iterdir() if path.suffix == ".pid"]

    def wait_for(self, ancestor):
        """Until a bot below `ancestor` waits. Returns all the processes below it."""
        wait_until(lambda: self.bots() & {each.pid for each in descendants(ancestor)})
        return descendants(ancestor)


class Dask(contextlib.ExitStack):
    """`dask scheduler`, as a context. Each worker has a working folder of its own."""

    def __init__(self, folder, *, tls=False, **variables):
        super().__init__()
        self.folder, self.gate = folder, Gate(folder / "gate")
        self.address, self._port, self._variables = "", 0, variables
        self._tls, self._client_tls, self._numbers = [], [], itertools.count(1)
        if tls:
            cert, key = make_certificate(folder)
            self._tls = ["--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key]
            self._client_tls = tls_flags(cert, cert, key)

    def __enter__(self):
        self.start_scheduler()
        return super().__enter__()

    @property
    def flags(self):
        return ["--cluster", self.address, *self._client_tls]

    def start_scheduler(self):
        """Started again, it has the same port."""
        arguments = ["scheduler", "--port", self._port]
        self.scheduler, found = self._start(arguments, r"Scheduler at: +(\S+:(\d+))", {})
        self.address, self._port = found.groups()

    def add_worker(self, *flags, threads=1, nanny=False, preload="", loop=False, **variables):
        """With `loop`, it is started again whenever it ends, as the manual advises."""
        arguments = ["worker", self.address, "--nthreads", threads, "--local-directory", "."]
        arguments += [*flags, "--nanny" if nanny else "--no-nanny"]
        arguments += ["--preload", preload] * bool(preload)
        return self._start(arguments, "Registered to", variables, SHELL_LOOP * loop)[0]

    def set_worker_ttl(self, seconds):
        """The scheduler goes on looking for silent workers as often as it did at its start."""
        from distributed import Client

        with Client(self.address, timeout=PATIENCE_S, set_as_default=False) as client:
            client.run_on_scheduler(
                lambda dask_scheduler: setattr(dask_scheduler, "worker_ttl", seconds)
            )

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("dask-*/log"))

    def _start(self, arguments, ready, variables, prefix=()):
        home = self.folder / f"dask-{next(self._numbers)}"
        home.mkdir()
        variables = {"GATE": self.gate.folder, **self._variables, **variables}
        variables["DASK_TEMPORARY_DIRECTORY"] = home
        command = [*prefix, *DASK, *arguments, *ON_LOOPBACK, *self._tls]
        process = self.enter_context(background(command, cwd=home, log=home / "log", **variables))
        wait_until(lambda: re.search(ready, (home / "log").read_text()) or process.poll())
        assert process.poll() is None, (home / "log").read_text()
        return process, re.search(ready, (home / "log").read_text())


def tls_flags(ca, cert, key):
    return ["--cluster-ca", ca, "--cluster-cert", cert, "--cluster-key", key]


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def wait_until_gone(processes):
    wait_until(lambda: not any(is_alive(each.pid) for each in processes))


def bot_folder(folder, manifest='run = "python bot.py"\n', prelude=""):
    folder.mkdir(parents=True)
    (folder / "bot.toml").write_text(manifest)
    (folder / "bot.py").write_text(prelude + Path(__file__).with_name("gated.py").read_text())
    return folder


def write_event(folder, bots=("gated", "greedy"), matches=8, more=""):
    """The clock is long enough for a bot to wait at the gate."""
    folder.mkdir(exist_ok=True)
    if "gated" in bots:
        bot_folder(folder / "gated")
    text = f'name = "cup"\nformat = "round_robin"\nmatches = {matches}\nseed = "{SEED}"\n{more}'
    text += '[rules]\nplayers = 2\ntarget = 1\n[clock]\nmove_time = "200s"\n'
    for number, bot in enumerate(bots):
        text += f'[[bots]]\nname = "bot{number}"\nrun = {json.dumps(bot)}\n'
    (folder / "cup.toml").write_text(text)
    return folder


def run(event, *flags, **options):
    return sedma("run", "cup.toml", "--records", "records.jsonl", *flags, cwd=event, **options)


def run_in_background(event, *flags, **variables):
    command = [*SEDMA, "run", "cup.toml", "--records", "records.jsonl", *flags]
    return background(command, cwd=event, log=event / "log", **variables)


def records(event):
    """Without what no two runs share: the times."""
    found = json_lines((event / "records.jsonl").read_text())
    for record in found:
        del record["started_at"], record["ended_at"]
        for deal in record["deals"]:
            del deal["think_us"]
        for fault in record["faults"]:
            del fault["used_ms"]
    return found


def records_on_one_machine(event, *flags):
    run(event, "--data", "alone", *flags)
    found = records(event)
    (event / "records.jsonl").unlink()
    shutil.rmtree(event / "alone")
    return found


def stored_matches(event):
    return len(sedma("export", cwd=event).stdout.splitlines())


def house_job(logs, labels, **changes):
    programs = parse_bots(["random", "greedy"], logs)
    lineup = tuple(Bot(name, Mode.LAUNCHED, program) for name, program in programs.items())
    rules, clock, secret = Rules(2, 1), Clock(move_time_ms=200_000), secret_from_seed(SEED)
    job = Job("cup", "p", "p", lineup, range(labels), True, rules, clock, secret, logs)
    return replace(job, **changes)
