"""`make bench`: the speed targets beside their baselines, and then the other benchmarks."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.benchmarks import targets

TABLE = {target.__name__: target for target in targets.ALL}
OTHERS = (
    "scheduling",
    "standings",
    "pages",
    "ladder",
    "many_bots",
    "sandbox_cost",
    "deadline_rush",
    "cluster_cost",
    "kit_search",
    "analysis",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"any of: {' '.join([*TABLE, *OTHERS])}")
    parser.add_argument("--acpc", type=Path, help="a built ACPC dealer that listens on loopback")
    parser.add_argument("--released", required=True, help="the Python that has release 0.1.0")
    parser.add_argument("--rounds", type=int, default=3, help="interleaved runs for each median")
    options = parser.parse_args()
    if unknown := set(options.only).difference(TABLE, OTHERS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    print(f"{'work':<50}{'measured':<32}target")
    for name in options.only or [*TABLE, *OTHERS]:
        if name in OTHERS:
            print(f"\n{name}", flush=True)
            flags = ["--released", options.released] if name == "ladder" else []
            subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *flags], check=True)
            continue
        for what, measured, target, is_met in TABLE[name](options):
            verdict = {True: "met", False: "MISSED", None: ""}[is_met]
            print(f"{what:<50}{measured:<32}{target:<26}{verdict}".rstrip(), flush=True)


main()
