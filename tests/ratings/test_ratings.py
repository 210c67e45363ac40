import math

import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedma_referee.ratings import Tally, elo_difference, fit_ratings
from sedma_referee.ratings.elo import ELO_PER_LOGIT, PRIOR_ELO
from tests.ratings.simulation import any_count, individual, rating_coverage, sides, tallies_of


def met(names, pairs=(0, 0, 0), singles=(0, 0)):
    return Tally(tuple(names), 2 * sum(pairs) + sum(singles), list(pairs), list(singles))


def width(rating):
    return rating.high - rating.low


any_tallies = st.lists(
    st.builds(
        lambda names, seats, pairs, singles: met(names[:seats], pairs, singles),
        st.permutations("abcdefg"),
        st.sampled_from([2, 4]),
        st.tuples(any_count, any_count, any_count),
        st.tuples(any_count, any_count),
    ),
    max_size=8,
)


@pytest.mark.parametrize("luck", [-0.5, 0, 0.8])
@pytest.mark.parametrize(
    ("tables", "pairs", "runs"),
    [(sides(2), 200, 1200), (sides(8), 30, 250), (individual(8), 30, 250)],
    ids=["two bots", "round robin", "individual seating"],
)
def test_intervals_cover_the_true_rating(tables, pairs, runs, luck):
    assert 0.93 <= rating_coverage(tables, pairs, luck, runs) <= 0.97


def test_ratings_agree_with_choix():
    tallies = list(tallies_of(np.random.default_rng(1), np.arange(6) * 60.0, sides(6)[2:], 100, 0))
    games = []
    for tally in tallies:
        first, second = map(int, tally.entrants)
        won = tally.pairs[1] + 2 * tally.pairs[2]
        games += [(first, second)] * won + [(second, first)] * (tally.matches - won)
    ours = [rating.elo for rating in fit_ratings(tallies).values()]
    assert ours == pytest.approx(choix.ilsr_pairwise(6, games) * ELO_PER_LOGIT, abs=0.5)
    with_our_prior = choix.opt_pairwise(6, games, alpha=(ELO_PER_LOGIT / PRIOR_ELO) ** 2 / 2)
    assert ours == pytest.approx(with_our_prior * ELO_PER_LOGIT, abs=0.01)


def test_two_bots_share_the_difference_of_their_match():
    ratings, difference = fit_ratings([met("ab", (96, 111, 136))]), elo_difference((96, 111, 136))
    assert ratings["a"].elo - ratings["b"].elo == pytest.approx(difference.elo, abs=0.1)
    assert width(ratings["a"]) == pytest.approx(width(difference) / 2, rel=0.01)


def test_a_side_is_as_strong_as_the_mean_of_its_two():
    elos = np.array([-150.0, -50, 0, 80, 120])
    ratings = fit_ratings(tallies_of(np.random.default_rng(1), elos, individual(5), 10**6, 0))
    assert [rating.elo for rating in ratings.values()] == pytest.approx(elos, abs=2)


def test_a_pair_is_one_observation():
    """Legs that always go the same way tell no more than one of them."""
    pairs = fit_ratings([met("ab", pairs=(400, 0, 600))])["a"]
    singles = fit_ratings([met("ab", singles=(400, 600))])["a"]
    assert pairs == pytest.approx(singles, rel=0.01)


@given(any_tallies, st.randoms())
def test_any_results_give_finite_ratings_whatever_their_order(tallies, random):
    ratings = fit_ratings(tallies)
    for rating in ratings.values():
        assert all(map(math.isfinite, rating))
        assert rating.low < rating.elo < rating.high
    assert sum(rating.elo for rating in ratings.values()) == pytest.approx(0, abs=1e-5)
    turned = [met(t.entrants[::-1], t.pairs[::-1], t.singles[::-1]) for t in tallies]
    random.shuffle(turned)
    assert fit_ratings(turned) == ratings


def test_results_in_parts_rate_as_their_sum():
    parts = [met("ab", (1, 2, 3)), met("ba", (5, 0, 1))]
    assert fit_ratings(parts) == fit_ratings([met("ab", (2, 2, 8))])


@pytest.mark.parametrize("pairs", [1, 10, 50_000])
def test_a_perfect_score_is_finite_and_first(pairs):
    a, b, c = fit_ratings([met("ab", (0, 0, pairs)), met("bc", (0, 0, pairs))]).values()
    assert 3000 > a.elo > b.elo > c.elo > -3000
    assert 100 < width(a) < 2000


def test_identical_bots_are_level_but_not_exactly_known():
    a, b = fit_ratings([met("ab", (0, 200, 0))]).values()
    assert a == b
    assert a.elo == 0
    assert 1 < width(a) < 10


def test_groups_that_never_met_have_wide_intervals():
    groups = [met("ab", (200, 500, 300)), met("cd", (100, 400, 500))]
    apart, joined = fit_ratings(groups), fit_ratings([*groups, met("ac", (250, 500, 250))])
    assert apart["a"].elo == pytest.approx(-apart["b"].elo)
    assert apart["a"].elo - apart["b"].elo == pytest.approx(34.9, abs=0.1)
    assert min(map(width, apart.values())) > 900
    assert max(map(width, joined.values())) < 50


def test_nobody_is_rated_without_a_result():
    assert fit_ratings([met("ab")]) == {}
