import math
from functools import reduce

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sedma import Rules
from sedma_referee.ratings import PointsSprt, PointSums, Tally, difference
from sedma_referee.records import outcome
from sedma_referee.table import Fault, FaultKind
from tests.ratings.sequential import deal_pairs, points_errors, terms, true_lead
from tests.records.samples import never_begun
from tests.table.playing import new_table, play_on, random_moves

any_pairs = st.lists(st.tuples(st.integers(-2004, 2004), st.integers(1, 4000)), max_size=20)


def sums_of(pairs):
    return reduce(lambda sums, pair: sums.plus(*pair), pairs, PointSums())


def verdict(sprt, pairs):
    return sprt.decide(sprt.fit_sums(sums_of(pairs)))


def test_the_lead_is_a_ratio_of_sums_and_its_error_is_that_of_whole_pairs():
    pairs = deal_pairs(0.2, 0.5)[:300]
    found = difference([1, 1, 1], sums_of(pairs.tolist()))
    left_out = [true_lead(np.delete(pairs, each, axis=0)) for each in range(300)]
    jackknife_error = math.sqrt(299 * np.var(left_out))
    assert (found.points, found.pairs) == (true_lead(pairs), 300)
    assert found.points_high - found.points == pytest.approx(1.96 * jackknife_error, rel=0.01)
    assert sums_of(pairs.tolist()) == tuple(terms(pairs).sum(axis=0))


@pytest.mark.parametrize(("lead", "alike"), [(0.05, 0.7), (1.0, 0)], ids=["close", "lopsided"])
def test_the_interval_covers_the_true_lead(lead, alike):
    pairs = deal_pairs(lead, alike)
    drawn = np.random.default_rng(1).integers(len(pairs), size=(2000, 200))
    found = [difference([1, 1, 1], PointSums(*s)) for s in terms(pairs)[drawn].sum(1).tolist()]
    truth = true_lead(pairs)
    assert 0.93 <= np.mean([each.points_low <= truth <= each.points_high for each in found]) <= 0.97


@pytest.mark.parametrize(("alpha", "beta"), [(0.05, 0.05), (0.2, 0.02)])
@pytest.mark.parametrize("lead", [0, 1.0], ids=["close", "lopsided"])
def test_the_error_rates_are_alpha_and_beta(lead, alpha, beta):
    runs = 600
    *found, _ = points_errors(deal_pairs(lead, 0), 0.04, runs, alpha, beta)
    for share, rate in zip(found, (alpha, beta), strict=True):
        assert share == pytest.approx(rate, abs=3 * math.sqrt(rate * (1 - rate) / runs))


@pytest.mark.parametrize(
    ("lead", "alike", "crashes"),
    [(0, 1, 0), (0.03, 0.97, 0), (0, 1, 0.04)],
    ids=["identical", "nearly identical", "a rare crash"],
)
def test_a_run_of_equal_results_is_not_trusted_too_soon(lead, alike, crashes):
    false_h1, false_h0, length = points_errors(deal_pairs(lead, alike, crashes=crashes), 0.03, 400)
    assert max(false_h1, false_h0) < 0.07
    assert length < 150


@pytest.mark.parametrize(
    ("pair", "bounds", "within", "expected"),
    [
        ((0, 24), (0, 0.03), 100, "H0"),
        ((0, 24), (-0.03, 0), 100, "H1"),
        ((0, 24), (-0.03, 0.03), 150, "H0"),
        ((0, 2), (0, 0.03), 250, "H0"),
        ((20, 2), (0, 0.03), 10, "H1"),
        ((-20, 2), (0, 0.03), 10, "H0"),
        ((20, 16), (0, 0.03), 15, "H1"),
    ],
)
def test_results_that_never_vary_end_it(pair, bounds, within, expected):
    assert verdict(PointsSprt(*bounds), [pair] * 4) == "undecided"
    assert verdict(PointsSprt(*bounds), [pair] * within) == expected


@given(any_pairs)
@example([])
@example([(0, 24)] * 20)
def test_every_figure_is_finite_and_mirrors(pairs):
    sums, mirrored = sums_of(pairs), sums_of((-lead, deals) for lead, deals in pairs)
    found, llr = difference([0, 0, 0], sums), PointsSprt(0, 0.03).fit_sums(sums).llr
    assert all(map(math.isfinite, [*found, llr]))
    assert found.points_low < found.points < found.points_high
    assert difference([0, 0, 0], mirrored).points_high == -found.points_low
    assert PointsSprt(-0.03, 0).fit_sums(mirrored).llr == -llr


def counted(record, name):
    """What the test counts of one match for this bot."""
    tally = Tally((name, "bob" if name == "ann" else "ann"))
    tally.add([outcome(record, ())])
    return tally.points.lead, tally.points.deals


def test_a_forfeit_counts_as_in_the_standings():
    table = play_on(new_table(Rules(2, 10)), most=80)
    table.forfeit(Fault(FaultKind.RESIGN, "It gave up."), 0)
    loser = table.record.seats[1 - table.winner]
    assert counted(table.record, loser) == (-10, len(table.record.deals))
    assert counted(never_begun(seat=1), "ann") == (3, 1)


@pytest.mark.parametrize("target", [1, 2, 5])
def test_giving_up_never_counts_for_more_than_playing_the_deal_out(target):
    for seed in range(12):
        rules, label = Rules(2, target), str(seed)
        whole = play_on(new_table(rules, label=label), seed).record
        moves = sum(len(deal.moves.split()) for deal in whole.deals)
        for most in range(moves - 1, 0, -11):
            table = new_table(rules, label=label)
            for move in random_moves(table, seed, most):
                table.play(move, 0)
            table.forfeit(Fault(FaultKind.RESIGN, "It gave up."), 0)
            side = 1 - table.winner
            lead, deals = counted(table.record, whole.seats[side])
            won = [deal.game_points for deal in whole.deals[:deals]]
            assert deals == table.match.deal_number + 1
            assert lead <= min(-target, sum(each[side] - each[1 - side] for each in won))
            assert counted(table.record, whole.seats[1 - side]) == (-lead, deals)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ((0.03, 0), "must be below the second, as in 0 0.03"),
        ((0, 10), "between -3 and 3 game points a deal, not 10"),
        ((math.nan, 0), "between -3 and 3"),
        ((0, 0.03, 0.5), "alpha must be above 0"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        PointsSprt(*settings)
