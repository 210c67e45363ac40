import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sedma_referee.ratings import elo_difference
from tests.ratings.simulation import any_counts, difference_coverage


def test_the_figure_that_fastchess_publishes():
    # From app/tests/elo_test.cpp of Disservin/fastchess.
    found = elo_difference([96, 111, 136])
    margin = (found.high - found.low) / 2
    assert f"{found.elo:.2f} ± {margin:.2f}, {found.superiority:.2%}" == "40.70 ± 30.43, 99.60%"


@pytest.mark.parametrize("luck", [-0.5, 0, 0.5, 0.9])
def test_the_interval_covers_the_true_difference(luck):
    assert 0.93 <= difference_coverage(200, luck, runs=5000) <= 0.97


@given(any_counts)
@example([0, 0, 0])
@example([0, 1])
@example([0, 10**7, 0])
@example([0, 0, 10**7])
def test_every_score_has_a_finite_interval_and_a_mirror_image(counts):
    found, mirrored = elo_difference(counts), elo_difference(counts[::-1])
    assert all(map(math.isfinite, found))
    assert found.low < found.elo < found.high
    assert (mirrored.elo, mirrored.high) == pytest.approx((-found.elo, -found.low), abs=1e-3)
    assert mirrored.superiority == pytest.approx(1 - found.superiority)


@given(st.integers(3, 10**5))
def test_split_pairs_narrow_the_interval_round_zero(pairs):
    fewer, more = elo_difference([0, pairs, 0]), elo_difference([0, 2 * pairs, 0])
    assert fewer.elo == more.elo == 0
    assert fewer.low < more.low < 0 < more.high < fewer.high
