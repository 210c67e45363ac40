"""A worker removes the bots that it has not played lately, with made-up time."""

import os

import pytest

from sedma_referee.cluster.bot_cache import BotCache
from sedma_referee.cluster.settings import KEEP_FILES_MINUTES

KEEP_S = 60 * KEEP_FILES_MINUTES


class Worker:
    def __init__(self, folder):
        self.folder, self.now, self.fetched = folder, 0, []
        self.cache = BotCache(folder, lambda: self.now)

    def use(self, name):
        def fetch(root):
            self.fetched.append(name)
            (root / "weights").mkdir(parents=True)

        return self.cache.use(name, fetch)

    def play(self, name):
        with self.use(name) as root:
            assert (root / "weights").exists()

    def kept_at(self, now):
        self.now = now
        self.cache.remove_expired()
        return sorted(os.listdir(self.folder))


@pytest.fixture
def worker(tmp_path):
    return Worker(tmp_path)


def test_a_bot_is_kept_while_it_is_played_and_fetched_again_after_it_has_gone(worker):
    worker.play("old")
    worker.play("regular")
    with worker.use("slow"):
        assert worker.kept_at(KEEP_S - 1) == ["old", "regular", "slow"]
        worker.play("regular")
        assert worker.kept_at(KEEP_S) == ["regular", "slow"]
    assert worker.kept_at(2 * KEEP_S) == []
    worker.play("old")
    assert worker.fetched == ["old", "regular", "slow", "old"]


def test_clearing_removes_a_bot_that_is_playing_once_it_has_ended(worker):
    worker.play("idle")
    with worker.use("playing"):
        worker.cache.clear()
        assert os.listdir(worker.folder) == ["playing"]
    assert worker.kept_at(1) == []
