"""Whether the times in a check's report fit another clock."""

import pytest

from sedma import Clock
from sedma_referee.check import Report, ThinkTimes
from sedma_referee.check.clock_fit import clock_warning

TURNS = 126
FAST = Clock(move_time_ms=200)


def report(single_ms, tables=0, frames_ms=()):
    single_us, frames_us = ([ms * 1000 for ms in each] for each in (single_ms, frames_ms))
    think = ThinkTimes.of(single_us, tables, frames_us)
    return "\n".join(Report("ann", (), Clock(), think, tables or 1, False).lines())


@pytest.mark.parametrize(
    ("text", "clock", "said"),
    [
        (report([300] * 100), FAST, "its slower turns took 300 ms"),
        (report([0.02] * 60 + [600] * 40), FAST, "its slower turns took 600 ms"),
        (report([1] * 99 + [900]), Clock(200, 0), "its slowest turn took 900 ms"),
        (report([180_000] * 100), Clock(), "took 3 min"),
        ("Think time over 160 turns: median 301 ms, slowest 1.2 s. The limit", FAST, "took 1.2 s"),
        ("ann passed.", FAST, "timed nothing"),
    ],
)
def test_a_bot_that_may_lose_on_time_is_warned_of(text, clock, said):
    assert said in clock_warning(text, clock, TURNS)


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        (report([300] * 100), Clock()),
        (report([300] * 100), Clock(unlimited=True)),
        (report([300] * 100), Clock(200, 10_000)),
        (report([300] * 100), Clock(200, 100, increment_ms=50)),
        (report([900] + [1] * 99), FAST),
        (report([100] * 100, 8, [800]), FAST),
        ("passed   hello: Think time over 1 turn: median 9 s, slowest 9 s.", Clock()),
    ],
)
def test_a_bot_whose_times_fit_is_not(text, clock):
    assert clock_warning(text, clock, TURNS) == ""
