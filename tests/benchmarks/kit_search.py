"""Each kit's speed in random play-outs, and the strength of its search example.

    python -m tests.benchmarks.kit_search [--matches N] [KIT ...]

With SEDMA_KIT_PROJECTS=FOLDER, it keeps the built projects there for the next run.
"""

import argparse
import os
import subprocess
from pathlib import Path

from tests.benchmarks.measuring import children_cpu_s, scratch
from tests.kit.projects import Projects, missing_tools
from tests.kit.rules_kits import KITS
from tests.support import ROOT, sedma

LEAST_CPU_S = 1.0


def play_outs(command, deals):
    """Returns the number of moves, and the processor time of the whole program."""
    before_s = children_cpu_s()
    moves = subprocess.check_output(command, cwd=ROOT, input=f"speed {deals}\n", text=True)
    return int(moves), children_cpu_s() - before_s


def moves_a_second(command):
    """Shuffling and dealing are in the time. Starting the program is not."""
    _, start_s = play_outs(command, deals := 1000)
    while True:
        moves, cpu_s = play_outs(command, deals := deals * 4)
        if cpu_s - start_s >= LEAST_CPU_S:
            return moves * (1 - 1000 / deals) / (cpu_s - start_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kits", nargs="*", help=f"any of: {' '.join(KITS)}")
    parser.add_argument("--matches", type=int, default=200, help="with each opponent; 0 for none")
    options = parser.parse_args()
    with scratch() as folder:
        projects = Projects(Path(os.environ.get("SEDMA_KIT_PROJECTS", folder)).absolute(), folder)
        for name in options.kits or KITS:
            if missing := missing_tools(name):
                print(f"{name} needs {', '.join(missing)}")
                continue
            project, work = projects.built(name), folder / f"{name}-work"
            work.mkdir()
            speed = moves_a_second(KITS[name].rules_program(project, work))
            print(f"{name}: {speed / 1e6:.1f} million moves a second", flush=True)
            if not options.matches:
                continue
            bot = f"{name}={KITS[name].search_bot(name, project, work)}"
            flags = ["--matches", options.matches, "--seed", "search", "--move-time", "20s"]
            for opponent in ("random", "greedy"):
                done = sedma("match", bot, opponent, *flags, cwd=work, timeout=3600)
                print(done.stdout, flush=True)


if __name__ == "__main__":
    main()
