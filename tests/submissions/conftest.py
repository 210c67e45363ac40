import pytest

from sedma_referee.launch.sandbox import Limits, Sandbox, SandboxError


@pytest.fixture(scope="session")
def working_sandbox():
    try:
        Sandbox(Limits()).self_test()
    except SandboxError as error:
        pytest.skip(str(error))
