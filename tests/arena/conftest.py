import asyncio
import heapq
import itertools

import pytest
from structlog.testing import capture_logs

from sedma_referee.arena import clocks, lobby, player, remote_player


@pytest.fixture
def warnings():
    """Call it for the warnings that the referee has logged."""
    with capture_logs() as entries:
        yield lambda: [entry for entry in entries if entry["log_level"] == "warning"]


@pytest.fixture
def quick_hang(monkeypatch):
    monkeypatch.setattr(player, "HANG_S", 0.1)


class Loop:
    """An event loop whose time the test moves."""

    def __init__(self):
        self.now = 100.0
        self.calls, self._order = [], itertools.count()

    def call_later(self, delay, call):
        heapq.heappush(self.calls, (self.now + delay, next(self._order), call))

    def call_soon(self, call):
        self.call_later(0, call)

    def run(self, seconds=0):
        end = self.now + seconds
        while self.calls and self.calls[0][0] <= end:
            due, _, call = heapq.heappop(self.calls)
            self.now = max(self.now, due)
            call()
        self.now = end

    def stall(self, seconds):
        self.now += seconds


@pytest.fixture
def loop(monkeypatch):
    loop = Loop()
    monkeypatch.setattr(asyncio, "get_running_loop", lambda: loop)
    monkeypatch.setattr(clocks, "perf_counter", lambda: loop.now)
    for module in (lobby, remote_player):
        monkeypatch.setattr(module, "monotonic", lambda: loop.now)
    return loop


@pytest.fixture
def full_frames(monkeypatch):
    """Frames hold all the turns that wait, as those of a bot that has proved quick do."""
    monkeypatch.setattr(player.FrameSizer, "size", lambda _, turns: len(turns))
