import pytest

from tests.cluster.clustering import Dask, records_on_one_machine, write_event


@pytest.fixture(scope="session")
def expected(tmp_path_factory):
    """The records of the usual event, played with no cluster."""
    found = records_on_one_machine(write_event(tmp_path_factory.mktemp("alone")))
    assert len(found) == 8 and not any(record["forfeit"] for record in found)
    return found


@pytest.fixture
def event(tmp_path):
    return write_event(tmp_path / "event")


@pytest.fixture
def dask(tmp_path):
    with Dask(tmp_path) as cluster:
        yield cluster
