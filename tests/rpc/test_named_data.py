"""A named --data is obeyed, whatever SEDMA_ADDRESS says."""

import pytest

from sedma_referee.store import Database
from tests.cli import conftest
from tests.rpc.remote_bots import event

here = conftest.here


@pytest.fixture
def live(server, enter, here, monkeypatch):
    """A prepared tournament on the server that the environment names."""
    for name, value in server.variables(server.admin_token).items():
        monkeypatch.setenv(name, str(value))
    return server.admin.create_tournament(event(*enter(2)))


@pytest.mark.parametrize("folder", ["backup", "sedma-data", "missing"])
@pytest.mark.parametrize(
    "words",
    [
        "tournaments cancel ID",
        "tournaments start ID",
        "tournaments disqualify ID ann --reason x",
        "entrants list",
        "submissions deadline now",
        "practice greedy",
        "standings ID",
        "export ID",
    ],
)
def test_a_named_folder_is_never_passed_over(server, live, here, tmp_path, folder, words):
    if folder != "missing":
        with Database(tmp_path / folder, create=True):
            pass
    refusal = here(*words.replace("ID", live.id).split(), "--data", folder, status=2).stderr
    assert folder in refusal or "there is no tournament" in refusal
    assert server.admin.tournament(live.id) == live
