"""Measures one built-in bot against another: python -m tests.house.strength expert greedy"""

import argparse
import statistics
import time
from importlib import import_module

from sedma import Rules
from sedma_referee.house import NAMES
from sedma_referee.ratings import elo_difference
from sedma_referee.training import LocalMatch


def duplicate_pairs(first, second, rules, pairs):
    """How many pairs `first` won no leg of, one leg of, and both."""
    counts = [0, 0, 0]
    for label in map(str, range(pairs)):
        as_side_0 = LocalMatch(rules, seed="strength", label=label).play_out(first, second) == 0
        as_side_1 = LocalMatch(rules, seed="strength", label=label).play_out(second, first) == 1
        counts[as_side_0 + as_side_1] += 1
    return counts


def share_won(counts):
    return (counts[1] / 2 + counts[2]) / sum(counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs=2, choices=NAMES)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--target", type=int, default=10)
    parser.add_argument("--turning", default="always")
    parser.add_argument("--sevens", default="equal")
    options = parser.parse_args()
    first, second = (import_module(f"sedma_referee.house.{name}").choose for name in options.bots)
    times_ms = []

    def timed(turn):
        began = time.process_time()
        move = first(turn)
        times_ms.append((time.process_time() - began) * 1000)
        return move

    rules = Rules(options.players, options.target, options.turning, options.sevens)
    counts = duplicate_pairs(timed, second, rules, options.pairs)
    lead = elo_difference(counts)
    print(f"{' against '.join(options.bots)}, {rules}: pairs lost, split and won {counts}")
    print(f"won {share_won(counts):.1%}, Elo {lead.elo:+.0f} ({lead.low:+.0f} to {lead.high:+.0f})")
    print(f"CPU a move: mean {statistics.mean(times_ms):.3f} ms, worst {max(times_ms):.1f} ms")


if __name__ == "__main__":
    main()
