import pytest

from tests.cli.support import FIRST, LAST, QUICK
from tests.support import json_lines, sedma


@pytest.fixture(scope="session")
def counted(tmp_path_factory):
    """The folder and the output of a pair between two bots that count cards."""
    folder = tmp_path_factory.mktemp("counted")
    flags = ("--players", 2, "--target", 4, "--matches", 2, "--seed", 1, "--records", "out.jsonl")
    return folder, sedma("match", FIRST, LAST, *flags, *QUICK, cwd=folder).stdout


@pytest.fixture
def there(counted, here, monkeypatch):
    monkeypatch.chdir(counted[0])
    return here


@pytest.fixture
def record(counted):
    return json_lines((counted[0] / "out.jsonl").read_text())[0]
