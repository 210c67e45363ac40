"""Made-up results of bots whose true ratings are known."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from sedma_referee.formats.individual import individual_rounds
from sedma_referee.ratings import Tally, elo_difference, expected_score, fit_ratings

any_count = st.just(0) | st.integers(0, 10) | st.integers(0, 10**7)
any_counts = st.lists(any_count, min_size=2, max_size=3)


def pair_chances(elo, luck):
    """The chances that a side ahead by `elo` wins 0, 1 and 2 legs of a pair.

    `luck` is how far the cards decide: at 0 the legs are independent, and at 1 as many pairs are
    split as the score allows. Below 0 the legs go the same way, and at -1 they always do.
    """
    score = expected_score(elo)
    independent = 2 * score * (1 - score)
    room = 2 * min(score, 1 - score) - independent if luck > 0 else independent
    split = independent + luck * room
    return np.maximum([1 - score - split / 2, split, score - split / 2], 0)


def sides(count):
    return list(combinations(range(count), 2))


def individual(count):
    return [table for tables in individual_rounds(count) for table in tables]


def tallies_of(random, elos, tables, pairs, luck):
    for table in tables:
        lead = elos[list(table[::2])].mean() - elos[list(table[1::2])].mean()
        counts = random.multinomial(pairs, pair_chances(lead, luck)).tolist()
        yield Tally(tuple(map(str, table)), 2 * pairs, counts)


def rating_coverage(tables, pairs, luck, runs):
    """The share of fitted intervals that hold the true rating, in fields 200 Elo wide."""
    random = np.random.default_rng(1)
    covered = []
    for _ in range(runs):
        elos = random.uniform(0, 200, np.max(tables) + 1)
        elos -= elos.mean()
        ratings = fit_ratings(tallies_of(random, elos, tables, pairs, luck))
        covered += [r.low <= elos[int(name)] <= r.high for name, r in ratings.items()]
    return np.mean(covered)


def difference_coverage(pairs, luck, runs):
    """The same for the interval of a match between two bots."""
    random = np.random.default_rng(1)
    covered = 0
    for elo in random.uniform(-200, 200, runs):
        found = elo_difference(random.multinomial(pairs, pair_chances(elo, luck)).tolist())
        covered += found.low <= elo <= found.high
    return covered / runs
