import pytest

from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError


@pytest.fixture(scope="session", autouse=True)
def working_sandbox():
    try:
        Sandbox(Limits()).self_test()
    except SandboxError as error:
        pytest.skip(str(error))


@pytest.fixture
def sandbox(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "secret").write_text("seed")
    return Sandbox(Limits(), hidden=[tmp_path / "data"])


@pytest.fixture
def refused_namespaces(tmp_path, monkeypatch):
    """Puts first on the PATH a bwrap that fails as the real one does on such a machine."""
    bwrap = tmp_path / "refusing" / "bwrap"
    bwrap.parent.mkdir()
    bwrap.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1")
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", str(bwrap.parent), prepend=":")
