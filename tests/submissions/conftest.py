import pytest

from tests.launch.sandbox.sandboxing import require_sandbox


@pytest.fixture(scope="session")
def working_sandbox():
    require_sandbox()
