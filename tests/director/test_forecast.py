"""The time left, in tournaments that are played in made-up time."""

import asyncio
import time
from itertools import combinations

import pytest

from sedma_referee.director import results
from sedma_referee.director.pace import Forecast, Pace
from sedma_referee.formats import Pairing, Played, Stage
from sedma_referee.ratings import Tally

MATCHES = 20
QUICK = dict.fromkeys("abcdefg", 1)


def forecasts(match_s, at_once, wave=2, until=10**6):
    """For each second of a round robin, the forecast and the time that was really left.

    A pairing goes at the pace of its slower entrant, and `wave` of its matches end together.
    """
    waiting = [
        Played(Pairing("".join(pair), 0, 1, pair, MATCHES), Tally(pair))
        for pair in combinations(match_s, 2)
    ]
    # Like the director, this leaves most of a slow entrant's pairings to the end.
    waiting.sort(key=lambda played: "slow" in played.pairing.key and played.pairing.key != "aslow")
    forecast, running, said, now = Forecast(0), {}, [], 0
    left = MATCHES * len(waiting)
    while left and now < until:
        while waiting and len(running) < at_once:
            played = waiting.pop(0)
            forecast.begin(seq := len(waiting), played, now)
            running[seq] = now, max(map(match_s.get, played.pairing.entrants))
        pace = forecast.match_seconds(waiting, left, now)
        said.append(pace and pace * left)
        now += 1
        ended = {
            seq: wave for seq, (began, s) in running.items() if (now - began) % (s * wave) == 0
        }
        if ended:
            forecast.count(ended, now)
            left -= sum(ended.values())
        for seq in [seq for seq, (began, s) in running.items() if now - began == s * MATCHES]:
            forecast.end(seq)
            del running[seq]
    return [(seconds, now - second) for second, seconds in enumerate(said)]


@pytest.mark.parametrize("wave", [2, MATCHES])
def test_with_equal_entrants_it_is_right_from_early_on(wave):
    for said, truth in forecasts(QUICK | {"h": 1}, 2, wave)[40:]:
        assert said == pytest.approx(truth, rel=0.1, abs=wave)


@pytest.mark.parametrize("wave", [2, MATCHES])
@pytest.mark.parametrize("at_once", [1, 2, 4])
def test_with_a_slow_entrant_it_is_about_right_or_unknown(at_once, wave):
    # Nothing can be known of it before its first pairing, the seventh, has been played a while.
    met_s = 6 // at_once * MATCHES + 3 * MATCHES
    later = forecasts(QUICK | {"slow": 30}, at_once, wave)[met_s:]
    known = [(said, truth) for said, truth in later if said is not None and truth > 120]
    wrong = [(said, truth) for said, truth in known if not truth / 2 <= said <= truth * 2]
    assert len(known) > len(later) / 3
    assert len(wrong) < len(later) / 10


def test_it_does_not_stand_still_while_a_pairing_gives_no_result():
    said = [seconds for seconds, _ in forecasts({"a": 1, "b": 1, "slow": 10**6}, 3, until=300)]
    assert said[15] is not None
    assert set(said[120:]) == {None}


def test_it_is_unknown_while_all_that_is_left_waits_for_an_absent_bot():
    forecast = Forecast(0)
    for now in (1, 2, 3):
        forecast.count({1: 2}, now)
    assert [forecast.match_seconds([], 10, now) for now in (4, 60)] == [0.5, None]


def test_the_stored_time_left_goes_when_results_stop_coming(organise, monkeypatch):
    skipped_s = []
    monkeypatch.setattr(results, "monotonic", lambda: time.monotonic() + sum(skipped_s))
    monkeypatch.setattr(Pace, "after", lambda *_: 1000)
    cup = organise([Stage("round_robin", 2)], 3)

    async def stall_one(job, _):
        if job.pairing == "r2-p1":
            while cup.tournament.seconds_left is None:
                await asyncio.sleep(0.02)
            skipped_s.append(10**6)
            while cup.tournament.seconds_left is not None:
                await asyncio.sleep(0.02)

    assert cup.play(before_label=stall_one).matches == 6
    assert skipped_s
