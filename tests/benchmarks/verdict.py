"""The time to a verdict between two close stdio bots: python -m tests.benchmarks.verdict OLD NEW

OLD and NEW are two `sedma` commands. The old one tests on wins, and the new one on game points.
The bots are those of `duplicate_saving`, about 42 Elo or 0.072 game points a deal apart, and the
two tests' bounds are in that ratio.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.measuring import scratch
from tests.support import environment

SOURCE = Path(__file__).with_name("programs") / "greedy.c"
USUAL_ELO, WIDE_ELO, POINTS_PER_ELO = 10, 50, 0.072 / 42


class Verdict(NamedTuple):
    verdict: str
    matches: int
    seconds: float


def time_to_verdict(old, new, seeds, elo):
    """The verdicts of the old command, and of the new. Each command is a list of words."""
    tests = (old, ("--sprt", 0, elo)), (new, ("--sprt-points", 0, elo * POINTS_PER_ELO))
    with scratch() as folder:
        bots = [_build(folder, "greedy"), _build(folder, "wary", "-DWARY")]
        runs = [
            [_match(command, *bots, *test, "--seed", seed) for command, test in tests]
            for seed in range(1, seeds + 1)
        ]
    return tuple(zip(*runs, strict=True))


def median_seconds(verdicts):
    return statistics.median(each.seconds for each in verdicts)


def _build(folder, name, *flags):
    subprocess.run(["cc", "-O2", *flags, "-o", folder / name, SOURCE], check=True)
    return f"{name}=stdio:{shlex.quote(str(folder / name))}"


def _match(command, *arguments):
    words = [*command, "match", *map(str, arguments), "--json"]
    with scratch() as folder:
        began = time.perf_counter()
        done = subprocess.run(words, cwd=folder, env=environment(), capture_output=True, text=True)
        seconds = time.perf_counter() - began
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert not any(line["forfeits"] for line in result["standings"])
    return Verdict(result["sprt"]["verdict"], result["matches"], seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs=2, type=Path, metavar="SEDMA")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--elo", type=float, default=USUAL_ELO, help="the lead under H1")
    options = parser.parse_args()
    commands = ([command.absolute()] for command in options.commands)
    old, new = time_to_verdict(*commands, options.seeds, options.elo)
    for name, verdicts in (("old", old), ("new", new)):
        each = (f"{v.verdict} after {v.matches} matches and {v.seconds:.1f} s" for v in verdicts)
        print(f"{name}: {'; '.join(each)}")
    before, now = median_seconds(old), median_seconds(new)
    print(f"medians: {before:.1f} s and {now:.1f} s, {before / now:.1f} times sooner")


if __name__ == "__main__":
    main()
