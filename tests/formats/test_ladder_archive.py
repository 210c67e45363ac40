"""Freezing a ladder's versions, against the fit of all its results."""

from dataclasses import replace
from random import Random
from statistics import mean

import pytest

from sedma_referee.formats import BotVersion, LadderResults, Meeting, Pairing, Played
from sedma_referee.formats.ladder_results import KEPT_VERSIONS
from sedma_referee.ratings import MatchOutcome, Tally, expected_score

HOSTED, REMOTE = [f"hosted-{n}" for n in range(8)], ["stays", "leaves", "comes"]


def meeting(chance, number, versions, elo):
    names = tuple(each.name for each in versions)
    tally, odds = Tally(names), expected_score(elo[versions[0]] - elo[versions[1]])
    tally.add([MatchOutcome(names, int(chance.random() > odds), (1, 0)) for _ in "ab"])
    played = Played(Pairing(f"r{number}-p1", 0, number, names, 2), tally)
    return Meeting.of(played, [each.digest for each in versions], ([0, 3], [0, 3]))


def simulate(seed, uploads=60, pairings=30):
    """The field improves, a tenth of the uploads are broken, and two bots are never online at once.

    Return the results with freezing, those without, and each version's true Elo.
    """
    chance, results, meetings = Random(seed), LadderResults(), []
    current = dict.fromkeys(HOSTED, "first")
    elo = {
        BotVersion(name, current.get(name, "")): chance.gauss(0, 150) for name in HOSTED + REMOTE
    }
    for upload in range(uploads):
        current = current | {(name := chance.choice(HOSTED)): str(upload)}
        is_broken = chance.random() < 0.1
        elo[BotVersion(name, str(upload))] = chance.gauss(5 * upload, 150) - 1000 * is_broken
        results = replace(results, current=current)
        if due := results.due_to_freeze():
            results = results.freezing(due)
        online = [*HOSTED, "stays", "leaves" if upload < uploads / 4 else "comes"]
        for _ in range(pairings):
            versions = list(map(results.version_of, chance.sample(online, 2)))
            meetings.append(meeting(chance, len(meetings) + 1, versions, elo))
        results = results.adding(meetings[-pairings:])
    return results, LadderResults(current=current).adding(meetings), elo


@pytest.fixture(scope="module")
def runs():
    return [simulate(seed) for seed in range(6)]


def margin(rating):
    return rating.high - rating.elo


def test_ratings_and_intervals_stay_close_to_those_of_the_full_fit(runs):
    gaps, widths, covered = [], [], []
    for frozen, full, elo in runs:
        centre = mean(elo[full.version_of(name)] for name in HOSTED + REMOTE)
        for name in HOSTED + REMOTE:
            ours, true = frozen.ratings[name], full.ratings[name]
            gaps.append(abs(ours.elo - true.elo) / margin(true))
            widths.append(margin(ours) / margin(true))
            covered.append(ours.low < elo[full.version_of(name)] - centre < ours.high)
    assert mean(gaps) < 0.05 and max(gaps) < 0.25
    assert 0.85 < min(widths) < max(widths) < 1.15
    assert mean(covered) > 0.88


def test_earlier_versions_keep_their_counts_and_follow_the_field_s_scale(runs):
    for frozen, full, _ in runs:
        pairs = list(zip(frozen.earlier_versions(), full.earlier_versions(), strict=True))
        assert all(replace(a, elo=b.elo, margin=b.margin) == b for a, b in pairs)
        assert mean(abs(a.elo - b.elo) / b.margin for a, b in pairs) < 0.2


def test_every_count_is_kept_in_a_bounded_number_of_sums(runs):
    for frozen, full, _ in runs:
        assert len(frozen.activity) <= len(HOSTED + REMOTE) + KEPT_VERSIONS < len(full.activity) / 3
        assert (frozen.matches, frozen.last_round) == (full.matches, full.last_round)
        for name in HOSTED + REMOTE:
            (ours,), (true,) = frozen.lines([name]), full.lines([name])
            assert replace(ours, elo=true.elo, elo_low=true.elo_low, elo_high=true.elo_high) == true
            assert frozen.think_counts(name) == full.think_counts(name)
            assert frozen.activity_of(name) == full.activity_of(name)


@pytest.mark.parametrize("disqualified", [[], ["stays", HOSTED[0]], HOSTED + REMOTE[1:]])
def test_freezing_moves_no_rating(runs, disqualified):
    full = replace(runs[0][1], disqualified=disqualified)
    frozen = full.freezing(full.due_to_freeze())
    for ours, true in zip(frozen.lines(HOSTED + REMOTE), full.lines(HOSTED + REMOTE), strict=True):
        assert (ours.wins, ours.rated) == (true.wins, true.rated)
        assert ours.elo == pytest.approx(true.elo, abs=1e-4)
    elos = [[each.elo for each in results.earlier_versions()] for results in (frozen, full)]
    assert elos[0] == pytest.approx(elos[1], abs=1e-4)


def test_a_bot_that_has_met_only_frozen_versions_keeps_its_rating():
    chance, old = Random(0), [BotVersion("ann", str(number)) for number in range(3)]
    elo = dict.fromkeys(old, 0) | {(bob := BotVersion("bob", "")): 200}
    full = LadderResults(current={"ann": "has not played"})
    full = full.adding(meeting(chance, n + 1, [old[n % 3], bob], elo) for n in range(30))
    frozen = full.freezing(old)
    assert not frozen.meetings and list(frozen.ratings) == ["bob"]
    assert frozen.earlier_versions()[0].elo == pytest.approx(full.earlier_versions()[0].elo)


def test_a_version_that_is_still_playing_is_not_frozen(runs):
    full = runs[0][1]
    playing = min(due := full.due_to_freeze())
    assert full.due_to_freeze([playing]) == due - {playing}
