"""Plays events on a server through faults drawn from a seed, and checks that nobody paid for them.

Honest hosted and remote bots play beside rivals that take all they can, while the server and its
workers are killed, the server stalls, links break and disks fill. It needs Linux and the sandbox.
Each fault waits for its share of the turns, so that they are spread over the whole run.
The seed fixes the faults, their order and the decks, but not the turn that each fault meets.
"""

import argparse
import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.fault_campaign import campaign, disks
from tests.support import ROOT, environment

_REPORTING_S = 120


def parse_options():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.fault_campaign", None, __doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--turns", type=int, default=1_000_000, help="the least that honest bots must play")
    add("--faults", type=int, default=200)
    add("--move-ms", type=int, default=200, help="for a hosted bot that needs 60, with no bank")
    add("--minutes", type=float, default=30, help="after which the campaign gives up, and fails")
    add("--folder", type=Path, help="a new folder for the store and the logs, which is kept")
    add("--python", default=sys.executable, help="the interpreter of the installation to test")
    add("--in-namespaces", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def run_in_namespaces(options):
    """The kernel removes a namespace's mounts and processes, however the campaign ends."""
    folder = (options.folder or Path(tempfile.mkdtemp(prefix="sedma-campaign-"))).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        sys.exit(f"{folder} is not empty; name a new folder")
    unshare = ["unshare", "--mount", "--pid", "--mount-proc", "--kill-child"]
    if os.getuid():
        unshare += ["--map-current-user", "--keep-caps"]
    inner = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all", sys.executable, "-m", __package__]
    inner += [*sys.argv[1:], "--folder", str(folder), "--in-namespaces"]
    # The shell stays as the first process, which must reap the orphans of a killed server.
    script = " && ".join(map(shlex.join, [*disks.mount_commands(folder), inner])) + "; exit $?"
    command = ["setpriv", "--pdeathsig=KILL", *unshare, "sh", "-c", script]
    with tempfile.TemporaryDirectory(prefix="sedma-") as temporary:
        os.chmod(temporary, 0o755)
        process = subprocess.Popen(command, cwd=ROOT, env=environment(TMPDIR=temporary))
        with contextlib.suppress(subprocess.TimeoutExpired):
            try:
                process.wait(60 * options.minutes + _REPORTING_S)
            except KeyboardInterrupt:
                process.wait(_REPORTING_S)
        process.kill()
        return int(process.wait() != 0)


options = parse_options()
if options.in_namespaces:
    # Threads that still wait for a server must not hold up the exit.
    os._exit(campaign.run(options))
sys.exit(run_in_namespaces(options))
