"""How the manual's Python examples do against greedy: python -m tests.benchmarks.strengths NAME"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from unittest.mock import patch

from sedma import Rules
from sedma_referee.training import compare, strategies
from tests.benchmarks.measuring import scratch
from tests.support import ROOT, sedma

_GREEDY_MOVE = "strategies.greedy(deal.view(deal.seat))"


def search(matches, play_out_move=_GREEDY_MOVE):
    """Single deals, which say the most for their time."""
    page = (ROOT / "docs/reference/search.md").read_text("utf-8")
    code = re.search(r"(?s)```python\n(.*?)```", page)[1].replace(_GREEDY_MOVE, play_out_move)
    with patch("sedma.run") as run:
        exec(code, {})
    bot = run.call_args.args[0]
    return compare(bot, strategies.greedy, matches, rules=Rules(target=1), seed="1")._asdict()


def random_search(matches):
    return search(matches, "rng.choice(deal.legal_moves())")


def network(matches):
    with scratch() as folder:
        bot = shutil.copytree(ROOT / "examples/network-bot", folder / "network")
        began = time.perf_counter()
        subprocess.run([sys.executable, bot / "train.py"], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - began
        flags = "--matches", matches, "--seed", 1, "--json"
        played = sedma("match", bot, "greedy", *flags, cwd=folder, timeout=600)
    return {"training_s": seconds} | json.loads(played.stdout)["difference"]


if __name__ == "__main__":
    examples = {each.__name__: each for each in (search, random_search, network)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=examples)
    parser.add_argument("--matches", type=int, default=400)
    options = parser.parse_args()
    result = examples[options.name](options.matches)
    print(", ".join(f"{name} {value:.3f}" for name, value in result.items()))
