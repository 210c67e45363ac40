"""Many sequential tests of made-up results.

NumPy finds where each test stops, and the referee's own code must then agree that it stops there
and not one observation sooner.
"""

import numpy as np

from sedma_referee.ratings import PointsSprt, PointSums, expected_score

_POOL = 50_000


def deal_pairs(lead, alike, target=10, crashes=0.0):
    """Made-up pairs, as the first bot's lead in game points and the number of deals in each.

    The bots play a share `alike` of the deals the same way, so that the cards cancel out. The
    others give the first bot a lead of about `lead` a deal in all. The second bot forfeits a share
    `crashes` of the matches.
    """
    random, shape = np.random.default_rng(1), (_POOL, 2 * target - 1)
    sizes, chances = np.array([1, 2, 3]), np.array([0.8, 0.1, 0.1])

    def deals(mean):
        wins = random.random(shape) < (1 + mean / (sizes @ chances)) / 2
        return random.choice(sizes, shape, p=chances) * np.where(wins, 1, -1)

    is_alike, cards = random.random(shape) < alike, deals(0)
    pairs = np.zeros((_POOL, 2), dtype=np.int64)
    for sign in (1, -1):
        won = np.where(is_alike, sign * cards, deals(lead and lead / (1 - alike)))
        ours, theirs = won.clip(min=0).cumsum(axis=1), (-won).clip(min=0).cumsum(axis=1)
        last = (np.maximum(ours, theirs) >= target).argmax(axis=1)
        margin = (ours - theirs)[np.arange(_POOL), last]
        pairs += np.column_stack(
            [np.where(random.random(_POOL) < crashes, target, margin), last + 1]
        )
    return pairs


def true_lead(pairs):
    return pairs[:, 0].sum() / pairs[:, 1].sum()


def terms(pairs):
    """What each pair adds to the fields of `PointSums`."""
    lead, deals = pairs.T
    return np.column_stack([np.ones_like(lead), lead, deals, lead**2, lead * deals, deals**2])


def points_runs(sprt, pairs, runs):
    """The share of tests on game points that accept H1, and their mean length."""
    rows = terms(pairs)

    def fits(sums):
        count, lead, deals, lead_squared, product, deals_squared = sums.T.astype(float)
        mean = lead / deals
        scatter = lead_squared - 2 * mean * product + mean**2 * deals_squared
        scatter = np.maximum(scatter * count / np.maximum(count - 1, 1), (deals / count + 4) ** 2)
        return mean, sprt.leads, [(lead - each * deals) ** 2 / (2 * scatter) for each in sprt.leads]

    def draw(random, size):
        return rows[random.integers(len(rows), size=size)]

    return _runs(sprt, runs, draw, fits, lambda sums: sprt.fit_sums(PointSums(*sums)))


def points_errors(pairs, gap, runs, alpha=0.05, beta=0.05):
    """The false H1 rate with H0 at the pairs' true lead, the reverse, and the mean length."""
    lead = true_lead(pairs)
    false, length0 = points_runs(PointsSprt(lead, lead + gap, alpha, beta), pairs, runs)
    true, length1 = points_runs(PointsSprt(lead - gap, lead, alpha, beta), pairs, runs)
    return false, 1 - true, (length0 + length1) / 2


def sprt_runs(sprt, chances, runs):
    """The share of tests on wins that accept H1, and their mean length."""
    kinds, scores = np.eye(len(chances), dtype=np.int64), np.linspace(0, 1, len(chances))
    expected = [expected_score(elo) for elo in sprt.leads]

    def misfit(counts, score):
        if len(chances) == 2:
            due = counts.sum(axis=1, keepdims=True) * np.array([1 - score, score])
            return (counts * np.log(counts.clip(min=1) / due)).sum(axis=1)
        counts, (x, y, z) = counts.clip(min=0.001), scores - score
        a = counts.sum(axis=1) * x * y * z
        b, c = counts @ [x * (y + z), y * (x + z), z * (x + y)], counts @ [x, y, z]
        t = 2 * c / (np.sqrt(b * b - 4 * a * c) - b)
        return (counts * np.log1p(np.outer(t, [x, y, z]))).sum(axis=1)

    def fits(counts):
        seen = counts @ scores / counts.sum(axis=1)
        return seen, expected, [misfit(counts, score) for score in expected]

    def draw(random, size):
        return kinds[random.choice(len(chances), size, p=chances)]

    return _runs(sprt, runs, draw, fits, sprt.fit_counts)


def _runs(sprt, runs, draw, fits, own_fit):
    random, (lower, upper) = np.random.default_rng(1), sprt.bounds
    accepted = length = 0
    for _ in range(runs):
        steps, stops = draw(random, 128), []
        while not len(stops):
            steps = np.concatenate([steps, draw(random, len(steps))])
            sums = steps.cumsum(axis=0)
            seen, (low, high), (misfit0, misfit1) = fits(sums)
            llr, is_between = misfit0 - misfit1, (low < seen) & (seen < high)
            is_neither = is_between & (np.minimum(misfit0, misfit1) >= max(upper, -lower) + 4)
            stops = 4 + np.flatnonzero(((llr <= lower) | (llr >= upper) | is_neither)[4:])
        before, verdict = (sprt.decide(own_fit(sums[stops[0] - n].tolist())) for n in (1, 0))
        assert before == "undecided" != verdict
        accepted += verdict == "H1"
        length += stops[0] + 1
    return accepted / runs, length / runs
