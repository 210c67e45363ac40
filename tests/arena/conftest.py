import pytest
from structlog.testing import capture_logs

from sedma_referee.arena import player


@pytest.fixture
def warnings():
    """Call it for the warnings that the referee has logged."""
    with capture_logs() as entries:
        yield lambda: [entry for entry in entries if entry["log_level"] == "warning"]


@pytest.fixture
def quick_hang(monkeypatch):
    monkeypatch.setattr(player, "HANG_S", 0.1)
