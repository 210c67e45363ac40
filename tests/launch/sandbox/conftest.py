import pytest

from sedma_referee.launch.sandbox import Limits, Sandbox
from tests.launch.sandbox.sandboxing import refusing_bwrap, require_sandbox


@pytest.fixture(scope="session", autouse=True)
def working_sandbox():
    require_sandbox()


@pytest.fixture
def sandbox(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "secret").write_text("seed")
    return Sandbox(Limits(), hidden=[tmp_path / "data"])


@pytest.fixture
def refused_namespaces(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(refusing_bwrap(tmp_path)), prepend=":")
