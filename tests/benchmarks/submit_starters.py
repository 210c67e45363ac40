"""Submit every starter project to a real server, and play them against each other.

    python -m tests.benchmarks.submit_starters [--search] [LANGUAGE ...]

It needs each language's toolchain, and a network for the `vendor` commands.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic

from sedma_referee.bots.starters import LANGUAGES, new_project
from tests.support import Server, sedma

EVENT = """
name = "Starters"
submissions = "all"
matches = 2
[[bots]]
run = "greedy"
"""


def mounts():
    """The folders of the toolchains that are not under /usr."""
    homes = [Path(path).resolve().parents[1] for path in map(shutil.which, ("node", "go")) if path]
    if shutil.which("rustc"):
        homes.append(
            Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
        )
    return [word for home in homes if home.parts[1] != "usr" for word in ("--mount", home)]


def submit(server, language, search):
    folder = server.folder / language
    new_project(language, folder, search=search)
    token = server.admin.add_entrant(language).token
    sedma("submit", folder, "--no-wait", cwd=folder, timeout=1800, **server.variables(token))
    began = monotonic()
    version = server.admin.wait_for_check(1, language)
    print(
        f"{language:10} {version.state:6} {version.files:6,} files "
        f"{version.archive_bytes / 2**20:5.1f} MB, checked after {monotonic() - began:.0f} s",
        flush=True,
    )
    assert version.state == "passed", version.report + server.log


def main(languages, search):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), *mounts()) as server:
        for language in languages:
            submit(server, language, search)
        *_, ended = server.admin.watch(server.admin.create_tournament(EVENT, start=True).id)
        print(sedma("standings", cwd=folder).stdout)
        forfeits = list(server.admin.records(ended.id, forfeits_only=True))
        assert ended.state == "finished"
        assert not forfeits, forfeits[0].faults


if __name__ == "__main__":
    main([word for word in sys.argv[1:] if word != "--search"] or LANGUAGES, "--search" in sys.argv)
