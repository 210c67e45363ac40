import contextlib

import psutil
import pytest

from tests.support import ROOT, wait_until
from tests.windows.support import KEEP_WINE_UP, Started, running


@pytest.fixture(scope="session", autouse=True)
def wine():
    """Wine would otherwise start and stop for each command."""
    with Started("-c", KEEP_WINE_UP, cwd=ROOT) as idle:
        idle.wait_for(lambda: "up" in idle.output)
        yield


@pytest.fixture(autouse=True)
def no_process_is_left():
    yield
    with contextlib.suppress(AssertionError):
        wait_until(lambda: not running(), 30)
    left = running()
    for process in left:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    assert not list(left.values())


@pytest.fixture
def folder(tmp_path):
    """Like many a user's, its path has a space, and a letter that the code page lacks."""
    (path := tmp_path / "Jiří Novák").mkdir()
    return path
