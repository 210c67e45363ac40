"""How many matches duplicate deals save: python -m tests.benchmarks.duplicate_saving

The matches needed for an interval of a given width grow with the variance of the score. So the
saving is 1 less the variance of a duplicate pair over that of two matches on unrelated decks.
"""

import argparse
import runpy
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sedma_referee.house import greedy
from sedma_referee.ratings import elo_difference
from sedma_referee.rules import Match, Rank, Rules, secret_from_seed, shuffle
from sedma_referee.table.seeds import deal_seeds, seed_key

STARTER = Path(__file__).parents[2] / "clients/python-starter/bot.py"
SECRET = secret_from_seed("duplicate saving")


def wary_greedy(turn):
    """Greedy with one small change: it will not turn a deal's first trick with a seven."""
    if turn.may_stop and not turn.earlier_tricks:
        turn.playable = tuple(card for card in turn.playable if card.rank is not Rank.SEVEN)
    return greedy.choose(turn)


def winner(rules, sides, label):
    """The side that wins the match `label`, with the decks and seeds that the referee gives."""
    match = Match(rules, partial(shuffle, SECRET, label))
    while not match.is_over:
        deal = match.deal
        seeds = deal_seeds(seed_key(SECRET), label, match.deal_number, match.rules.players)
        while not deal.is_over:
            turn = SimpleNamespace(
                rules=rules,
                side=deal.seat % 2,
                seed=seeds[len(deal.moves) * 4 + deal.seat],
                playable=tuple(deal.playable()),
                may_stop=deal.may_stop,
                trick=deal.trick,
                earlier_tricks=deal.earlier_tricks,
            )
            match.play(sides[turn.side](turn))
    return match.winner


def saving(wins):
    """`wins` has a row for each pair, with 1 for each leg that the first bot won."""
    return 1 - wins.sum(axis=1).var() / wins.var(axis=0).sum()


def measure(rules, bot, other, pairs):
    wins = np.array(
        [
            (1 - winner(rules, (bot, other), label), winner(rules, (other, bot), label))
            for label in map(str, range(pairs))
        ]
    )
    counts = np.bincount(wins.sum(axis=1), minlength=3).tolist()
    random = np.random.default_rng(1)
    resampled = [saving(random.choice(wins, pairs)) for _ in range(500)]
    return (
        f"{elo_difference(counts).elo:+.0f} Elo, pairs lost, split and won {counts}, "
        f"saves {saving(wins):.1%} ± {1.96 * np.std(resampled):.1%} of the matches"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=4000)
    pairs = parser.parse_args().pairs
    others = {"the starter": runpy.run_path(str(STARTER))["choose"], "wary greedy": wary_greedy}
    for target in (10, 1):
        for name, other in others.items():
            result = measure(Rules(target=target), greedy.choose, other, pairs)
            print(f"greedy against {name}, to {target}: {result}", flush=True)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
