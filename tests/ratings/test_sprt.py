import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sedma_referee.ratings import Sprt, expected_score
from tests.ratings.sequential import sprt_runs
from tests.ratings.simulation import any_counts, pair_chances


@pytest.mark.parametrize(
    ("counts", "bounds", "llr"),
    [((21184, 40708, 21404), (0.5, 2.5), -1.57), ((57030, 106593, 57433), (0, 2), -2.59)],
)
def test_the_figures_that_fastchess_publishes(counts, bounds, llr):
    # From app/tests/sprt_test.cpp of Disservin/fastchess.
    assert Sprt(*bounds).llr(counts) == pytest.approx(llr, abs=0.005)


@pytest.mark.parametrize("counts", [(5, 9, 30), (40, 2, 3), (1, 100, 1)])
@pytest.mark.parametrize("bounds", [(0, 10), (-300, -50), (100, 400)])
def test_the_closed_form_is_the_greatest_likelihood(counts, bounds):
    def searched(score):
        split = np.linspace(0, 2 * min(score, 1 - score), 100_000)[1:-1]
        return (counts @ np.log([1 - score - split / 2, split, score - split / 2])).max()

    lower, upper = (searched(expected_score(elo)) for elo in bounds)
    assert Sprt(*bounds).llr(counts) == pytest.approx(upper - lower, abs=1e-3)


@pytest.mark.parametrize(
    ("alpha", "beta", "chances"),
    [
        (0.05, 0.05, lambda elo: pair_chances(elo, 0.3)),
        (0.2, 0.02, lambda elo: pair_chances(elo, -0.2)),
        (0.05, 0.1, lambda elo: [1 - expected_score(elo), expected_score(elo)]),
    ],
    ids=["pairs", "unequal rates", "single matches"],
)
def test_the_error_rates_are_alpha_and_beta(alpha, beta, chances):
    sprt, runs = Sprt(0, 40, alpha, beta), 800
    false_h1 = sprt_runs(sprt, chances(0), runs)[0]
    false_h0 = 1 - sprt_runs(sprt, chances(40), runs)[0]
    for found, rate in ((false_h1, alpha), (false_h0, beta)):
        assert found == pytest.approx(rate, abs=3 * math.sqrt(rate * (1 - rate) / runs))


@pytest.mark.parametrize(
    ("pair", "verdict"),
    [((0, 1, 0), "H0"), ((0, 0, 1), "H1"), ((1, 0, 0), "H0")],
    ids=["identical bots", "whitewash", "whitewashed"],
)
def test_results_that_never_vary_end_it_quickly(pair, verdict):
    verdicts = [Sprt(0, 10).verdict([pairs * share for share in pair]) for pairs in range(106)]
    assert set(verdicts[:100]) == {"undecided"}
    assert verdicts[-1] == verdict


def test_the_error_rates_hold_at_a_lopsided_score():
    sprt = Sprt(400, 500)
    assert sprt_runs(sprt, pair_chances(400, 0), 400)[0] < 0.08
    assert sprt_runs(sprt, pair_chances(500, 0), 400)[0] > 0.92


@pytest.mark.parametrize(("bounds", "verdict"), [((-5, 5), "H0"), ((-5.1, 5), "H1")])
def test_identical_bots_end_it_even_halfway_between_the_bounds(bounds, verdict):
    assert Sprt(*bounds).verdict([0, 100, 0]) == "undecided"
    assert Sprt(*bounds).verdict([0, 500, 0]) == verdict


@given(any_counts, st.integers(-1000, 999), st.integers(1, 2000))
@example([0, 0, 0], 0, 10)
@example([10**7, 0, 0], 999, 1)
@example([0, 0, 10**7], -1000, 2000)
def test_the_ratio_is_finite_and_mirrors(counts, elo0, gap):
    elo1 = min(elo0 + gap, 1000)
    llr = Sprt(elo0, elo1).llr(counts)
    assert math.isfinite(llr)
    assert Sprt(-elo1, -elo0).llr(counts[::-1]) == pytest.approx(-llr, rel=1e-6, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ((10, 0), "must be below the second"),
        ((5, 5), "must be below the second"),
        ((0, math.nan), "between -1000 and 1000"),
        ((-math.inf, 0), "between -1000 and 1000"),
        ((0, 10, 0), "alpha must be above 0"),
        ((0, 10, 0.05, 5), "beta must be above 0 and below 0.5"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Sprt(*settings)
