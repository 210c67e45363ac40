import pytest

from tests.rpc.remote_bots import Bot, unique
from tests.support import Server


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--log-level", "debug") as server:
        yield server


@pytest.fixture
def server(shared_server):
    """Shared, since one takes seconds to start. What a test leaves running is cancelled."""
    seen = len(shared_server.log)
    yield shared_server
    for tournament in shared_server.admin.tournaments("running"):
        shared_server.admin.cancel(tournament.id)
    assert "Traceback" not in shared_server.log[seen:]


@pytest.fixture
def enter(server):
    """Adds that many entrants, and returns their names and tokens."""
    return lambda count: [server.admin.add_entrant(unique("bot")) for _ in range(count)]


@pytest.fixture
def connect():
    """Opens a bot's stream, to be closed after the test."""
    bots = []

    def connect(server, entrant, **settings):
        bots.append(Bot(server, getattr(entrant, "token", entrant), **settings))
        return bots[-1]

    yield connect
    for bot in bots:
        bot.close()
