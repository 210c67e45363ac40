"""One built-in bot against another: python -m tests.benchmarks.house_strength expert greedy"""

import argparse
import statistics
import time

from sedma import Rules
from sedma_referee.house import NAMES
from sedma_referee.training import compare, strategies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs=2, choices=NAMES)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--target", type=int, default=10)
    parser.add_argument("--turning", default="always")
    parser.add_argument("--sevens", default="equal")
    options = parser.parse_args()
    first, second = (getattr(strategies, name) for name in options.bots)
    times_ms = []

    def timed(turn):
        began = time.process_time()
        move = first(turn)
        times_ms.append((time.process_time() - began) * 1000)
        return move

    rules = Rules(options.players, options.target, options.turning, options.sevens)
    lead = compare(timed, second, 2 * options.pairs, rules=rules, seed="strength")
    won = 1 / (1 + 10 ** (-lead.elo / 400))
    print(f"{' against '.join(options.bots)}, {rules}")
    print(f"won {won:.1%}, Elo {lead.elo:+.0f} ({lead.elo_low:+.0f} to {lead.elo_high:+.0f})")
    print(f"CPU a move: mean {statistics.mean(times_ms):.3f} ms, worst {max(times_ms):.1f} ms")


if __name__ == "__main__":
    main()
